// Paths in a package, an upgrade or a plan: by itself on any cluster, or on one that is known.
import { roleKeyOf } from '../../api/rbac-builders.js';
import { keyOf } from '../../api/objects.js';
import type { Finding } from '../../model/finding.js';
import { isInherited, type Path } from '../../model/path.js';
import { companionLookup, type AnyGrant } from '../../model/scoped-grant.js';
import { allows } from '../../rbac/algebra.js';
import { PATH_TO_CONTROL } from '../../rbac/risk-list.js';
import { canonicalSubject, holdersFor, isUserFacingRole, serviceAccount } from '../../rbac/subject.js';
import { ownAccounts } from '../other-routes.js';
import type { Package } from '../package.js';
import { aggregatorFor, writtenRules } from '../uses.js';
import { keyOfSubject } from './atlas.js';
import { builtinHoldings } from './builtin-world.js';
import { pathsToControl } from './explore.js';
import { holdingsOfGrants, worldOfHoldings } from './grant-world.js';
import { admitsPrivileged, isWorkload, workloadOf } from './workloads.js';
import type { Holding, KnownRole, World } from './world.js';

/** What is added to a cluster: some grants, and the package that they are from if there is one. */
export interface Addition {
  grants: readonly AnyGrant[];
  pkg?: Package;
}

/** What every cluster has. Its Pod Security is not known, so no path needs a privileged pod. */
const anyCluster = (): World => ({ ...worldOfHoldings(builtinHoldings()), assumedRunning: [] });

/** What a package adds to view, edit and admin, or puts in a built-in role's place, reaches whoever is bound to that. */
function throughRoles(grants: readonly AnyGrant[], { holdings }: World): Holding[] {
  return grants
    .filter(({ subject }) => subject.kind === 'ClusterRole')
    .flatMap(({ subject: role, rules, sources }) => {
      const includes = (name: string): boolean =>
        isUserFacingRole(role)
          ? holdersFor({ kind: 'ClusterRole', name }).some((it) => it.kind === role.kind && it.name === role.name)
          : name === role.name;
      const bound = holdings.filter(({ roleRef }) => roleRef?.kind === 'ClusterRole' && includes(roleRef.name));
      return bound.map(({ subject, namespace }) => ({ subject, namespace, rules, sources }));
    });
}

function partsOfPackage(
  pkg: Package,
  cluster: World,
): Pick<World, 'holdings' | 'roles' | 'workloads' | 'admitsPrivileged'> {
  const { manifests, placement, roles, bindings } = pkg;
  const aggregate = aggregatorFor(roles);
  const homeOf = ({ metadata }: (typeof manifests)[number]['object']): string =>
    metadata.namespace || placement.namespace;
  const objects = manifests.map(({ object }) => object);
  const withoutToken = new Set(
    objects.filter((it) => it.automountServiceAccountToken === false).map((it) => `${homeOf(it)}/${it.metadata.name}`),
  );
  const own = new Set(roles.map(keyOf));
  const outside = new Map(
    cluster.roles.filter((role) => role.stored && !own.has(keyOf(role))).map((role) => [keyOf(role), role.rules]),
  );
  const shipped = objects.filter(({ kind, apiVersion }) => kind === 'Namespace' && apiVersion === 'v1');
  return {
    // The grants have the rules already, but for those of a role that only the cluster has.
    holdings: bindings.flatMap(({ subjects, namespace = null, roleRef, name }) => {
      const rules = outside.get(roleKeyOf({ roleRef, namespace })) ?? [];
      const binding = `${namespace === null ? 'Cluster' : ''}RoleBinding ${name}`;
      return subjects.map((subject) => ({ subject: canonicalSubject(subject), namespace, roleRef, rules, binding }));
    }),
    roles: roles.map((role): KnownRole => ({
      name: role.name,
      namespace: role.namespace,
      rules: writtenRules(role.selectors ? aggregate([role]) : [role]),
    })),
    workloads: objects
      .filter(isWorkload)
      .map((it) => workloadOf(it, homeOf(it), (name) => !withoutToken.has(`${homeOf(it)}/${name}`))),
    admitsPrivileged: new Map(
      cluster.served ? shipped.map(({ metadata }) => [metadata.name, admitsPrivileged(metadata)]) : [],
    ),
  };
}

function worldWith({ grants, pkg }: Addition, cluster: World): World {
  const own = worldOfHoldings(holdingsOfGrants(grants, cluster.admitsPrivileged.keys()));
  const parts = pkg ? partsOfPackage(pkg, cluster) : { ...own, holdings: [], roles: [] };
  const running = new Set(
    parts.workloads.map(({ namespace, account = '' }) => keyOfSubject(serviceAccount(namespace, account))),
  );
  const made = [...own.assumedRunning!, ...(pkg ? ownAccounts(pkg.manifests, pkg.placement.namespace) : [])];
  // A namespace that is yet to be made has no label.
  const fresh = cluster.admitsPrivileged.size > 0 ? made.map(({ namespace }) => [namespace!, true] as const) : [];
  return {
    ...cluster,
    holdings: [...own.holdings, ...parts.holdings, ...throughRoles(grants, cluster), ...cluster.holdings],
    roles: [...cluster.roles, ...parts.roles],
    accounts: cluster.accounts && [...cluster.accounts, ...made],
    admitsPrivileged: new Map([...fresh, ...cluster.admitsPrivileged, ...parts.admitsPrivileged]),
    workloads: [...parts.workloads, ...cluster.workloads],
    // An operator runs pods that its package does not show.
    assumedRunning: [
      ...(cluster.assumedRunning ?? []),
      ...own.assumedRunning!.filter((it) => !running.has(keyOfSubject(it))),
    ],
  };
}

/** The cluster without the bindings that the packages would replace. */
function withoutInstalled(cluster: World, packages: readonly (Package | undefined)[]): World {
  const replaced = new Set(packages.flatMap((pkg) => pkg?.bindings.map(keyOf) ?? []));
  return {
    ...cluster,
    holdings: cluster.holdings.filter(({ stored }) => !replaced.has(keyOf(stored?.binding?.metadata ?? { name: '' }))),
  };
}

/** The paths that `after` opens or shortens, against `before` or against nothing. */
export function newPaths(after: Addition, before?: Addition, known?: World): Path[] {
  const cluster = known ? withoutInstalled(known, [before?.pkg, after.pkg]) : anyCluster();
  const world = worldWith(after, cluster);
  const concerned = new Set(
    world.holdings
      .slice(0, world.holdings.length - cluster.holdings.length)
      .map(({ subject }) => keyOfSubject(subject!)),
  );
  // What Kubernetes' own accounts can do on a cluster that is not known says nothing of a package.
  const paths = pathsToControl(world).filter(
    (path) => !isInherited(path) && (known ? !isBuiltin(path, concerned) : concerned.has(keyOfSubject(path.subject))),
  );
  if (paths.length === 0 || (!before && !known)) return paths;
  const earlier = pathsToControl(before ? worldWith(before, cluster) : cluster);
  const lengths = new Map(earlier.map(({ subject, steps }) => [keyOfSubject(subject), steps.length]));
  return paths.filter(({ subject, steps }) => steps.length < (lengths.get(keyOfSubject(subject)) ?? Infinity));
}

let builtinSubjects: Set<string> | undefined;

function isBuiltin({ subject }: Path, concerned: ReadonlySet<string>): boolean {
  builtinSubjects ??= new Set(builtinHoldings().map((holding) => keyOfSubject(holding.subject!)));
  return builtinSubjects.has(keyOfSubject(subject)) && !concerned.has(keyOfSubject(subject));
}

/** The paths that need something of `shown`, such as what a lock lacks or what awaits approval. */
export function pathsNeeding(paths: readonly Path[], shown: readonly AnyGrant[]): Path[] {
  const reaching = companionLookup(shown);
  const everything = { verb: '*', apiGroup: '*', resource: '*', namespace: null };
  return paths.filter(({ steps, control }) =>
    [...steps.flatMap(({ permissions }) => permissions), { ...everything, ...control }].some(
      ({ subject, namespace, ...request }) =>
        subject && reaching({ subject, namespace, rules: [] }).some(({ rules }) => allows(rules, request)),
    ),
  );
}

/** A finding for each path whose subject has no critical one to say so. */
export function pathFindings(paths: readonly Path[], found: readonly Finding[]): Finding[] {
  const critical = new Set(
    found.flatMap(({ level, subject }) => (level === 'critical' && subject ? keyOfSubject(subject) : [])),
  );
  return paths
    .filter(({ subject }) => !critical.has(keyOfSubject(subject)))
    .map((path) => ({
      id: PATH_TO_CONTROL.id,
      level: 'critical',
      fact: { type: 'path', path },
      subject: path.subject,
      namespace: null,
      at: (path.steps[0]?.permissions[0] ?? path.control)?.at,
    }));
}
