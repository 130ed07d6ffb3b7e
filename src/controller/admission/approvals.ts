import { randomBytes } from 'node:crypto';
import type { PermissionApproval } from '../../api/approval-kinds.js';
import { API_LIMITS } from '../../api/limits.js';
import { STAMP_KEYS } from '../../api/names.js';
import type { ObjectMeta } from '../../api/objects.js';
import type { KubeClient } from '../../kube/client.js';
import { expiryOf } from '../../model/approval.js';
import { entriesOf, ruleCount, type ScopedEntry } from '../../model/entries.js';
import type { Lack } from '../../model/lack.js';
import { isUrlRule, on, type PolicyRule } from '../../rbac/rule.js';
import { RBAC_GROUP } from '../../rbac/verbs.js';
import { ownRole } from '../../report/policy-messages.js';
import { describeUnservable, lacksApproval } from '../../report/refusals.js';
import { validate } from '../../sources/validate.js';
import type { ApprovalModel } from '../approvals/model.js';
import { stampedLocalEntries, stampOf } from '../approvals/stamp.js';
import { selfApprovedRole } from '../people/admission.js';
import { permittedTerms, readAsked } from '../people/terms.js';
import { Author } from './author.js';
import { allow, deny, unlessLacking, type Handler, type Patch } from './decision.js';

const isStampKey = ([key]: [string, string]): boolean => STAMP_KEYS.some((stamp) => stamp === key);

/** The object's own annotations, with this stamp in place of whatever its author put there. */
const withStamp = ({ metadata }: PermissionApproval, stamp: [string, string][]): Patch => ({
  op: 'add',
  path: '/metadata/annotations',
  value: Object.fromEntries([
    ...Object.entries(metadata.annotations ?? {}).filter((entry) => !isStampKey(entry)),
    ...stamp,
  ]),
});

/** What the approver of an entry must hold. */
function neededFor({ entry: { rules = [], clusterRole }, scope }: ScopedEntry): PolicyRule[] {
  if (clusterRole) return [on(RBAC_GROUP, ['clusterroles'], ['bind'], clusterRole)];
  return scope.kind === 'cluster' ? rules : rules.filter((rule) => !isUrlRule(rule));
}

/** Cluster-wide entries are asked about first, since the answer often settles those in namespaces too. */
async function lackingFor(entries: readonly ScopedEntry[], author: Author, until: number): Promise<Lack[]> {
  const wide = await Promise.all(
    entries.flatMap((each) => (each.scope.kind === 'namespaces' ? [] : author.lacks(neededFor(each), [null], until))),
  );
  const local = await Promise.all(
    entries.flatMap((each) =>
      each.scope.kind === 'namespaces' ? author.lacks(neededFor(each), each.scope.names, until) : [],
    ),
  );
  return [...local, ...wide].flat();
}

/**
 * The entries that name another namespace, which may be made again, and that the approver does not hold everywhere.
 * A restored approval states those of its first approver, which can only take away.
 */
async function localEntriesOf(
  approval: PermissionApproval,
  entries: readonly ScopedEntry[],
  author: Author,
  until: number,
): Promise<number[]> {
  const [home, stated] = [approval.metadata.namespace, new Set(stampedLocalEntries(approval))];
  const isLocal = await Promise.all(
    entries.map(async (scoped, position) => {
      const reachesOut = scoped.scope.kind === 'namespaces' && scoped.scope.names.some((name) => name !== home);
      return stated.has(position) || (reachesOut && !(await author.holdsEverywhere(neededFor(scoped), until)));
    }),
  );
  return [...isLocal.keys()].filter((position) => isLocal[position]);
}

/** Checks and stamps in one webhook, so that no stamp can exist without its check. */
export function admitApproval(
  model: ApprovalModel,
  client: KubeClient,
  stampKey: () => string,
): Handler<PermissionApproval> {
  const now = (): number => client.serverTime();
  return async ({ object, old, dryRun, author, compute }) => {
    if (old) return allow(withStamp(object, Object.entries(old.metadata.annotations ?? {}).filter(isStampKey)));

    // A mutating webhook runs before the schema is checked. Loading it only now spares every start.
    const { approvalSpec } = await import('../../api/permission-schema.js');
    const spec = await compute(() => validate(approvalSpec, object.spec, () => ({ file: 'spec' })));
    if (ruleCount([spec]) > API_LIMITS.rules) return deny(describeUnservable(object.kind, { kind: 'too-many-rules' }));
    const home = object.metadata.namespace!;
    const approving = { spec, home, approver: author.name, now: now() };
    const asked = await readAsked(client, model, approving);
    const terms = await compute(() => permittedTerms(model, approving, asked));
    const until = Math.min(expiryOf(terms), Number.MAX_SAFE_INTEGER);
    const entries = entriesOf(spec, home);
    const decision = unlessLacking(await lackingFor(entries, author, until), lacksApproval(author.name));
    if (!decision.allowed) return decision;
    const role = await selfApprovedRole(model, entries, author, until);
    if (role) return deny(ownRole(author.name, role));
    const localEntries = await localEntriesOf(object, entries, author, until);

    // The name is signed, so one that the API server would generate later is generated here.
    const { name: stated, generateName = '' } = object.metadata as ObjectMeta & { generateName?: string };
    const name = stated || (generateName && generateName + randomBytes(4).toString('hex'));
    const named = { ...object, metadata: { ...object.metadata, name }, spec: { ...object.spec, ...terms } };
    const stamp = stampOf(dryRun ? undefined : stampKey(), named, { by: author.name, time: now(), localEntries });
    const imposed = Object.entries(terms).flatMap(([field, value]): Patch[] =>
      value === undefined ? [] : [{ op: 'add', path: `/spec/${field}`, value }],
    );
    return allow(
      { op: 'add', path: '/metadata/name', value: name },
      ...imposed,
      withStamp(object, Object.entries(stamp)),
    );
  };
}
