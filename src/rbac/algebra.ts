import { boxesOf, overlap, reaches, resourceSpace, ruleOf, spaces, urlSpace, type Box } from './axes.js';
import { newBudget } from './budget.js';
import { uncovered } from './canonical.js';
import type { AccessRequest, PolicyRule, Rules } from './rule.js';

/** Whether the RBAC authorizer would let a holder of `rules` make the request. */
export function allows(rules: Rules, request: AccessRequest): boolean {
  const [space, point] =
    'path' in request
      ? // A star in a request is an ordinary character; the suffix keeps it from reading as a wildcard.
        [urlSpace, [request.path.endsWith('*') ? `${request.path}\ud800` : request.path, request.verb]]
      : [resourceSpace, [request.apiGroup, request.resource, request.name ?? '', request.verb]];
  return boxesOf(space, rules).some((box) => space.axes.every((axis, at) => reaches(axis, box[at]!, point[at]!)));
}

/** The permissions of `wanted` that `held` does not cover, in canonical form. A partly held wildcard stays whole. */
export function missing(wanted: Rules, held: Rules): PolicyRule[] {
  const spend = newBudget();
  return spaces.flatMap((space) =>
    uncovered(space, boxesOf(space, wanted), boxesOf(space, held), spend).map((box) => ruleOf(space, box)),
  );
}

/** Whether `held` allows every request that `wanted` does. */
export function covers(held: Rules, wanted: Rules): boolean {
  return missing(wanted, held).length === 0;
}

/** The canonical form: two rule lists allow the same requests exactly when theirs are equal. */
export function minimize(rules: Rules): PolicyRule[] {
  return missing(rules, []);
}

/** The rules that allow exactly the requests that both `a` and `b` allow, in canonical form. */
export function intersect(a: Rules, b: Rules): PolicyRule[] {
  const spend = newBudget();
  return spaces.flatMap((space) => {
    const others = boxesOf(space, b);
    const shared: Box[] = [];
    for (const box of boxesOf(space, a)) {
      spend(others.length);
      for (const other of others) {
        const both = overlap(space, box, other);
        if (!both) continue;
        spend(8 + both.flat().length);
        shared.push(both);
      }
    }
    return uncovered(space, shared, [], spend).map((box) => ruleOf(space, box));
  });
}

/** Whether some request is allowed by both `a` and `b`. */
export function overlaps(a: Rules, b: Rules): boolean {
  return spaces.some((space) => {
    const others = boxesOf(space, b);
    return others.length > 0 && boxesOf(space, a).some((box) => others.some((other) => overlap(space, box, other)));
  });
}
