// What a Helm release would do to RBAC. Nothing else of its record is parsed.
import { readRbac } from '../../analysis/rbac-objects.js';
import { GROUP } from '../../api/names.js';
import { CRD, keyOf, NAMESPACE } from '../../api/objects.js';
import { roleKeyOf } from '../../api/rbac-builders.js';
import type { Marks } from '../../model/origin.js';
import type { HelmHook, HelmRelease } from '../../sources/helm-release.js';
import { hasKind, parseManifests, RBAC_KINDS, type Manifest } from '../../sources/manifest.js';
import { Meter } from '../../sources/yaml/meter.js';
import { plainKindOf } from '../../sources/yaml/plain-kind.js';
import { splitDocuments } from '../../sources/yaml/split.js';
import { RemitError } from '../../util/errors.js';
import { type RbacChange } from './rbac-versions.js';

export interface ReleaseContents {
  name: string;
  /** Where it is installed. */
  namespace: string;
  change: RbacChange;
  /** The labels and annotations of one of its objects, which tell who runs Helm. */
  marks?: Marks;
  /** Remit's objects that approve or bound access, and namespaces, whose labels do so too. */
  policies: Manifest[];
  requests: Manifest[];
  hooks: Manifest[];
  crds(): string[];
}

const POLICY_KINDS = [
  'PermissionApproval',
  'PermissionCeiling',
  'ApprovalPolicy',
  'OrganizationRoleTemplate',
  'ProjectRoleTemplate',
];
const KINDS_READ = new Set([...RBAC_KINDS, ...POLICY_KINDS, 'PermissionRequest', NAMESPACE.kind]);

/** About a fifth of a second of parsing, and many times the RBAC of the largest chart. */
const MAX_NODES = 300_000;
const HELMS_LABEL = { 'app.kubernetes.io/managed-by': 'Helm' };

/** Only the revision that installs ever runs an install hook. */
const mayRun = ({ events }: HelmHook, { status }: HelmRelease): boolean =>
  status === 'pending-install' || events.length === 0 || events.some((event) => !event.endsWith('-install'));

export const remitLabelsOf = ({ object }: Manifest): [string, unknown][] =>
  Object.entries(object.metadata.labels ?? {}).filter(([key]) => key.startsWith(`${GROUP}/`));

function changeOf(manifests: readonly Manifest[], namespace: string, areHooks: boolean): RbacChange {
  const { roles, bindings } = readRbac(manifests, namespace, []);
  return {
    roles: roles.map(({ name, namespace: own, labels, selectors, rules }) => ({
      key: keyOf({ name, namespace: own }),
      labels: own || areHooks ? labels : { ...labels, ...HELMS_LABEL },
      selectors,
      rules: rules.map(({ rule }) => rule),
      isRecreated: areHooks,
    })),
    bindings: bindings.map(({ name, namespace: own, roleRef, subjects }) => ({
      key: keyOf({ name, namespace: own }),
      role: roleKeyOf({ metadata: { name, namespace: own }, roleRef }),
      subjects,
      isRecreated: areHooks,
    })),
  };
}

/** A CRD that cannot be read grants nothing, so it is left to Helm to refuse. */
function namesIn(text: string, meter: Meter): string[] {
  try {
    return parseManifests(text, 'a CRD', undefined, meter).manifests.map(({ object }) => object.metadata.name);
  } catch (error) {
    if (error instanceof RemitError) return [];
    throw error;
  }
}

export function contentsOf(release: HelmRelease): ReleaseContents {
  const meter = new Meter(MAX_NODES);
  const crds: string[] = [];
  const read = (text: string, file: string): Manifest[] =>
    splitDocuments(text, file, meter).flatMap((chunk) => {
      const kind = plainKindOf(chunk.text);
      if (kind === CRD.kind) crds.push(chunk.text);
      if (kind !== undefined && !KINDS_READ.has(kind)) return [];
      return parseManifests(chunk.text, `${file}, in the document at line ${chunk.line}`, undefined, meter).manifests;
    });
  const objects = read(release.manifest, 'the manifest');
  const hooks = release.hooks
    .filter((hook) => mayRun(hook, release))
    .flatMap(({ manifest }) => read(manifest, 'a hook'));
  const [own, ofHooks] = [changeOf(objects, release.namespace, false), changeOf(hooks, release.namespace, true)];
  const all = [...objects, ...hooks];
  return {
    name: release.name,
    namespace: release.namespace,
    change: { roles: [...own.roles, ...ofHooks.roles], bindings: [...own.bindings, ...ofHooks.bindings] },
    marks: all[0] && { labels: textsOf(all[0].object.metadata.labels) },
    policies: all.filter((each) => hasKind(each, GROUP, ...POLICY_KINDS) || hasKind(each, '', NAMESPACE.kind)),
    requests: all.filter((each) => hasKind(each, GROUP, 'PermissionRequest')),
    hooks,
    crds: () =>
      crds
        .flatMap((text) => namesIn(text, meter))
        .filter((name) => /^[a-z0-9.-]{1,253}$/.test(name))
        .slice(0, 500),
  };
}

const textsOf = (labels: object | null | undefined): Record<string, string> =>
  Object.fromEntries(Object.entries(labels ?? {}).filter(([, value]) => typeof value === 'string'));
