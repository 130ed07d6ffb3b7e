// Finds every move in a world, and reads paths off the routes that a search leaves.
import type { Grounds, Path, Permission, Step } from '../../model/path.js';
import { sourcesOf } from '../../rbac/grant.js';
import { on, type ResourceRequest } from '../../rbac/rule.js';
import { serviceAccount, type Subject } from '../../rbac/subject.js';
import { append } from '../../util/collections.js';
import { Actor, type Empowered, type Holder, type Taking } from './actor.js';
import { Atlas, subjectOf } from './atlas.js';
import { combineRoles } from './combined.js';
import { useDeputies } from './deputy-steps.js';
import { movesFrom, type Held, type Position, type Routes } from './graph.js';
import { impersonate, issueCertificates, takeTokens } from './identity-steps.js';
import { enterPods, runPods } from './pod-steps.js';
import { bindRoles, escalateRoles } from './rbac-steps.js';
import type { Holding, World } from './world.js';

const KINDS_OF_MOVE = [
  bindRoles,
  escalateRoles,
  impersonate,
  takeTokens,
  issueCertificates,
  runPods,
  enterPods,
  useDeputies,
];

const isFullControl = ({ holding, powers }: Empowered): boolean =>
  holding.namespace === null && !holding.isNamespacedOnly && (powers.get('everything')?.has(undefined) ?? false);

function findMoves(atlas: Atlas, holder: Holder, namespace: string | null): Taking[] {
  const scopes = namespace === null ? [null] : [namespace, null];
  const held = [holder, ...holder.groups].flatMap(({ byScope }) => scopes.flatMap((it) => byScope.get(it) ?? []));
  atlas.spend(held.length);
  const admin = new Actor(atlas, holder, namespace, held);
  if (admin.isClusterWide) admin.can(undefined, [admin.has('everything')], () => atlas.control);
  // Full control needs no step, and is cut whole or not at all.
  const rest = held.filter((it) => !isFullControl(it));
  const actor = new Actor(atlas, holder, namespace, rest);
  if (rest.length > 0) for (const kind of KINDS_OF_MOVE) kind(actor, atlas);
  return actor.bindable;
}

/** What a group can do alone, its members reach through it. Its scopes matter to them only for steps in two parts. */
function scopesOf({ byScope, groups }: Holder): Set<string | null> {
  const shared = byScope.has(null) ? groups.flatMap((group) => [...group.byScope.keys()]) : [];
  return new Set([...byScope.keys(), ...shared]);
}

export interface Exploration {
  atlas: Atlas;
  /** Where each subject starts: as itself, and inside each of its workloads that reaches a node. */
  starts: Map<Holder, Position[]>;
}

export function explore(world: World): Exploration {
  const atlas = new Atlas(world);
  for (const holder of atlas.holders) {
    const bindable = [...scopesOf(holder)].flatMap((namespace) => findMoves(atlas, holder, namespace));
    if (bindable.length > 0 && holder.position.place!.type === 'subject')
      combineRoles(atlas, holder, bindable, (combined, namespace) => findMoves(atlas, combined, namespace));
  }
  for (const { account, mappedTo } of world.iamRoles ?? []) {
    const [from, to] = [atlas.subject(account), atlas.subject(mappedTo)];
    if (from && to) atlas.graph.add({ from, to, step: 'iam-role', needs: [] });
  }
  const starts = new Map([...atlas.subjects.values()].map((holder) => [holder, [holder.position]]));
  for (const workload of world.workloads) {
    const { account, namespace, nodeAccess, runs } = workload;
    if (account && runs && nodeAccess.length > 0)
      append(starts, atlas.holderOf(serviceAccount(namespace, account))!, atlas.inside(workload)!);
  }
  return { atlas, starts };
}

/** The one of `starts` from which a goal is nearest, if there is a route at all. */
export function bestStart(starts: readonly Position[], { distance }: Routes): Position | undefined {
  let best: Position | undefined;
  for (const start of starts)
    if (distance[start.id]! >= 0 && (!best || distance[start.id]! < distance[best.id]!)) best = start;
  return best;
}

function groundsOf(holding: Holding, { apiGroup, resource, verb }: ResourceRequest): Grounds {
  const { subject, stored, roleRef } = holding;
  if (!holding.sources) {
    const binding = stored?.binding ? `${stored.binding.kind} ${stored.binding.metadata.name}` : holding.binding;
    return { subject, binding, role: roleRef && `${roleRef.kind} ${roleRef.name}` };
  }
  const origin = sourcesOf(holding, [on(apiGroup, [resource], [verb])])[0]?.origin;
  return { subject, binding: origin?.via, role: origin?.role, at: origin && { file: origin.file, line: origin.line } };
}

function permissionOf({ holding, ability: { requests, name } }: Held): Permission {
  const { verb, apiGroup, resource } = requests[0]!;
  return { verb, apiGroup, resource, name, namespace: holding.namespace, ...groundsOf(holding, requests[0]!) };
}

export function pathFrom(subject: Subject, start: Position, routes: Routes): Path {
  const path: Path = { subject, steps: [] };
  for (const { from, to, step: kind, needs, namespace } of movesFrom(start, routes)) {
    if (kind) {
      const via = from.place?.type === 'object' ? from.place.object : undefined;
      const permissions = needs.map((need) => permissionOf(need[0]!));
      path.steps.push({ kind, permissions, via, namespace, to: { type: 'control' } });
    } else if (needs[0]) path.control = groundsOf(needs[0][0]!.holding, needs[0][0]!.ability.requests[0]!);
    const step: Step | undefined = path.steps.at(-1);
    // A step ends at the first subject that it reaches, and not at that subject's groups.
    if (!step || !to.place || step.to.type === 'subject' || to.place.type === 'control') continue;
    if (to.place.type === 'object') step.via = to.place.object;
    step.to = to.place;
  }
  return path;
}

/** The shortest path of each subject that has one, the shortest first. */
export function pathsOn({ starts }: Exploration, routes: Routes): Path[] {
  const paths: Path[] = [];
  for (const [holder, positions] of starts) {
    const start = bestStart(positions, routes);
    if (start) paths.push(pathFrom(subjectOf(holder), start, routes));
  }
  return paths.sort((a, b) => a.steps.length - b.steps.length);
}

export function pathsToControl(world: World): Path[] {
  const exploration = explore(world);
  return pathsOn(exploration, exploration.atlas.graph.search([exploration.atlas.control]));
}
