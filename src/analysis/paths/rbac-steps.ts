// Steps in which a subject gives itself more. Without `bind` or `escalate`, the API server lets it write only what it holds.
import { keyOf } from '../../api/objects.js';
import { isUserFacingRole } from '../../rbac/subject.js';
import { weakCache } from '../../util/collections.js';
import { isMet, type Actor } from './actor.js';
import type { Atlas } from './atlas.js';
import type { Need, Position } from './graph.js';
import type { Holding, KnownRole, World } from './world.js';

const roleIndexes = weakCache<Map<string, KnownRole>>();

function roleNamed(world: World, name: string, namespace?: string | null): KnownRole | undefined {
  return roleIndexes([world], () => new Map(world.roles.map((it) => [keyOf(it), it]))).get(keyOf({ name, namespace }));
}

/** Notes a role that the actor can bind, for the steps that it can make only together with its own permissions. */
function noteBindable(actor: Actor, atlas: Atlas, needs: Need[], ...taken: Parameters<Atlas['holderOfRole']>): void {
  const role = needs.every(isMet) && atlas.holderOfRole(...taken);
  if (role) actor.bindable.push({ role, needs });
}

function bind(actor: Actor, atlas: Atlas, needs: Need[], ...taken: Parameters<Atlas['holderOfRole']>): void {
  actor.can('bind', needs, () => atlas.taking(...taken));
  noteBindable(actor, atlas, needs, ...taken);
}

export function bindRoles(actor: Actor, atlas: Atlas): void {
  if (!isMet(actor.hasSome('bindClusterRole')) && !isMet(actor.hasSome('bindRole'))) return;
  const { namespace } = actor;
  const creating = actor.has('createBinding');
  const creatingWide = actor.isClusterWide ? actor.has('createClusterBinding') : [];
  for (const name of ['cluster-admin', ...actor.namesOf('bindClusterRole')]) {
    const role = roleNamed(atlas.world, name);
    const binding = actor.has('bindClusterRole', name);
    if (!role) continue;
    bind(actor, atlas, [binding, creatingWide], role, null, true);
    bind(actor, atlas, [binding, creating], role, namespace, false);
    // Once it is bound to a role that it may escalate, it can write anything into that.
    const rewriting = (['escalateClusterRole', 'changeClusterRole'] as const).map((power) =>
      actor.inCluster(actor.has(power, name)),
    );
    actor.can('escalate', [...rewriting, binding, creatingWide], () => atlas.control);
    actor.can('escalate', [...rewriting, binding, creating], () => atlas.taking(undefined, namespace));
  }
  const local = (name?: string): Position | undefined =>
    atlas.hub(`roles ${namespace ?? ''}/${name ?? ''}`, () =>
      atlas.rolesIn(namespace).map((it) => (!name || it.name === name ? atlas.taking(it, it.namespace!) : undefined)),
    );
  actor.can('bind', [actor.has('bindRole'), creating], local);
  for (const name of actor.namesOf('bindRole'))
    actor.can('bind', [actor.has('bindRole', name), creating], () => local(name));
  // No Role adds anything to cluster-admin in the same namespace.
  const triesRoles =
    isMet(creating) && isMet(actor.hasSome('bindRole')) && !isMet(actor.has('bindClusterRole', 'cluster-admin'));
  for (const role of triesRoles ? atlas.rolesIn(namespace) : []) {
    const needs = [actor.has('bindRole', role.name), creating];
    noteBindable(actor, atlas, needs, role, role.namespace!, false);
    const rewriting = [actor.has('escalateRole', role.name), actor.has('changeRole', role.name)];
    actor.can('escalate', [...rewriting, ...needs], () => atlas.taking(undefined, role.namespace!));
  }
  joinBindings(actor, atlas, isMet(creating), isMet(creatingWide));
}

/** A binding's role cannot be changed, but whoever may bind that role can add themselves to it. */
function joinBindings(actor: Actor, atlas: Atlas, createsLocal: boolean, createsWide: boolean): void {
  const joinsLocal = isMet(actor.hasSome('changeBinding')) && !(createsLocal && actor.namespace === null);
  const joinsWide = actor.isClusterWide && isMet(actor.hasSome('changeClusterBinding'));
  if (!joinsLocal && !joinsWide) return;
  if (joinsWide)
    actor.can(
      'bind',
      [actor.has('bindClusterRole', 'cluster-admin'), actor.has('changeClusterBinding', 'cluster-admin')],
      () => atlas.control,
    );
  const seen = new Set<unknown>();
  const candidates = [
    ...(joinsWide && !createsWide ? atlas.holdingsIn(null) : []),
    ...(!joinsLocal ? [] : actor.namespace === null ? atlas.world.holdings : atlas.holdingsIn(actor.namespace)),
  ];
  atlas.spend(candidates.length >> 2);
  for (const { roleRef, namespace, stored } of candidates) {
    if (!roleRef || !stored?.binding || seen.has(stored.binding) || (namespace === null && !joinsWide)) continue;
    seen.add(stored.binding);
    const isLocal = roleRef.kind === 'Role';
    const role = roleNamed(atlas.world, roleRef.name, isLocal ? namespace : null);
    const needs = [
      actor.has(isLocal ? 'bindRole' : 'bindClusterRole', roleRef.name),
      actor.has(namespace === null ? 'changeClusterBinding' : 'changeBinding', stored.binding.metadata.name),
    ];
    if (role) bind(actor, atlas, needs, role, namespace, namespace === null);
  }
}

const ROLE_POWERS = {
  ClusterRole: ['escalateClusterRole', 'changeClusterRole', 'createClusterRole', 'deleteClusterRole'],
  Role: ['escalateRole', 'changeRole', 'createRole', 'deleteRole'],
} as const;

/** `escalate` helps only on a role that the actor is bound to, or can bind while it is still empty. */
export function escalateRoles(actor: Actor, atlas: Atlas): void {
  for (const kind of ['ClusterRole', 'Role'] as const) {
    const [escalate, change, create, remove] = ROLE_POWERS[kind];
    if (!isMet(actor.hasSome(escalate))) continue;
    const has: Actor['has'] = (...args) => (kind === 'Role' ? actor.has(...args) : actor.inCluster(actor.has(...args)));
    const own = [actor.holder, ...actor.holder.groups].flatMap(({ holdings }) => holdings);
    atlas.spend(own.length);
    const isWithin = ({ namespace }: Holding): boolean => actor.namespace === null || namespace === actor.namespace;
    for (const { roleRef, namespace, stored } of own.filter(
      (it) => it.subject && it.roleRef?.kind === kind && isWithin(it),
    )) {
      const { name } = roleRef!;
      const target = (): Position | undefined => atlas.taking(undefined, namespace, namespace === null);
      // A create carries no name, so `escalate` must then hold for any.
      const recreating: Need[] = [has(escalate), has(create)];
      if (stored && !stored.role) actor.can('escalate', recreating, target);
      else {
        actor.can('escalate', [has(escalate, name), has(change, name)], target);
        actor.can('escalate', [...recreating, has(remove, name)], target);
      }
      // An aggregated role takes in the rules of any ClusterRole that is given its label.
      if (stored ? stored.role?.aggregationRule : isUserFacingRole({ kind, name })) {
        actor.can('escalate', recreating, target);
        for (const other of new Set([...actor.namesOf(escalate), ...actor.namesOf(change)]))
          if (roleNamed(atlas.world, other)) actor.can('escalate', [has(escalate, other), has(change, other)], target);
      }
    }
    // Where only grants are known, as in a plan, a Role of the namespace is what will carry them.
    if (kind === 'Role' && actor.namespace !== null && actor.holder.holdings.every(({ roleRef }) => !roleRef))
      actor.can('escalate', [has(escalate), has(change)], () => atlas.taking(undefined, actor.namespace));
    const rewriting = [...has(change), ...has(remove)];
    const hasOneToEmpty = kind === 'ClusterRole' || atlas.rolesIn(actor.namespace).length > 0;
    const target = (): Position | undefined => atlas.taking(undefined, actor.namespace);
    actor.can('escalate', [has(escalate), has(create), rewriting, actor.has('createBinding')], target);
    if (kind === 'Role')
      actor.can('escalate', [has(escalate), has(create), has('bindRole'), actor.has('createBinding')], target);
    if (hasOneToEmpty) actor.can('escalate', [has(escalate), has(change), actor.has('createBinding')], target);
    // A role that a step took has no bindings on record, but everyone who signs in is bound to this one.
    if (kind === 'ClusterRole' && actor.isClusterWide && actor.holder.groups.length === 0)
      actor.can(
        'escalate',
        [has(escalate, 'system:basic-user'), has(change, 'system:basic-user')],
        () => atlas.control,
      );
  }
}
