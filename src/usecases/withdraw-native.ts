// Taking away native RBAC that no approval covers. Remit does that only when it is asked, and shows it first.
import { isInGrantMode } from '../api/approval-kinds.js';
import { isBuiltinClusterRole } from '../analysis/builtin-roles.js';
import { keyOf, type RoleObject } from '../api/objects.js';
import type { PermissionEntry, PermissionSet } from '../api/permission-schema.js';
import { roleKeyOf } from '../api/rbac-builders.js';
import { holdingsOf, type Holding } from '../cluster/applications.js';
import { readNativeRbac, type NativeRbac } from '../cluster/stored-rbac.js';
import { ignoring, type KubeClient } from '../kube/client.js';
import type { Approval } from '../model/approval.js';
import { entriesOf } from '../model/entries.js';
import type { NativeCut } from '../model/native-cut.js';
import { guardNameBeside, originOf, requestNameOf } from '../model/origin.js';
import { missing } from '../rbac/algebra.js';
import type { PolicyRule } from '../rbac/rule.js';
import { selects } from '../rbac/selector.js';
import { homeOfSubject, holdersFor, isUserFacingRole, subjectKey } from '../rbac/subject.js';
import { groupBy, uniqueBy } from '../util/collections.js';
import { readApplication, type AppRef } from './application.js';
import { Coverage, readDecisions, readNamespaces, type Decisions } from './coverage.js';
import { requestFor } from './status.js';

/**
 * What would take the unapproved part of a request's native access away. Where `revoked` is given, only bindings that
 * gave some of that are looked at. A binding to a wider group is never cut, since others have it too.
 */
export async function proposeCuts(
  client: KubeClient,
  { name, namespace: home }: AppRef,
  revoked?: readonly PermissionSet[],
): Promise<{ cuts: NativeCut[]; isPartial: boolean }> {
  const [rbac, namespaces, decisions] = await Promise.all([
    readNativeRbac(client, home),
    readNamespaces(client),
    readDecisions(client, home),
  ]);
  const coverageOf = (made: Decisions): Coverage => new Coverage(rbac, namespaces ?? [], made);
  const coverage = coverageOf(decisions);
  const requests = decisions.requests.filter(
    ({ metadata, spec }) =>
      metadata.name === name || (spec.mode === 'Guard' && metadata.name === guardNameBeside(name)),
  );
  const lasting = coverage.lastingIn(home);
  const sets = revoked ?? [
    ...requests.flatMap(({ spec }) => [spec, ...(spec.features ?? [])]),
    ...coverage.lastingIn(home, name),
  ];
  const held = await withoutApprovedElsewhere(client, ownHoldings(rbac, sets, name, home), home, coverageOf);
  const before = [...lasting, ...(revoked ?? []).map((set) => ({ ...set, name, request: name }))];
  const earlier = new Map(coverage.excess(held, home, before).map((excess) => [excess.held, excess.missing]));
  const excess = coverage
    .excess(held, home, lasting)
    .filter(({ held: each, missing: rules }) => !revoked || missing(rules, earlier.get(each) ?? []).length > 0);
  const isGranted = requests.some(({ spec }) => isInGrantMode(spec));
  const staying = held.filter((each) => !excess.some((cut) => cut.held === each));
  const isExclusive = exclusiveRoles(rbac);
  const cuts = excess.map(({ held: holding, missing: rules }): NativeCut => {
    const { subject, namespace, binding, role } = holding;
    const origin = originOf((binding ?? role!).metadata);
    if (!binding) return { type: 'unlabel', subject, namespace, rules: holding.rules, origin, role: role! };
    // Remit itself gives a request in Grant mode what is approved, and a native copy would outlive that.
    const approved = isGranted ? [] : coverage.excess([holding], home, lasting.map(withoutHooks))[0]!.granted;
    const kept = missing(approved, heldElsewhere(holding, staying));
    return kept.length > 0 && isExclusive(role!)
      ? { type: 'narrow', subject, namespace, rules, origin, binding, role: role!, kept: approved }
      : { type: 'unbind', subject, namespace, rules, origin, binding, kept };
  });
  return { cuts, isPartial: rbac.isPartial };
}

/** The same for a request whose approvals stay. */
export async function proposeUnapprovedCuts(client: KubeClient, ref: AppRef): ReturnType<typeof proposeCuts> {
  await readApplication(client, await requestFor(client, ref));
  return proposeCuts(client, ref);
}

/** Whatever else a person, or another namespace's account, holds is no business of this request's. */
function ownHoldings(rbac: NativeRbac, sets: readonly PermissionSet[], name: string, home: string): Holding[] {
  const isAtHome = ({ subject }: Holding): boolean => homeOfSubject(subject) === home;
  const isMarked = ({ binding, role }: Holding): boolean => {
    const origin = originOf((binding ?? role!).metadata);
    const isNamed = [requestNameOf(origin), guardNameBeside(requestNameOf(origin))].includes(name);
    return origin.application !== undefined && isNamed && (origin.release?.namespace ?? home) === home;
  };
  const all = holdingsOf(rbac);
  const named = [
    ...sets.flatMap((set) => entriesOf(set, home)),
    ...all.filter((each) => isAtHome(each) && isMarked(each)),
  ];
  const subjects = new Set(named.map(({ subject }) => subjectKey(subject)));
  // An entry for view stands for edit and admin too, though a role may have a label for each.
  const isNamed = ({ subject }: Holding): boolean =>
    (isUserFacingRole(subject) ? holdersFor(subject) : [subject]).some((each) => subjects.has(subjectKey(each)));
  return uniqueBy(
    all.filter((holding) => isNamed(holding) && (isAtHome(holding) || isMarked(holding))),
    ({ subject, binding, role }) => `${subjectKey(subject)} ${binding?.kind} ${keyOf((binding ?? role!).metadata)}`,
  );
}

/** What a release of another namespace gives is approved there. */
async function withoutApprovedElsewhere(
  client: KubeClient,
  held: readonly Holding[],
  home: string,
  coverageOf: (decisions: Decisions) => Coverage,
): Promise<Holding[]> {
  const byRelease = groupBy(held, ({ binding }) => originOf(binding?.metadata ?? {}).release?.namespace || home);
  const remaining = [...byRelease].map(async ([namespace, same]) => {
    const decisions = namespace === home ? undefined : await readDecisions(client, namespace).catch(ignoring(400, 403));
    return decisions
      ? coverageOf(decisions)
          .excess(same, namespace)
          .map((excess) => excess.held)
      : same;
  });
  return (await Promise.all(remaining)).flat();
}

/** Entries keep their positions, by which an approval's status refers to them. */
function withoutHooks(approval: Approval): Approval {
  const emptied = (entries?: PermissionEntry[]): PermissionEntry[] | undefined =>
    entries?.map((entry) => (entry.hook ? { ...entry, rules: [] } : entry));
  return {
    ...approval,
    permissions: emptied(approval.permissions),
    clusterPermissions: emptied(approval.clusterPermissions),
  };
}

const heldElsewhere = ({ subject, namespace }: Holding, others: readonly Holding[]): PolicyRule[] =>
  others
    .filter((other) => subjectKey(other.subject) === subjectKey(subject) && [null, namespace].includes(other.namespace))
    .flatMap(({ rules }) => rules);

/** Whether one binding gives a role to one subject, and nothing else draws on it. */
function exclusiveRoles({ roles, bindings, isPartial }: NativeRbac): (role: RoleObject) => boolean {
  const users = groupBy(bindings, roleKeyOf);
  const selectors = roles.flatMap(({ aggregationRule }) => aggregationRule?.clusterRoleSelectors ?? []);
  return ({ metadata, aggregationRule }) => {
    const [only, ...others] = users.get(keyOf(metadata))!;
    if (others.length > 0 || only!.subjects!.length > 1 || metadata.name.includes(':')) return false;
    if (metadata.namespace) return true;
    const isDrawnOn = selectors.some((selector) => selects(selector, metadata.labels));
    return !isPartial && !aggregationRule && !isDrawnOn && !isBuiltinClusterRole(metadata.name);
  };
}
