// Finding the applications in a namespace, or in all, whatever installed them.
import { keyOf, type BindingObject, type KubeObject } from '../../api/objects.js';
import { groupApplications, type Holding, type LiveApplication } from '../../cluster/applications.js';
import { isReleaseName, readDeployedReleases, type DeployedReleases } from '../../cluster/releases.js';
import type { NativeRbac } from '../../cluster/stored-rbac.js';
import type { KubeClient } from '../../kube/client.js';
import { isHelmHook, originOf, originOfRelease, requestNameOf, type Origin } from '../../model/origin.js';
import { hookHoldings, hooksOf, type ReleaseHooks } from './hooks.js';

export interface Found extends LiveApplication {
  version?: string;
  /** What its hooks get while they run. */
  hooks: Holding[];
}

export const readHooks = (client: KubeClient, namespace: string | undefined): Promise<DeployedReleases<ReleaseHooks>> =>
  readDeployedReleases(client, { namespace }, hooksOf);

/** The releases whose objects carry Flux's marks. Only Flux stores a record away from its release. */
function fluxReleases({ bindings, accounts }: NativeRbac): NonNullable<Origin['release']>[] {
  return [...bindings, ...accounts]
    .map(({ metadata }) => originOf(metadata))
    .flatMap(({ installer, release }) => (installer === 'Flux' && release ? [release] : []));
}

/** Anyone can store a record that claims another namespace, so one counts there only if the release's objects agree. */
export async function trustedHooks(
  client: KubeClient,
  namespace: string | undefined,
  rbac: NativeRbac,
  stored: readonly ReleaseHooks[],
): Promise<ReleaseHooks[]> {
  const atHome = stored.filter((release) => release.storedIn === release.namespace);
  const known = new Set(atHome.map(keyOf));
  const sought = fluxReleases(rbac).filter(
    (release) => (namespace ?? release.namespace) === release.namespace && !known.has(keyOf(release)),
  );
  const names = [...new Set(sought.map(({ name }) => name))].filter(isReleaseName);
  if (names.length === 0) return atHome;
  const candidates = namespace ? (await readDeployedReleases(client, { names }, hooksOf)).releases : stored;
  const keys = new Set(sought.map(keyOf));
  return [...atHome, ...candidates.filter((release) => keys.has(keyOf(release)))];
}

const idOf = ({ kind, metadata }: KubeObject): string => `${kind} ${keyOf(metadata)}`;

/** Kubernetes keeps these as it sees fit, and each version has its own. */
const isControlPlanes = ({ metadata: { name, labels } }: BindingObject): boolean =>
  name.startsWith('system:controller:') && labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults';

export function findApplications(rbac: NativeRbac, releases: readonly ReleaseHooks[], remitNamespace: string): Found[] {
  // Helm leaves no mark of the release on a hook.
  const hookOwners = new Map(
    releases.flatMap(({ name, namespace, roles, bindings }) =>
      [...roles, ...bindings].map((object) => [idOf(object), { name, namespace }] as const),
    ),
  );
  const marksOf = (object: KubeObject): Origin => {
    const release = isHelmHook(object.metadata) ? hookOwners.get(idOf(object)) : undefined;
    return release ? originOfRelease(release, object.metadata) : originOf(object.metadata);
  };
  const bindings = rbac.bindings.filter((binding) => !isControlPlanes(binding));
  const live = groupApplications({ ...rbac, bindings }, { originOf: marksOf, everyoneIn: remitNamespace });
  const found = new Map(live.map((each): [string, Found] => [keyOf(each), { ...each, hooks: [] }]));

  const roles = new Map(rbac.roles.map((role) => [keyOf(role.metadata), role]));
  for (const release of releases) {
    const { name, namespace, version } = release;
    const origin = originOfRelease({ name, namespace });
    const ref = { name: requestNameOf(origin), namespace };
    const application = found.get(keyOf(ref)) ?? { ...ref, origin, accounts: [], holdings: [], hooks: [] };
    const hooks = [...application.hooks, ...hookHoldings(release, application.holdings, (key) => roles.get(key))];
    found.set(keyOf(ref), { ...application, version, hooks });
  }
  return [...found.values()];
}
