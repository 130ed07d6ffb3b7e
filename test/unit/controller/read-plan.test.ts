import { describe, expect, test } from 'vitest';
import { placementIn } from '../../../src/controller/olm/placement.js';
import { packageOfBundle, readInstallPlan } from '../../../src/controller/olm/read-plan.js';
import {
  account,
  clusterBinding,
  clusterRole,
  grantsAllow,
  request,
  role,
  rule,
  yaml,
} from '../../support/manifests.js';
import { bundleReference, generatedFor, operatorCsv, stepFor, unpacked } from '../../support/olm.js';

const CSV = operatorCsv('demo', '1.0.0');
const NAME = CSV.metadata.name;
const BUNDLE = { name: 'bundle', namespace: 'olm' };

const read = (plan, { names = [NAME], configMap } = {}) =>
  readInstallPlan({ get: async () => configMap }, { spec: { clusterServiceVersionNames: names }, status: { plan } });

/** A plan for the CSV and `shipped`, whose ConfigMap also holds `strays`. */
function readUnpacked(shipped, strays = {}) {
  const objects = [CSV, ...shipped];
  const files = { ...Object.fromEntries(objects.map((object, at) => [`${at}.yaml`, yaml(object)])), ...strays };
  const steps = [...objects, ...generatedFor(CSV, 'default')].map((object) =>
    stepFor(NAME, object, bundleReference(BUNDLE)),
  );
  return read(steps, { configMap: unpacked(BUNDLE, files) });
}

test("a step counts as the step's kind, whatever its manifest claims to be", async () => {
  const reader = clusterRole('r', [rule('get', 'secrets')]);
  const [bundle] = await read([
    stepFor(NAME, CSV),
    stepFor(NAME, reader, { ...reader, apiVersion: 'v1', kind: 'ConfigMap' }),
    stepFor(NAME, clusterBinding('r', [account()])),
  ]);
  const { grants } = packageOfBundle(bundle, { namespace: 'default' });
  expect(grantsAllow(grants, account(), request('get', 'secrets'))).toBe(true);
});

test('a plan is unreadable until each of its CSVs has steps', async () => {
  await expect(read([stepFor(NAME, CSV)])).resolves.toHaveLength(1);
  await expect(read([stepFor(NAME, CSV)], { names: [NAME, 'other.v1'] })).rejects.toThrow('no steps for other.v1');
});

test('the install mode comes from exactly one OperatorGroup', () => {
  const own = { spec: { targetNamespaces: ['n'] } };
  expect(placementIn('n', [own]).installMode).toBe('OwnNamespace');
  expect(placementIn('n', [{ spec: { selector: { matchLabels: { a: 'b' } } } }]).installMode).toBe('AllNamespaces');
  for (const groups of [[], [own, {}]]) expect(() => placementIn('n', groups)).toThrow('exactly one');
});

test('a shipped role may not take the name of a generated one, which OLM would then bind', async () => {
  const [, generated] = generatedFor(CSV, 'default');
  await expect(readUnpacked([role(generated.metadata.name, [rule('*', '*', '*')])])).rejects.toThrow(
    'OLM generates a Role',
  );
  await expect(readUnpacked([role(NAME, [rule('*', '*', '*')])])).rejects.toThrow('for the OperatorCondition');
  await expect(readUnpacked([clusterRole('own', []), clusterBinding('own')])).resolves.toHaveLength(1);
});

describe('a file that does not parse', () => {
  const shipped = [clusterRole('extra', [])];

  test.for([
    ['prose', 'Build it with: make: bundle \\\n  push\n'],
    ['a list', '- kind: ClusterRole\n'],
    ['a template', 'version: {{ .Version }}\n'],
    ['an image', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x21, 0x21])],
  ])('is passed over if no step can mean it: %s', async ([, stray]) => {
    expect((await readUnpacked(shipped, { stray }))[0].manifests).toHaveLength(2);
  });

  test.for([
    ['plainly', 'kind: ClusterRole\nmetadata: {name: extra}'],
    ['with escapes', 'kind: "\\x43lusterRole"\nmetadata: {name: extra}'],
    ['across lines', 'kind: "Cluster\\\n  Role"\nmetadata: {name: extra}'],
    ['in base64', 'kind: ClusterRole\nmetadata: {name: !!binary ZXh0cmE=}'],
  ])("makes the plan unreadable if it spells a step's object %s", async ([, start]) => {
    await expect(readUnpacked(shipped, { stray: `${start}\nrules: ! []\n` })).rejects.toThrow('bundle stray');
  });
});

test.for([
  ['one file unpacks to too much', { big: ' '.repeat(9 << 20) }, 'more than 8 MiB'],
  ['one file has too many documents', { many: '---\n'.repeat(20_000) }, 'values in a file'],
  ['one file is too dense', { dense: `[${'1,'.repeat(300_000)}]` }, 'values in a file'],
])('a bundle is refused if %s', async ([, strays, problem]) => {
  await expect(readUnpacked([], strays)).rejects.toThrow(problem);
});

test('a bundle whose objects are too many to analyse at once is refused', async () => {
  const [bundle] = await readUnpacked([], { wide: `kind: Thing\nvalues: [${'1,'.repeat(70_000)}]` });
  expect(() => packageOfBundle(bundle, { namespace: 'default' })).toThrow('values in a bundle');
});
