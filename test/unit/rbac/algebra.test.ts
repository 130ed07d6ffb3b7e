import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  allows,
  canonical,
  covers,
  intersect,
  minimize,
  missing,
  overlaps,
  RuleIndex,
} from '../../../src/rbac/algebra.js';
import { ResourceCatalog } from '../../../src/rbac/resources.js';
import { atoms } from '../../../src/rbac/rule.js';
import { without } from '../../../src/rbac/without.js';
import { REQUESTS, rules } from '../../support/generators.js';

const expectAlways = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 250 });
const allowed = (list) => REQUESTS.filter((request) => allows(list, request));
const core = (resources, verbs, more = {}) => ({ apiGroups: [''], resources, verbs, ...more });

test('minimize keeps the meaning, and gives one form however the rules are written', () => {
  expectAlways(rules, rules, (a, b) => {
    expect(allowed(minimize(a))).toEqual(allowed(a));
    expect(minimize([...intersect(a, b), ...[...atoms(a)].reverse()])).toEqual(minimize(a));
  });
});

test('intersect allows exactly what both allow', () => {
  expectAlways(rules, rules, (a, b) => {
    const both = allowed(a).filter((request) => allows(b, request));
    expect(allowed(intersect(a, b))).toEqual(both);
    expect(overlaps(a, b)).toBe(both.length > 0);
  });
});

test('missing is all that is wanted and not held, and no covered permission', () => {
  expectAlways(rules, rules, (wanted, held) => {
    const lacking = missing(wanted, held);
    expect(allowed([...held, ...lacking])).toEqual(allowed([...held, ...wanted]));
    expect(covers(wanted, lacking)).toBe(true);
    expect([...atoms(lacking)].filter((atom) => covers(held, [atom]))).toEqual([]);
    expect(covers(held, wanted)).toBe(allowed(wanted).every((request) => allows(held, request)));
  });
});

test('canonical is minimize, for an earlier result and for one that was cut or added to', () => {
  expectAlways(rules, rules, (a, b) => {
    const earlier = missing(a, b);
    for (const list of [earlier, earlier.slice(0, -1), [...earlier, ...b], earlier.toSpliced(1, 1, ...b.slice(0, 1))])
      expect(canonical(list)).toEqual(minimize(list));
  });
});

test('rules with disjoint names intersect to nothing', () => {
  const named = (name) => [core(['secrets'], ['get'], { resourceNames: [name] })];
  expect(intersect(named('a'), named('b'))).toEqual([]);
});

test('a rule of a trillion permissions costs no more than its text', () => {
  const many = (stem) => Array.from({ length: 1000 }, (_, index) => `${stem}${index}`);
  const huge = { apiGroups: many('g'), resources: many('r'), resourceNames: many('n'), verbs: many('v') };
  expect(missing([huge], [{ ...huge, verbs: huge.verbs.slice(1) }])).toMatchObject([{ verbs: ['v0'] }]);
});

test('rules whose exact comparison would be enormous are refused', () => {
  const half = (bit) =>
    Array.from({ length: 1024 }, (_, n) => n)
      .filter((n) => n & (1 << bit))
      .map(String);
  const tangled = Array.from({ length: 1000 }, (_, n) => ({
    apiGroups: half(n % 10),
    resources: half(Math.floor(n / 10) % 10),
    resourceNames: half(Math.floor(n / 100)),
    verbs: [`v${n}`],
  }));
  expect(() => minimize(tangled)).toThrow(/too many ways/);
});

test('an index finds the same rules as trying each', () => {
  const many = fc.array(rules, { minLength: 6, maxLength: 10 }).map((lists) => lists.flat());
  expectAlways(many, rules, fc.constantFrom(...REQUESTS), (list, others, request) => {
    const index = new RuleIndex(list);
    expect(index.overlapping(others)).toEqual(list.filter((rule) => others.some((other) => overlaps([rule], [other]))));
    expect(index.allowing(request)).toEqual(list.filter((rule) => allows([rule], request)));
  });
});

test.each([
  ['resources', (n) => ({ apiGroups: [`g${n % 100}`], resources: [`r${n}`] })],
  ['resources of any group', (n) => ({ apiGroups: [n % 2 ? '*' : `g${n}`], resources: [`r${n}`] })],
  ['names', (n) => ({ apiGroups: [''], resources: ['secrets'], resourceNames: [`n${n}`] })],
  ['URLs', (n) => ({ nonResourceURLs: [`/${n}/*`] })],
])('5,000 plain rules on %s compare within the step limit', (_, target) => {
  const withVerbs = (...verbs) =>
    Array.from({ length: 5000 }, (_, n) => ({ ...target(n), verbs: [...verbs, `v${n % 251}`] }));
  const [a, b] = [withVerbs('get', 'list'), withVerbs('get', 'watch')];
  expect(intersect(a, b)).toEqual(minimize(withVerbs('get')));
  expect(without(a, b, new ResourceCatalog([])).rules).toEqual(
    minimize(a.map((rule) => ({ ...rule, verbs: ['list'] }))),
  );
});

test('an enormous URL is refused before its prefixes are listed', () => {
  const rule = { nonResourceURLs: [`/${'x'.repeat(1e6)}`], verbs: ['get'] };
  expect(() => minimize([rule])).toThrow(/limit/);
  expect(allows([{ nonResourceURLs: ['/x*'], verbs: ['get'] }], { path: rule.nonResourceURLs[0], verb: 'get' })).toBe(
    true,
  );
});

describe('without', () => {
  const known = [
    ['', 'pods'],
    ['', 'pods/log'],
    ['', 'secrets'],
    ['apps', 'deployments'],
    ['apps', 'deployments/scale'],
  ];
  const catalog = new ResourceCatalog(known.map(([group, resource]) => ({ group, resource, namespaced: true })));
  const isKnown = ({ apiGroup, resource, verb, path }) =>
    verb !== 'other' && (path !== undefined || known.some(([g, r]) => g === apiGroup && r === resource));

  test('never allows what was removed, and loses only unknown things, saying so', () => {
    expectAlways(rules, rules, (a, b) => {
      let result;
      try {
        result = without(a, b, catalog);
      } catch (error) {
        expect(error.message).toMatch(/RBAC cannot allow/);
        return;
      }
      const exact = allowed(a).filter((request) => !allows(b, request));
      expect(covers(a, result.rules)).toBe(true);
      expect(overlaps(result.rules, b)).toBe(false);
      const lost = exact.filter((request) => !allows(result.rules, request));
      expect(result.expanded.length > 0 ? lost.filter(isKnown) : lost).toEqual([]);
    });
  });

  test('spells out a wildcard only where it must', () => {
    const everything = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
    expect(without([everything], [core(['secrets'], ['*'])], catalog)).toEqual({
      rules: [core(['pods', 'pods/log'], ['*']), { apiGroups: ['apps'], resources: ['*'], verbs: ['*'] }],
      expanded: [everything],
    });
  });

  test('refuses every name but one, unless another cut takes them all', () => {
    const one = core(['secrets'], ['*'], { resourceNames: ['a'] });
    expect(() => without([core(['secrets'], ['get'])], [one], catalog)).toThrow('every name of secrets except a');
    expect(without([core(['secrets'], ['get'])], [one, core(['secrets'], ['get'])], catalog).rules).toEqual([]);
  });
});

test('a merged list is never longer than a custom resource takes', () => {
  const named = (stem) => Array.from({ length: 900 }, (_, n) => `${stem}${n}`);
  const written = ['a', 'b', 'c'].map((stem) => core(['configmaps'], ['get'], { resourceNames: named(stem) }));
  for (const result of [minimize(written), intersect(written, [core(['*'], ['*'])])]) {
    expect(result.map(({ resourceNames }) => resourceNames.length)).toEqual([1000, 1000, 700]);
    expect([covers(result, written), covers(written, result)]).toEqual([true, true]);
  }
});
