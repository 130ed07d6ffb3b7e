// Accounts that a package's pods run as, and that may hold more than the package shows. Shipping a ServiceAccount
// proves nothing: most installers take over one that exists, with all that is bound to it.
import type { BorrowedAccount } from '../model/indirect.js';
import { formatSubject, subjectKey, type Subject } from '../rbac/subject.js';
import { hasKind } from '../sources/manifest.js';
import type { Package } from './load.js';
import { ownAccounts, type AccountUse } from './other-routes.js';
import type { World } from './paths/world.js';

/** Where platforms and installers keep their own accounts. */
const CONTROLLERS_HOME = /^(flux-system|argocd|olm|olmv1-system|remit-system|(openshift|cattle|gke-managed)-.+)$/;

/** Accounts that a cluster may have in kube-system, besides those whose built-in bindings Remit resolves. */
const STOCK_ACCOUNTS = new Set([
  'default',
  'coredns',
  'kube-proxy',
  'cloud-node-controller',
  'device-taint-eviction-controller',
  'kube-apiserver-serving-clustertrustbundle-publisher',
  'podcertificaterequestcleaner',
  'resourcepoolstatusrequest-controller',
  'storage-version-migrator-controller',
]);

const isAmongControllers = ({ namespace = '' }: Subject, home: string): boolean =>
  namespace === 'kube-system' || (namespace !== home && CONTROLLERS_HOME.test(namespace));

const keysOf = (subjects: readonly Subject[]): Set<string> => new Set(subjects.map(subjectKey));

export const borrowedAccount = ({ account, manifest }: AccountUse): BorrowedAccount => ({
  kind: 'account',
  reference: formatSubject(account),
  subject: account,
  namespace: null,
  at: manifest.at,
});

type Parts = Pick<Package, 'manifests' | 'accountsInUse' | 'placement' | 'bundles'>;

/** An account is the package's own if it both creates it and grants to it, or creates it where no stranger's is likely. */
export function borrowedAccounts(pkg: Parts, grantedTo: readonly Subject[]): BorrowedAccount[] {
  const home = pkg.placement.namespace;
  const [created, granted] = [keysOf(ownAccounts(pkg.manifests, home)), keysOf(grantedTo)];
  const isOwn = (account: Subject): boolean => {
    const { name, namespace } = account;
    const key = subjectKey(account);
    if (namespace === 'kube-system' && STOCK_ACCOUNTS.has(name)) return false;
    // OLM creates the accounts that a bundle grants to.
    if (granted.has(key) && (created.has(key) || pkg.bundles.length > 0)) return true;
    return !isAmongControllers(account, home) && (created.has(key) || name === 'default');
  };
  return pkg.accountsInUse.filter(({ account }) => !isOwn(account)).map(borrowedAccount);
}

/** The uses of the accounts that only the new version runs as. */
export function newAccountUses(before: Package, after: Package): AccountUse[] {
  const used = keysOf(before.accountsInUse.map(({ account }) => account));
  return after.accountsInUse.filter(({ account }) => !used.has(subjectKey(account)));
}

/**
 * The accounts that only the new version runs as, if there is a sign that they existed before. `shown` are those
 * that gain a rule, and so are looked at anyway.
 */
export function accountsMovedTo(
  before: Package,
  after: Package,
  shown: readonly Subject[],
  cluster?: World,
): BorrowedAccount[] {
  const moved = newAccountUses(before, after);
  if (moved.length === 0) return [];
  const [gaining, own] = [keysOf(shown), keysOf(ownAccounts(before.manifests, before.placement.namespace))];
  const boundIn = (holdings: readonly { subject?: Subject }[]): Set<string> =>
    keysOf(holdings.flatMap(({ subject }) => subject ?? []));
  const [granted, stored] = [boundIn(before.uses), boundIn(cluster?.holdings ?? [])];
  const homes = new Set([
    after.placement.namespace,
    ...before.manifests.map(({ object }) => object.metadata.namespace),
    ...after.manifests.filter((each) => hasKind(each, '', 'Namespace')).map(({ object }) => object.metadata.name),
  ]);
  const mayExist = (account: Subject): boolean => {
    const key = subjectKey(account);
    if (stored.has(key) && !own.has(key)) return true;
    if (gaining.has(key)) return false;
    // OLM adopts an account that exists, so a bundle's pods may get another operator's access under any new name.
    if (after.bundles.length > 0 || isAmongControllers(account, after.placement.namespace)) return true;
    return !own.has(key) && (granted.has(key) || (account.name !== 'default' && !homes.has(account.namespace)));
  };
  return moved.filter(({ account }) => mayExist(account)).map(borrowedAccount);
}
