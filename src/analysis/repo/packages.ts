// What each application of a repository grants by itself, leaving out the applications that it installs.
import { hashOf } from '../../api/names.js';
import { borrowedAccount } from '../borrowed-accounts.js';
import { meaningOf } from '../indirect/meaning.js';
import { assemble, requestReaderFor, type Package, type RequestReader } from '../load.js';
import { accountsInUse, type AccountUse } from '../other-routes.js';
import { readRbac, type RbacObjects } from '../rbac-objects.js';
import { mergeUnresolved, type OpaqueObject, type Unresolved } from '../../model/unresolved.js';
import { subjectKey } from '../../rbac/subject.js';
import { hasKind, type Manifest } from '../../sources/manifest.js';
import type { Discovery } from '../../sources/repo/discover.js';
import { BOOTSTRAP_SOURCE } from '../../sources/repo/flux/sources.js';
import { isApplication, isFluxSource } from '../../sources/repo/kinds.js';
import type { Opaque } from '../../sources/repo/unseen.js';
import type { Read } from '../../sources/repo/walk.js';
import { groupBy } from '../../util/collections.js';
import { Locks } from './locks.js';
import { roleLender } from './shared-roles.js';

export interface Installed extends Read {
  /** The approvals from `remit.locks` that it applies. */
  lockApprovals: Manifest[];
  /** It was rendered, and its RBAC is well formed. */
  isReadable: boolean;
  /** Equal for two states of an application that grant the same. */
  inputs(): unknown;
  /** Throws if the application is unreadable. */
  package(): Package;
}

export interface Contents extends Omit<Discovery, 'applications'> {
  applications: Installed[];
  locks: Locks;
}

export const opaqueItem = ({ kind, name, content, at }: Opaque): OpaqueObject => ({
  kind: 'installer',
  reference: `${kind} ${name} ${hashOf(meaningOf(content))}`,
  namespace: null,
  object: { kind, name },
  feeds: true,
  at,
});

/** The addresses that are taken for the repository's own, though no remote says so. */
export const assumedBy = ({ reading }: Read): string[] =>
  reading.unseen.flatMap((each) => (each.type === 'assumed-own' ? each.address : []));

/** Each of those that is not `known` may be someone else's repository. */
export const unknownAddresses = (application: Read, known: ReadonlySet<string>): OpaqueObject[] =>
  assumedBy(application)
    .filter((name) => !known.has(name))
    .map((name) => opaqueItem({ kind: 'Repository', name, content: name, at: application.at }));

export async function contentsOf(discovery: Discovery): Promise<Contents> {
  const requestsIn = await requestReaderFor(discovery.applications.flatMap(({ rendered }) => rendered ?? []));
  const locks = new Locks(discovery.repository.tree);
  const clusters = [...groupBy(discovery.applications, ({ cluster }) => cluster).values()];
  const used = new Set(discovery.applications.flatMap(({ reading }) => reading.objects.map(originOf)));
  return {
    ...discovery,
    locks,
    applications: clusters.flatMap((cluster) => installedIn(cluster, locks, used, requestsIn)),
  };
}

const originOf = ({ object, at }: Manifest): string => `${at.file} ${object.kind} ${object.metadata.name}`;
const objectsOf = (manifests: readonly Manifest[] = []): unknown[] => manifests.map(({ object }) => object);

function installedIn(
  applications: readonly Read[],
  locks: Locks,
  used: ReadonlySet<string>,
  requestsIn: RequestReader,
): Installed[] {
  const installed = applications.flatMap(({ entry, rendered }) => (entry ? [] : (rendered?.manifests ?? [])));
  const origins = new Set(installed.map(originOf));
  const hasUnreadUsers = installed.some((each) => hasKind(each, 'fluxcd.controlplane.io', 'ResourceSet'));
  // The address of the repository itself stays an item, since a change to it replaces everything.
  const isFollowed = (manifest: Manifest): boolean =>
    isApplication(manifest) ||
    (isFluxSource(manifest) &&
      !(manifest.object.kind === 'GitRepository' && manifest.object.metadata.name === BOOTSTRAP_SOURCE) &&
      (!hasUnreadUsers || used.has(originOf(manifest))));

  const parts = applications.map((application) => {
    const { manifests: all = [], namespace = '' } = application.rendered ?? {};
    const yields = application.entry && !application.entry.isByHand;
    const own = all.filter((each) => !isFollowed(each) && !(yields && origins.has(originOf(each))));
    const lockApprovals = own.filter((each) => locks.holds(each));
    const manifests = lockApprovals.length > 0 ? own.filter((each) => !locks.holds(each)) : own;
    return { application, manifests, lockApprovals, rbac: rbacOf(manifests, namespace) };
  });
  const lend = roleLender(parts.flatMap(({ rbac }) => rbac.roles));
  const bound = new Set(parts.flatMap(({ rbac }) => boundBy(rbac)));

  return parts.map(({ application, lockApprovals, rbac, ...part }): Installed => {
    const { rendered, reading, error, at } = application;
    const manifests = [...part.manifests, ...lend(rbac)];
    const { namespace, releaseName, version, findings = [], elsewhere } = rendered ?? {};
    const itemsWith = (inUse: readonly AccountUse[]): Unresolved[] => [
      ...reading.opaque.map(opaqueItem),
      ...lentAccounts(inUse, rbac, bound),
    ];
    const others = elsewhere && [elsewhere.renderings.map((each) => objectsOf(each.manifests)), elsewhere.undecided];
    const analysed = (): Package => {
      if (error) throw error;
      const source = {
        path: at.file,
        type: 'manifests' as const,
        manifests,
        findings,
        notes: [],
        releaseName,
        version,
        elsewhere,
      };
      const result = assemble(source, { namespace: namespace! }, requestsIn);
      return { ...result, unresolved: mergeUnresolved([...result.unresolved, ...itemsWith(result.accountsInUse)]) };
    };
    let known: Package | undefined;
    return {
      ...application,
      lockApprovals,
      isReadable: !error && rbac !== UNREADABLE,
      inputs: () => [
        namespace,
        objectsOf(manifests),
        others,
        itemsWith(accountsInUse(manifests, namespace ?? '')).map(({ reference }) => reference),
      ],
      package: () => (known ??= analysed()),
    };
  });
}

const boundBy = ({ bindings }: RbacObjects): string[] => bindings.flatMap(({ subjects }) => subjects.map(subjectKey));

/** The accounts that an application's pods run as, and that only other applications have `bound`. */
function lentAccounts(inUse: readonly AccountUse[], own: RbacObjects, bound: ReadonlySet<string>): Unresolved[] {
  const granted = new Set(boundBy(own));
  const isLent = (key: string): boolean => bound.has(key) && !granted.has(key);
  return inUse.filter(({ account }) => isLent(subjectKey(account))).map(borrowedAccount);
}

const UNREADABLE: RbacObjects = { roles: [], bindings: [] };

/** RBAC that cannot be read is reported when its own application is analysed. */
function rbacOf(manifests: readonly Manifest[], namespace: string): RbacObjects {
  try {
    return readRbac(manifests, namespace, []);
  } catch {
    return UNREADABLE;
  }
}
