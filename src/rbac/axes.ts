import type { PolicyRule, Rules } from './rule.js';

/**
 * One dimension of a rule. Its values form a tree under "matches more than", so two values are nested or disjoint.
 * No set of narrower values adds up to a wider one: there is always another name, verb or resource.
 */
export interface Axis {
  field: keyof PolicyRule;
  /** Every value that matches strictly more than this one. */
  wider(value: string): readonly string[];
}

/** Stands for an empty `resourceNames`; `*` is an ordinary name. No object name holds a slash or a lone surrogate. */
export const ANY_NAME = '/\ud800';

const LONG_LIST = 64;
const NONE: readonly string[] = [];
const STAR: readonly string[] = ['*'];
const underStar = (value: string): readonly string[] => (value === '*' ? NONE : STAR);

const groupAxis: Axis = { field: 'apiGroups', wider: underStar };
const verbAxis: Axis = { field: 'verbs', wider: underStar };
const nameAxis: Axis = { field: 'resourceNames', wider: (name) => (name === ANY_NAME ? NONE : [ANY_NAME]) };

export const resourceAxis: Axis = {
  field: 'resources',
  wider(resource) {
    const slash = resource.indexOf('/');
    const isSubresource = slash >= 0 && slash < resource.length - 1 && !resource.startsWith('*/');
    return isSubresource ? [`*${resource.slice(slash)}`, '*'] : underStar(resource);
  },
};

const urlAxis: Axis = {
  field: 'nonResourceURLs',
  wider(url) {
    const longestPrefix = url.endsWith('*') ? url.length - 2 : url.length;
    return Array.from({ length: longestPrefix + 1 }, (_, length) => `${url.slice(0, length)}*`);
  },
};

/** The authorizer strips every trailing star, so one says the same as many. */
function normalizeUrl(url: string): string {
  let end = url.length;
  while (url[end - 1] === '*') end--;
  return url.slice(0, end + 1);
}

/** A rule as one list of values an axis: it allows their cross product. */
export type Box = readonly (readonly string[])[];

/** Resource rules and URL rules never meet, so each operation runs once in each space. Verbs come last. */
export interface Space {
  axes: readonly Axis[];
  boxOf(rule: PolicyRule): Box;
}

export const resourceSpace: Space = {
  axes: [groupAxis, resourceAxis, nameAxis, verbAxis],
  boxOf: (rule) => [
    rule.apiGroups ?? NONE,
    rule.resources ?? NONE,
    rule.resourceNames?.length ? rule.resourceNames : [ANY_NAME],
    rule.verbs ?? NONE,
  ],
};

export const urlSpace: Space = {
  axes: [urlAxis, verbAxis],
  boxOf: (rule) => [rule.nonResourceURLs?.map(normalizeUrl) ?? NONE, rule.verbs ?? NONE],
};

export const spaces: readonly Space[] = [resourceSpace, urlSpace];

export function boxesOf(space: Space, rules: Rules): Box[] {
  const boxes = rules.map((rule) => space.boxOf(rule)).filter((box) => box.every((values) => values.length > 0));
  // Long lists are indexed by identity, so they must not be the caller's, who may change them.
  return boxes.map((box) => box.map((values) => (values.length < LONG_LIST ? values : [...values])));
}

export function ruleOf(space: Space, box: Box): PolicyRule {
  const fields = space.axes.map((axis, index) => [axis.field, [...box[index]!]] as const);
  const stated = fields.filter(([field, values]) => field !== 'resourceNames' || !values.includes(ANY_NAME));
  return Object.fromEntries(stated) as unknown as PolicyRule;
}

const setsOfLongLists = new WeakMap<readonly string[], ReadonlySet<string>>();

function has(values: readonly string[], value: string): boolean {
  if (values.length < LONG_LIST) return values.includes(value);
  const known = setsOfLongLists.get(values) ?? new Set(values);
  setsOfLongLists.set(values, known);
  return known.has(value);
}

/** Whether one of `values` matches all that `value` does. */
export function reaches(axis: Axis, values: readonly string[], value: string): boolean {
  return has(values, value) || axis.wider(value).some((wider) => has(values, wider));
}

/** The values that match exactly what both lists match. */
export function meet(axis: Axis, a: readonly string[], b: readonly string[]): string[] {
  const fromA = a.filter((value) => reaches(axis, b, value));
  return [...fromA, ...b.filter((value) => !has(a, value) && reaches(axis, a, value))];
}

/** The box that both boxes allow, if there is one. */
export function overlap(space: Space, a: Box, b: Box): Box | undefined {
  const shared: string[][] = [];
  for (const [index, axis] of space.axes.entries()) {
    const values = meet(axis, a[index]!, b[index]!);
    if (values.length === 0) return undefined;
    shared.push(values);
  }
  return shared;
}
