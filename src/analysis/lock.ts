import * as z from 'zod';
import { API_VERSION, GROUP, hashOf, slug, SYNC_FIRST } from '../api/names.js';
import { approvalSpec, dnsLabel, policyRules, type ApprovalSpec } from '../api/permission-schema.js';
import { fitsAnEntry, permissionsOf, splitUnresolved, toPermissionSet } from '../model/entries.js';
import {
  identityOf,
  isSelectedNamespaces,
  unresolvedKey,
  type Permissions,
  type UnresolvedIdentity,
} from '../model/unresolved.js';
import { minimizeGrants, missingGrants } from '../rbac/grant.js';
import { compareText } from '../rbac/rule.js';
import { parseManifests, type Manifest } from '../sources/manifest.js';
import { validate } from '../sources/validate.js';
import { joinDocuments, toYaml } from '../sources/yaml/write.js';
import { RemitError } from '../util/errors.js';
import { refuseHugeListing, withinCommandSteps } from './bounds.js';
import { builtinRulesOf, byBuiltinName } from './builtin-roles.js';
import { compare, missingPermissions, type Comparison } from './compare.js';
import { anySubject, grantSchema } from './grant-schema.js';
import { INSTALL_MODES, type InstallMode } from './olm/install-modes.js';
import { ownApiGrants } from './own-api.js';
import { unite, type Part } from './parts.js';

/** How the source was read, so that `check` reads it the same way. */
export interface LockSettings {
  request: string;
  namespace: string;
  releaseName?: string;
  installMode?: InstallMode;
  targetNamespaces?: readonly string[];
  /** The API groups that a new approval lists whole, beyond what is asked for. */
  ownApi?: string[];
  /** What was fetched. It is noted for people, and decides nothing. */
  origin?: { reference: string; digest: string };
}

export interface Lock {
  text: string;
  /** Those of the newest approval. */
  settings: LockSettings;
  /** That of the newest approval. */
  reason?: string;
  /** One for each approval that has not expired. */
  parts: Accepted[];
}

/** What one approval of a lock accepts. */
type Accepted = Part<UnresolvedIdentity> & Pick<LockSettings, 'ownApi'>;

const RECORD = `${GROUP}/lock`;
const HEADER = '# Written by remit lock. Applying this file approves the permissions in it.\n';

/** What `check` needs and an approval's spec cannot say. */
const recordSchema = z.strictObject({
  version: z.literal(1, 'this lock was written by a newer Remit'),
  releaseName: z.string().optional(),
  installMode: z.enum(INSTALL_MODES).optional(),
  targetNamespaces: z.array(dnsLabel).optional(),
  ownApi: z.array(z.string()).optional(),
  grants: z.array(grantSchema).optional(),
  unresolved: z
    .array(
      z.strictObject({
        kind: z.enum([
          'role',
          'label',
          'selector',
          'installer',
          'remit',
          'indirect',
          'scc',
          'account',
          'conditional',
          'authority',
        ]),
        reference: z.string(),
        subject: anySubject.optional(),
        namespace: z.string().nullable(),
        rules: policyRules.optional(),
      }),
    )
    .optional(),
});

const approvalSchema = z.object({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal('PermissionApproval', 'a lock file holds only PermissionApprovals'),
  metadata: z.object({ namespace: dnsLabel, annotations: z.record(z.string(), z.string()).optional() }),
  spec: approvalSpec,
});

export function parseLock(text: string, file: string): Lock {
  const { manifests, foreign } = parseManifests(text, file);
  if (manifests.length === 0 || foreign.length > 0)
    throw new RemitError('this is not a lock file: it should hold only PermissionApprovals', {
      at: foreign[0] ?? { file },
    });
  const approvals = manifests.map(readApproval);
  const { settings, reason } = approvals.at(-1)!;
  const stranger = approvals.findIndex(
    (other) => other.settings.request !== settings.request || other.settings.namespace !== settings.namespace,
  );
  if (stranger >= 0)
    throw new RemitError('the approvals of a lock file must share one request and namespace', {
      at: manifests[stranger]!.at,
    });
  return { text, settings, reason, parts: approvals.filter(({ expired }) => !expired).map(({ part }) => part) };
}

function readApproval({ object, locate, at }: Manifest): {
  settings: LockSettings;
  reason?: string;
  part: Accepted;
  expired: boolean;
} {
  const { metadata, spec } = validate(approvalSchema, object, locate);
  let recorded: unknown;
  try {
    recorded = JSON.parse(metadata.annotations?.[RECORD] ?? '{"version":1}');
  } catch {
    throw new RemitError(`the annotation ${RECORD} is not JSON`, { at });
  }
  const { version: _, grants = [], unresolved = [], ownApi, ...settings } = validate(recordSchema, recorded, () => at);
  const listed = permissionsOf(spec, metadata.namespace);
  const builtins = splitUnresolved(listed.unresolved).followed;
  const part = {
    feature: spec.feature,
    builtins,
    ownApi,
    ...unite<UnresolvedIdentity>([{ grants, unresolved }, listed]),
  };
  const expired = spec.expiresAt !== undefined && Date.parse(spec.expiresAt) <= Date.now();
  return {
    settings: { request: spec.request, namespace: metadata.namespace, ...settings },
    reason: spec.reason,
    part,
    expired,
  };
}

/** All that some approvals accept, with the rules of the built-in roles that they name. */
function acceptedBy(approvals: readonly Accepted[], askedByName: Permissions['unresolved'] = []): Accepted {
  const grants = builtinRulesOf(
    approvals.flatMap(({ builtins = [] }) => builtins),
    askedByName,
  );
  return unite([...approvals, { grants, unresolved: [] }]);
}

/** What each part asks for beyond the approvals that count for it. */
export function beyondLock(parts: readonly Part[], approved: readonly Accepted[]): Part[] {
  const beyond = ({ feature, ...wanted }: Part): Part => {
    const held = acceptedBy(
      approved.filter((approval) => approval.feature === undefined || approval.feature === feature),
    );
    return { feature, ...missingPermissions(wanted, held) };
  };
  return withinCommandSteps(() => parts.map(beyond));
}

export function checkLock(parts: readonly Part[], lock: Lock): Comparison {
  const asked = unite(parts);
  const approved = acceptedBy(lock.parts, asked.unresolved);
  return withinCommandSteps(() => {
    const comparison = compare(approved, asked, unite(beyondLock(parts, lock.parts)));
    const groups = ownApiIn(lock);
    if (groups.length === 0) return comparison;
    // The package never asked for its groups whole, so it has not lost them while it still uses them.
    return {
      ...comparison,
      lost: missingGrants(approved.grants, [...asked.grants, ...ownApiGrants(asked.grants, groups)]),
    };
  });
}

export const ownApiIn = ({ parts }: Lock): string[] => [...new Set(parts.flatMap(({ ownApi = [] }) => ownApi))];

const isEmpty = ({ grants, unresolved }: Permissions): boolean => grants.length === 0 && unresolved.length === 0;

/** Rules under a selector that a lock merely records pass `check`, but approve nothing, so `lock` adds their entry. */
const inForce = (part: Accepted): Accepted => ({
  ...part,
  unresolved: part.unresolved.filter((item) => item.kind !== 'selector' || !item.rules || isSelectedNamespaces(item)),
});

/** The text of a lock that approves `parts`: `previous` as it is, and after it one approval for each part's news. */
export function lockText(parts: readonly Part[], settings: LockSettings, previous?: Lock, reason?: string): string {
  const news = beyondLock(parts, (previous?.parts ?? []).map(inForce))
    .map((part, index) => ({ ...part, ...byBuiltinName(part, parts[index]!, parts[index]!.builtins ?? []) }))
    .filter((part) => !isEmpty(part));
  refuseHugeListing(unite(news).grants);
  const identity = (of: LockSettings): string =>
    JSON.stringify([of.releaseName, of.installMode, of.targetNamespaces ?? []]);
  if (news.length === 0 && previous && identity(previous.settings) === identity(settings)) return previous.text;
  const added = (news.length > 0 ? news : [{ grants: [], unresolved: [] }]).map((part) =>
    approvalOf(part, settings, reason),
  );
  return appended(added, previous);
}

/** The text of a lock with one more approval, whose entries are already written. */
export const lockTextWith = (spec: ApprovalSpec, settings: LockSettings, previous?: Lock): string =>
  appended([lockedApproval(spec, settings, { grants: [], unresolved: [] })], previous);

function appended(approvals: readonly object[], previous: Lock | undefined): string {
  const before = previous?.text ?? HEADER;
  return `${before}${before.endsWith('\n') ? '' : '\n'}${joinDocuments(approvals.map((each) => toYaml(each)))}`;
}

function approvalOf({ feature, grants, unresolved }: Part, settings: LockSettings, reason?: string): object {
  const { request, namespace } = settings;
  const { followed, selected, rest } = splitUnresolved(unresolved);
  const spec: ApprovalSpec = {
    request,
    feature,
    ...toPermissionSet(
      grants.filter(({ subject }) => fitsAnEntry(subject)),
      followed,
      namespace,
      selected,
    ),
    reason,
  };
  return lockedApproval(spec, settings, {
    grants: grants.filter(({ subject }) => !fitsAnEntry(subject)),
    unresolved: rest,
  });
}

/** `recorded` is what no entry can say. */
function lockedApproval(
  spec: ApprovalSpec,
  { request, namespace, releaseName, installMode, targetNamespaces, ownApi, origin }: LockSettings,
  recorded: Permissions,
): object {
  const unlessEmpty = <T>(list: readonly T[] = []): readonly T[] | undefined => (list.length > 0 ? list : undefined);
  const record = JSON.stringify({
    version: 1,
    releaseName,
    installMode,
    targetNamespaces: unlessEmpty(targetNamespaces),
    ownApi: unlessEmpty(ownApi),
    grants: unlessEmpty(
      minimizeGrants(recorded.grants).map((grant) => ({
        ...grant,
        sources: undefined,
      })),
    ),
    unresolved: unlessEmpty(
      recorded.unresolved.toSorted((a, b) => compareText(unresolvedKey(a), unresolvedKey(b))).map(identityOf),
    ),
  });
  const fetched = origin && { [`${GROUP}/source`]: origin.reference, [`${GROUP}/digest`]: origin.digest };
  const name = `${slug(request, 40)}-${hashOf([namespace, spec, record])}`;
  return {
    apiVersion: API_VERSION,
    kind: 'PermissionApproval',
    metadata: { name, namespace, annotations: { [RECORD]: record, ...fetched, ...SYNC_FIRST } },
    spec,
  };
}
