import { chunks } from '../util/collections.js';
import {
  boxesOf,
  boxIn,
  contains,
  overlap,
  resourceSpace,
  ruleOf,
  spaces,
  urlSpace,
  weightOf,
  weightOfMeeting,
  type Box,
  type Space,
} from './axes.js';
import { BoxIndex } from './box-index.js';
import { newBudget, type Spend } from './budget.js';
import { uncovered } from './canonical.js';
import { MAX_LIST_LENGTH, type AccessRequest, type PolicyRule, type Rules } from './rule.js';

function pointOf(request: AccessRequest): [Space, string[]] {
  if (!('path' in request))
    return [resourceSpace, [request.apiGroup, request.resource, request.name ?? '', request.verb]];
  // A star in a request is an ordinary character; the suffix keeps it from reading as a wildcard.
  return [urlSpace, [request.path.endsWith('*') ? `${request.path}\ud800` : request.path, request.verb]];
}

/** Whether the RBAC authorizer would let a holder of `rules` make the request. It spends no steps. */
export function allows(rules: Rules, request: AccessRequest): boolean {
  const [space, point] = pointOf(request);
  return rules.some((rule) => {
    const box = space.boxOf(rule);
    return space.axes.every((axis, at) => box[at]!.some((value) => axis.includes(value, point[at]!)));
  });
}

/** A budget that has paid for copying the lists, so that input beyond it is refused before it fills the memory. */
function budgetFor(...lists: Rules[]): Spend {
  const spend = newBudget();
  spend(20);
  for (const rules of lists)
    for (const { apiGroups = [], resources = [], resourceNames = [] } of rules)
      spend(2 + ((apiGroups.length + resources.length + resourceNames.length) >> 1));
  return spend;
}

/** Merging can make a list longer than a custom resource takes, so such a box becomes several rules. */
function rulesOf(space: Space, boxes: Box[]): PolicyRule[] {
  const split = (box: Box): Box[] => {
    const long = box.findIndex(({ length }) => length > MAX_LIST_LENGTH);
    if (long < 0) return [box];
    return chunks(box[long]!, MAX_LIST_LENGTH).flatMap((values) => split(box.with(long, values)));
  };
  return boxes.flatMap(split).map((box) => ruleOf(space, box));
}

/** The lists that `missing` has given, by their first rule. */
const results = new WeakMap<PolicyRule, Rules>();

/** The permissions of `wanted` that `held` does not cover, in canonical form. A partly held wildcard stays whole. */
export function missing(wanted: Rules, held: Rules): PolicyRule[] {
  if (wanted.length === 0) return [];
  const spend = budgetFor(wanted, held);
  const rules = spaces.flatMap((space) =>
    rulesOf(space, uncovered(space, boxesOf(space, wanted), boxesOf(space, held), spend)),
  );
  if (rules[0]) results.set(rules[0], [...rules]);
  return rules;
}

/** Whether `held` allows every request that `wanted` does. */
export function covers(held: Rules, wanted: Rules): boolean {
  if (held.length === 0) return !wanted.some((rule) => spaces.some((space) => boxIn(space, rule)));
  return missing(wanted, held).length === 0;
}

/** The canonical form: two rule lists allow the same requests exactly when theirs are equal. */
export function minimize(rules: Rules): PolicyRule[] {
  return missing(rules, []);
}

/** `minimize` for rules that nobody changes. Those that are the result of an earlier step are not searched again. */
export function canonical(rules: Rules): PolicyRule[] {
  const known = rules[0] && results.get(rules[0]);
  if (known?.length !== rules.length || known.some((rule, at) => rule !== rules[at])) return minimize(rules);
  newBudget()(rules.length);
  return [...rules];
}

/** The rules that allow exactly the requests that both `a` and `b` allow, in canonical form. */
export function intersect(a: Rules, b: Rules): PolicyRule[] {
  const spend = budgetFor(a, b);
  const [fewer, more] = a.length < b.length ? [a, b] : [b, a];
  return spaces.flatMap((space) => {
    const index = new BoxIndex(space, boxesOf(space, fewer), spend);
    if (index.boxes.length === 0) return [];
    const shared: Box[] = [];
    for (const box of boxesOf(space, more))
      for (const position of index.meeting(box, spend)) {
        const other = index.boxes[position]!;
        const both = overlap(space, box, other)!;
        spend(8 + weightOfMeeting(space, box, other) + weightOf(space, both));
        shared.push(both);
      }
    return rulesOf(space, uncovered(space, shared, [], spend));
  });
}

/** Whether one rule by itself covers all of `wanted`. Unlike `covers`, it takes no search and spends no steps. */
export function coversAlone(rule: PolicyRule, wanted: Rules): boolean {
  return spaces.every((space) => {
    const held = boxIn(space, rule);
    return wanted.every((other) => {
      const box = boxIn(space, other);
      return !box || (held && contains(space, held, box));
    });
  });
}

/** Answers many questions about one list of rules, each in about the time that its answer takes to write. */
export class RuleIndex {
  readonly #rules: Rules;
  readonly #groups: ReadonlySet<string>;
  readonly #bySpace: { space: Space; index: BoxIndex; positions: number[] }[];

  constructor(rules: Rules) {
    const spend = budgetFor(rules);
    this.#rules = rules;
    this.#groups = new Set(rules.flatMap(({ apiGroups = [] }) => apiGroups));
    this.#bySpace = spaces.flatMap((space) => {
      const boxes = rules.map((rule) => boxIn(space, rule));
      const positions = [...boxes.keys()].filter((position) => boxes[position]);
      const present = positions.map((position) => boxes[position]!);
      return present.length > 0 ? [{ space, index: new BoxIndex(space, present, spend), positions }] : [];
    });
  }

  /** Whether `rule` allows any request that the rules do. */
  touches(rule: PolicyRule, spend = newBudget()): boolean {
    return this.#mayTouch(rule) && !this.#meeting(rule, spend).next().done;
  }

  /** The rules, as written and in their order, that allow some request that `others` do. */
  overlapping(others: Rules): PolicyRule[] {
    return this.positionsOverlapping(others).map((position) => this.#rules[position]!);
  }

  positionsOverlapping(others: Rules): number[] {
    const spend = newBudget();
    const found = new Set<number>();
    for (const rule of others.filter((other) => this.#mayTouch(other)))
      for (const position of this.#meeting(rule, spend)) found.add(position);
    return [...found].sort((a, b) => a - b);
  }

  /** The rules, as written and in their order, that allow the request. */
  allowing(request: AccessRequest): PolicyRule[] {
    const [space, point] = pointOf(request);
    const rule = ruleOf(
      space,
      point.map((value) => [value]),
    );
    return this.overlapping([rule]).filter((candidate) => allows([candidate], request));
  }

  /** Most rules are about other API groups, which is far quicker to see than an overlap. */
  #mayTouch({ apiGroups = [], nonResourceURLs }: PolicyRule): boolean {
    if (nonResourceURLs?.length || this.#groups.has('*')) return true;
    return apiGroups.some((group) => group === '*' || this.#groups.has(group));
  }

  *#meeting(rule: PolicyRule, spend: Spend): Generator<number> {
    for (const { space, index, positions } of this.#bySpace) {
      const box = boxIn(space, rule);
      if (box) for (const position of index.meeting(box, spend)) yield positions[position]!;
    }
  }
}

/** A test for whether a rule allows any request that `rules` do. */
export function touches(rules: Rules): (rule: PolicyRule) => boolean {
  const index = new RuleIndex(rules);
  return (rule) => index.touches(rule);
}

/** Whether some request is allowed by both `a` and `b`. */
export function overlaps(a: Rules, b: Rules): boolean {
  const [fewer, more] = a.length < b.length ? [a, b] : [b, a];
  const [index, spend] = [new RuleIndex(fewer), newBudget()];
  spend(more.length);
  return more.some((rule) => index.touches(rule, spend));
}

/** The rules of `a`, as written, that allow some request that `b` does. */
export function overlapping(a: Rules, b: Rules): PolicyRule[] {
  const [index, spend] = [new RuleIndex(b), newBudget()];
  spend(a.length);
  return a.filter((rule) => index.touches(rule, spend));
}
