// What one subject holds in one scope, as the kinds of step ask about it.
import type { StepKind } from '../../model/path.js';
import type { Spend } from '../../rbac/budget.js';
import type { Graph, Held, Need, Position } from './graph.js';
import type { Power, Powers } from './powers.js';
import type { Holding } from './world.js';

export interface Empowered {
  holding: Holding;
  powers: Powers;
}

/** A subject, or a role that a step takes. */
export interface Holder {
  position: Position;
  /** All its own, with or without powers. */
  holdings: Holding[];
  /** Those with powers, by namespace. Null is the cluster. */
  byScope: Map<string | null, Empowered[]>;
  groups: Holder[];
  /** Some of its cluster-wide holdings stand for a RoleBinding in whichever namespace it likes. */
  isNamespacedOnly?: boolean;
  /** Where a step with these needs starts, if not at `position`. With no answer, the step is left out. */
  startOf?: (needs: readonly Need[]) => Position | undefined;
}

/** A role that a holder can bind to itself, and what that takes. */
export interface Taking {
  role: Holder;
  needs: Need[];
}

const NOTHING: Need = [];

export const isMet = (need: Need): boolean => need.length > 0;

export class Actor {
  readonly holder: Holder;
  /** Where it acts. Null is the cluster, and so every namespace. */
  readonly namespace: string | null;
  readonly bindable: Taking[] = [];
  readonly #graph: Graph;
  readonly #spend: Spend;
  readonly #empowered: readonly Empowered[];

  constructor(
    { graph, spend }: { graph: Graph; spend: Spend },
    holder: Holder,
    namespace: string | null,
    empowered: readonly Empowered[],
  ) {
    this.#graph = graph;
    this.#spend = spend;
    this.holder = holder;
    this.namespace = namespace;
    this.#empowered = empowered;
  }

  /** Whether it can act on objects that are in no namespace. */
  get isClusterWide(): boolean {
    return this.namespace === null && !this.holder.isNamespacedOnly;
  }

  /** The power on any name, or on one of `names`. */
  has(power: Power, ...names: string[]): Need {
    let found = NOTHING;
    for (const { holding, powers } of this.#empowered) {
      const abilities = powers.get(power);
      if (!abilities) continue;
      this.#spend(1);
      for (const name of [undefined, ...names]) {
        const ability = abilities.get(name);
        if (ability) found = found.concat({ holding, ability });
      }
    }
    return found;
  }

  /** The power on whatever names. */
  hasSome(power: Power): Need {
    let found: Held[] | undefined;
    for (const { holding, powers } of this.#empowered) {
      const abilities = powers.get(power);
      if (!abilities) continue;
      this.#spend(abilities.size);
      for (const ability of abilities.values()) (found ??= []).push({ holding, ability });
    }
    return found ?? NOTHING;
  }

  /** What of a need holds for objects in no namespace, on which a RoleBinding has no effect. */
  inCluster(need: Need): Need {
    return need.filter(({ holding }) => holding.namespace === null && !holding.isNamespacedOnly);
  }

  /** The names to which some rule limits the power. */
  namesOf(power: Power): string[] {
    const named = this.hasSome(power).flatMap(({ ability }) => ability.name ?? []);
    this.#spend(4 * named.length * this.#empowered.length);
    return named.length > 1 ? [...new Set(named)] : named;
  }

  /** Records a step, if all its needs are met and it leads anywhere. `target` is asked only then. */
  can(step: StepKind | undefined, needs: Need[], target: () => Position | undefined, namespace?: string): void {
    const to = needs.every(isMet) && target();
    const { position, startOf } = this.holder;
    if (!to || to === position) return;
    const from = startOf ? startOf(needs) : position;
    if (from) this.#graph.add({ from, to, step, needs, namespace });
  }
}
