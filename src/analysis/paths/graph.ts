// Positions that an attacker can be in, the moves between them, and the one search, which runs backwards from its goals.
import { STEP_KINDS, type Place, type StepKind } from '../../model/path.js';
import type { Ability } from './powers.js';
import type { Holding } from './world.js';

export interface Held {
  holding: Holding;
  ability: Ability;
}

/** The ways in which one permission is held. Any of them will do, and with none it is lacking. */
export type Need = readonly Held[];

/**
 * A position without a place is a hub, such as "any account of this namespace". Hubs keep the number of moves in step
 * with the number of bindings: whoever can reach many positions has one move, to their hub.
 */
export interface Position {
  id: number;
  place?: Place;
  movesInto: Move[];
}

export interface Move {
  from: Position;
  to: Position;
  /** Absent for a move that costs nothing, such as from a hub to a member, or from an account to its group. */
  step?: StepKind;
  /** All of them must be met. */
  needs: readonly Need[];
  /** Where it runs a pod that reaches the node. */
  namespace?: string;
  /** It is shown only where no other move is as short. */
  isLastResort?: boolean;
}

/** For each position by its id, how many steps the nearest goal is away (-1 if none), and the move towards it. */
export interface Routes {
  distance: Int32Array;
  next: (Move | undefined)[];
}

const RANKS = new Map(STEP_KINDS.map((kind, rank) => [kind, rank]));
const rankOf = ({ step, isLastResort }: Move): number => (isLastResort ? RANKS.size : RANKS.get(step!)!);

export class Graph {
  #size = 0;
  moves = 0;

  position(place?: Place): Position {
    return { id: this.#size++, place, movesInto: [] };
  }

  add(move: Move): void {
    this.moves++;
    move.to.movesInto.push(move);
  }

  /** The shortest routes to any of `goals`, over the moves that `isOpen` accepts. It looks at each move at most twice. */
  search(goals: readonly Position[], isOpen: (move: Move) => boolean = () => true): Routes {
    const distance = new Int32Array(this.#size).fill(-1);
    // Not filled, since a scan searches many times.
    const next: Routes['next'] = [];
    next.length = this.#size;
    for (const { id } of goals) distance[id] = 0;
    for (let level = [...goals], steps = 0; level.length > 0; steps++) {
      // The level grows while it is walked, by all that reaches it for nothing.
      for (const { movesInto } of level)
        for (const move of movesInto)
          if (!move.step && distance[move.from.id] === -1 && isOpen(move)) {
            distance[move.from.id] = steps;
            next[move.from.id] = move;
            level.push(move.from);
          }
      const further: Position[] = [];
      for (const { movesInto } of level)
        for (const move of movesInto) {
          const { id } = move.from;
          const isNew = distance[id] === -1;
          if (!move.step || !(isNew || distance[id] === steps + 1)) continue;
          if (!(isNew || rankOf(move) < rankOf(next[id]!)) || !isOpen(move)) continue;
          if (isNew) further.push(move.from);
          distance[id] = steps + 1;
          next[id] = move;
        }
      level = further;
    }
    return { distance, next };
  }
}

export function* movesFrom(start: Position, { next }: Routes): Generator<Move> {
  for (let move = next[start.id]; move; move = next[move.to.id]) yield move;
}
