// Steps that take permissions from several places: a subject's own, and those of the roles that it can bind to itself.
import { append } from '../../util/collections.js';
import type { Holder, Taking } from './actor.js';
import type { Atlas } from './atlas.js';
import type { Need, Position } from './graph.js';
import type { Holding } from './world.js';

type Taken = ReadonlyMap<Holding, Taking>;

/** Adds a `bind` step for each role that `needs` rely on, and answers with the position after the last. */
function afterBinding(
  atlas: Atlas,
  taken: Taken,
  start: Position,
  needs: readonly Need[],
  bound: Set<Taking>,
): Position {
  const waysTo = (need: Need): Taking[] => need.flatMap(({ holding }) => taken.get(holding) ?? []);
  const lacking = needs.filter((need) => waysTo(need).length === need.length);
  // If its own permissions are enough, the roles are still a way round a cut of those.
  const wanted = lacking.length === 0 && bound.size === 0 ? [needs.flat()] : lacking;
  let from = start;
  for (const ways of wanted.map(waysTo)) {
    const [first] = ways;
    if (!first || bound.has(first)) continue;
    atlas.spend(4 * ways.length);
    const anyWay = first.needs.map((_, at) => [...new Set(ways.flatMap((way) => way.needs[at]!))]);
    from = afterBinding(atlas, taken, from, anyWay, bound.add(first));
    const to = atlas.graph.position(first.role.position.place);
    atlas.graph.add({ from, to, step: 'bind', needs: anyWay, isLastResort: true });
    from = to;
  }
  return from;
}

/** The subject as it is once it has bound the roles. It makes only the steps of several parts that use one of them. */
function withRoles(atlas: Atlas, subject: Holder, taken: Taken, roles: readonly Holder[]): Holder {
  const together: Holder = { position: subject.position, holdings: [], byScope: new Map(), groups: [] };
  atlas.spend(roles.length);
  for (const { byScope } of roles) for (const [scope, [role]] of byScope) append(together.byScope, scope, role!);
  return {
    ...subject,
    groups: [...subject.groups, together],
    isNamespacedOnly: roles.some(({ isNamespacedOnly }) => isNamespacedOnly),
    startOf(needs) {
      const usesRole = needs.length > 1 && needs.some((need) => need.some(({ holding }) => taken.has(holding)));
      return usesRole ? afterBinding(atlas, taken, subject.position, needs, new Set()) : undefined;
    },
  };
}

/** `findMoves` answers with the roles that a holder can bind in a scope, which may in turn let it bind more. */
export function combineRoles(
  atlas: Atlas,
  subject: Holder,
  bindable: readonly Taking[],
  findMoves: (holder: Holder, namespace: string | null) => Taking[],
): void {
  const taken = new Map<Holding, Taking>();
  for (let found = bindable; ;) {
    const known = taken.size;
    for (const taking of found) if (!taken.has(taking.role.holdings[0]!)) taken.set(taking.role.holdings[0]!, taking);
    if (taken.size === known) return;
    const roles = [...taken.values()].map(({ role }) => role);
    const all = withRoles(atlas, subject, taken, roles);
    const own = new Set(roles.flatMap(({ byScope }) => [...byScope.keys()]));
    const scopes = own.has(null) ? new Set([all, ...all.groups].flatMap(({ byScope }) => [...byScope.keys()])) : own;
    // A role that only a RoleBinding can give is no help outside namespaces.
    const clusterWide = all.isNamespacedOnly ? roles.filter(({ isNamespacedOnly }) => !isNamespacedOnly) : [];
    found = [
      ...[...scopes].flatMap((namespace) => findMoves(all, namespace)),
      ...(clusterWide.length > 0 ? findMoves(withRoles(atlas, subject, taken, clusterWide), null) : []),
    ];
  }
}
