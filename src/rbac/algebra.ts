import { boxesOf, overlap, reaches, resourceSpace, ruleOf, spaces, urlSpace, type Box, type Space } from './axes.js';
import { newBudget } from './budget.js';
import { contains, uncovered } from './canonical.js';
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

/** Whether one rule by itself covers all of `wanted`. It takes no search, unlike `covers`. */
export function coversAlone(rule: PolicyRule, wanted: Rules): boolean {
  return spaces.every((space) => {
    const [held] = boxesOf(space, [rule]);
    return boxesOf(space, wanted).every((box) => held && contains(space, held, box));
  });
}

/** A test for whether a rule allows any request that `rules` do. */
export function touches(rules: Rules): (rule: PolicyRule) => boolean {
  const groups = new Set(rules.flatMap(({ apiGroups = [] }) => apiGroups));
  const [resourceBoxes, urlBoxes] = [boxesOf(resourceSpace, rules), boxesOf(urlSpace, rules)];
  const meets = (space: Space, boxes: Box[], rule: PolicyRule): boolean => {
    const [box] = boxesOf(space, [rule]);
    return (
      box !== undefined &&
      boxes.some((other) =>
        space.axes.every(
          (axis, at) =>
            box[at]!.some((value) => reaches(axis, other[at]!, value)) ||
            other[at]!.some((value) => reaches(axis, box[at]!, value)),
        ),
      )
    );
  };
  // Most rules are about other API groups, which is far quicker to see than an overlap.
  const sharesGroup = ({ apiGroups }: PolicyRule): boolean =>
    groups.has('*') || (apiGroups?.some((group) => group === '*' || groups.has(group)) ?? false);
  return (rule) =>
    (sharesGroup(rule) && meets(resourceSpace, resourceBoxes, rule)) ||
    (urlBoxes.length > 0 && meets(urlSpace, urlBoxes, rule));
}

/** Whether some request is allowed by both `a` and `b`. */
export const overlaps = (a: Rules, b: Rules): boolean => a.some(touches(b));

/** The rules of `a`, as written, that allow some request that `b` does. */
export const overlapping = (a: Rules, b: Rules): PolicyRule[] => a.filter(touches(b));
