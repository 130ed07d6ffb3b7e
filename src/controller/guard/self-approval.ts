// The ways in which a release's record can show that it would decide on its own grants, in its installer's name.
import { isAggregationLabel } from '../../analysis/grants.js';
import { PERMISSION_APPROVAL, type PermissionApproval } from '../../api/approval-kinds.js';
import type { GuardMode } from '../../api/names.js';
import { keyOf, NAMESPACE, type KubeObject } from '../../api/objects.js';
import { helmReleaseOf, originOf } from '../../model/origin.js';
import { describeEarlierApproval, describeHookApproval, describeSelfApproval } from '../../report/guard-refusals.js';
import type { Manifest } from '../../sources/manifest.js';
import { subjectsIn } from '../admission/servable.js';
import type { Caches } from '../runtime/caches.js';
import { Index, whileLive } from '../runtime/tracking.js';
import type { Guard } from './door.js';
import { strictest, type GuardedNamespaces } from './guarded.js';
import { remitLabelsOf, type ReleaseContents } from './release-contents.js';

export interface SelfApproval {
  mode: GuardMode;
  message: string;
}

export type ReleasedApprovals = Index<PermissionApproval, PermissionApproval>;

/** By the release that owns them. Helm marks every object but a hook, whatever the chart says. */
export const approvalsByRelease = ({ approvals }: Caches): ReleasedApprovals =>
  new Index(
    approvals,
    whileLive(({ metadata }) => {
      const { release } = originOf(metadata);
      return release ? [keyOf(release)] : [];
    }),
    (approval) => approval,
    { isSame: Object.is },
  );

export function hasGrants({ change, requests }: ReleaseContents): boolean {
  const aggregates = change.roles.some(({ labels = {} }) => Object.keys(labels).some(isAggregationLabel));
  return change.bindings.length > 0 || aggregates || requests.length > 0;
}

/** The strictest mode of an object's namespace and of the accounts that it names. Helm puts it in `home` by default. */
export function modeTouchedBy(guarded: GuardedNamespaces, object: KubeObject, home = ''): GuardMode | undefined {
  const { kind, metadata } = object;
  if (kind === NAMESPACE.kind) return guarded.ward(metadata.name)?.mode;
  const namespace = metadata.namespace || home;
  const subjects = subjectsIn({ ...object, metadata: { ...metadata, namespace } });
  return strictest(guarded.ward(namespace)?.mode, ...new Set(subjects.map((each) => guarded.wardOf(each)?.mode)));
}

/** An object by which the release would approve, bound or unguard itself, now or in its next version. */
export function selfApproval(
  { context, guarded, releasedApprovals }: Guard,
  contents: ReleaseContents,
  releaseMode: GuardMode | undefined,
): SelfApproval | undefined {
  const { name, namespace, policies, hooks } = contents;
  const isAsStored = (manifest: Manifest): boolean => {
    const { kind, metadata } = manifest.object;
    if (kind !== NAMESPACE.kind) return false;
    const stored = context.caches.namespaces.get(metadata.name)?.metadata.labels;
    return remitLabelsOf(manifest).every(([key, value]) => stored?.[key] === value);
  };
  const objections = (
    objects: { object: KubeObject }[],
    describe: (release: string, object: KubeObject) => string,
  ): SelfApproval[] =>
    objects.flatMap(({ object }) => {
      const mode = strictest(releaseMode, modeTouchedBy(guarded, object, namespace));
      return mode ? [{ mode, message: describe(name, object) }] : [];
    });

  const mayCount = ({ status }: PermissionApproval): boolean => (status?.phase ?? 'InForce') === 'InForce';
  // Flux's labels tell whose request an approval answers, and it does not put them on every item of a list.
  const statesOwnOrigin = ({ object, text }: Manifest): boolean =>
    object.kind === PERMISSION_APPROVAL.kind && text === undefined && helmReleaseOf(object.metadata) !== undefined;

  const found = hasGrants(contents)
    ? [
        ...objections(
          policies.filter((each) => !isAsStored(each)),
          describeSelfApproval,
        ),
        ...objections(
          releasedApprovals
            .all(keyOf({ name, namespace }))
            .filter(mayCount)
            .map((object) => ({ object })),
          describeEarlierApproval,
        ),
      ]
    : [
        ...objections(
          hooks.filter(({ object }) => object.kind === PERMISSION_APPROVAL.kind),
          describeHookApproval,
        ),
        ...objections(policies.filter(statesOwnOrigin), describeSelfApproval),
      ];
  return found.find(({ mode }) => mode === 'enforce') ?? found[0];
}
