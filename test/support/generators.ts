import fc from 'fast-check';

// Few values, chosen so that wildcards, look-alikes and plain values keep meeting.
const GROUPS = ['', 'apps', 'example.com'];
const RESOURCES = ['pods', 'pods/log', 'pods/scale', 'secrets', 'deployments', 'deployments/scale'];
const VERBS = ['get', 'list', 'create', 'delete'];
const PATHS = ['/a', '/a/', '/a/b', '/abc', '/b', '/a*b'];

const some = (values) => fc.uniqueArray(fc.constantFrom(...values), { minLength: 1, maxLength: 3 });

export const resourceRule = fc.record(
  {
    apiGroups: some([...GROUPS, '*']),
    resources: some([...RESOURCES, '*', '*/scale', 'pods/*', '*/*']),
    resourceNames: fc.oneof(fc.constant([]), some(['a', 'b', '', '*'])),
    verbs: some([...VERBS, '*']),
  },
  { requiredKeys: ['apiGroups', 'resources', 'verbs'], noNullPrototype: true },
);

const urlRule = fc.record(
  { nonResourceURLs: some([...PATHS, '*', '/a*', '/a**', '/a/*', '/a*b*']), verbs: some(['get', 'post', '*']) },
  { noNullPrototype: true },
);

export const rules = fc.array(fc.oneof({ arbitrary: resourceRule, weight: 4 }, { arbitrary: urlRule, weight: 1 }), {
  maxLength: 5,
});

/** One request of every kind that the generated rules can tell apart. */
export const REQUESTS = [
  ...[...GROUPS, 'other'].flatMap((apiGroup) =>
    [...RESOURCES, 'other', 'other/scale', 'pods/*', 'other/*'].flatMap((resource) =>
      ['a', 'b', '', '*', 'other'].flatMap((name) =>
        [...VERBS, 'other'].map((verb) => ({ apiGroup, resource, name, verb })),
      ),
    ),
  ),
  ...[...PATHS, '/a/other', '/another', '/a*bc', '/a*', '/other'].flatMap((path) =>
    ['get', 'post', 'other'].map((verb) => ({ path, verb })),
  ),
];
