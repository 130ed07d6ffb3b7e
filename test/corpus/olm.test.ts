// The gate, with OLM's real CRDs and InstallPlans written as OLM writes them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { load } from 'js-yaml';
import { beforeAll, expect, test } from 'vitest';
import { CONFIG_MAP, NAMESPACE } from '../../src/api/objects.js';
import { CSV, INSTALL_PLAN, OPERATOR_GROUP } from '../../src/controller/olm/kinds.js';
import { pathOf } from '../../src/kube/client.js';
import { useRemit } from '../support/cluster.js';
import { corpus } from '../support/corpus.js';
import { account, clusterRole, csv, RBAC, rule, yaml } from '../support/manifests.js';

const cluster = useRemit();
const OLM = 'operators.coreos.com';
let serial = 0;

// Remit is already running, so this also shows that OLM may arrive later.
beforeAll(async () => {
  await cluster.kubectl(['apply', '--server-side', '-f', corpus('olm-crds')]);
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  await cluster.give('olm', [rule('get list watch create update patch delete escalate bind', '*', '*')]);
});

function bundle(name, version) {
  const folder = corpus('operators', name, version, 'manifests');
  return readdirSync(folder)
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .filter((text) => !/^kind: CustomResourceDefinition/m.test(text));
}
const demo = (rules, version = '1.0.0') => [
  yaml(csv({ permissions: [{ serviceAccountName: 'app', rules }] }, { version })),
];

async function gatedNamespace(spec = {}, labels = { 'kube-remit.io/olm-gate': 'true' }) {
  const name = `gated-${serial++}`;
  await cluster.admin.create(NAMESPACE, { metadata: { name, labels } });
  await cluster.admin.create(OPERATOR_GROUP, {
    metadata: { name: 'group', namespace: name },
    spec: typeof spec === 'function' ? spec(name) : spec,
  });
  return name;
}

/** Creates the plan, and then its status, as OLM does. */
async function planFor(namespace, bundles, form = 'inline') {
  const olm = cluster.admin.as('olm');
  const name = `install-${serial++}`;
  const plan = [];
  for (const [index, files] of bundles.entries()) {
    const objects = files.map((text) => load(text, { json: true }));
    const resolving = objects.find(({ kind }) => kind === CSV.kind).metadata.name;
    const reference = {
      kind: 'ConfigMap',
      name: `${name}-${index}`,
      namespace,
      catalogSourceName: 'c',
      catalogSourceNamespace: 'olm',
    };
    const metadata = { name: reference.name, namespace };
    const content = (encode) => Object.fromEntries(files.map((text, at) => [`${at}.yaml`, encode(text)]));
    if (form === 'plain') await olm.create(CONFIG_MAP, { metadata, data: content(String) });
    if (form === 'gzip')
      await olm.create(CONFIG_MAP, {
        metadata: { ...metadata, annotations: { 'olm.contentEncoding': 'gzip+base64' } },
        binaryData: content((text) => btoa(gzipSync(text).toString('base64'))),
      });
    for (const object of objects) {
      const [version, group = ''] = object.apiVersion.split('/').reverse();
      const resource = {
        group,
        version,
        kind: object.kind,
        name: object.metadata.name,
        sourceName: 'c',
        sourceNamespace: 'olm',
        manifest: JSON.stringify(form === 'inline' ? object : reference),
      };
      plan.push({ resolving, status: 'Unknown', resource });
    }
  }
  const ref = { name, namespace };
  await olm.create(INSTALL_PLAN, {
    metadata: ref,
    spec: {
      approval: 'Manual',
      approved: false,
      clusterServiceVersionNames: [...new Set(plan.map(({ resolving }) => resolving))],
    },
  });
  await olm.patch(INSTALL_PLAN, ref, { status: { phase: 'RequiresApproval', catalogSources: ['c'], plan } }, 'status');
  const read = () => cluster.admin.get(INSTALL_PLAN, ref);
  return {
    ref,
    approved: async () => (await read()).spec.approved,
    message: async () => (await read()).metadata.annotations?.['kube-remit.io/gate'] ?? '',
  };
}

const approve = (name, namespace) => cluster.remit(['approve', name, '-n', namespace, '--yes']);

test.for(['inline', 'plain', 'gzip'])(
  'verticadb-operator waits for its new rights on roles and bindings, from %s manifests',
  async (form) => {
    const namespace = await gatedNamespace();
    const vertica = (version) => planFor(namespace, [bundle('verticadb-operator', version)], form);
    const first = await vertica('26.1.2-1');
    await expect.poll(first.message).toContain(`remit approve verticadb-operator -n ${namespace}`);
    await approve('verticadb-operator', namespace);
    await expect.poll(first.approved).toBe(true);
    await expect.poll((await vertica('26.1.2-1')).approved).toBe(true);

    const upgrade = await vertica('26.2.0-0');
    await expect
      .poll(async () => (await cluster.remit(['status', 'verticadb-operator', '-n', namespace])).stdout)
      .toMatch(/OLM writes the RBAC itself[^]*lacks .*rolebindings and roles/);
    await cluster.controller.settle();
    expect(await upgrade.approved()).toBe(false);
    await approve('verticadb-operator', namespace);
    await expect.poll(upgrade.approved).toBe(true);
    expect(await cluster.written('verticadb')).toEqual([]);
  },
);

test('a plan needs every one of its CSVs approved, for the mode of the OperatorGroup, and under the ceiling', async () => {
  const namespace = await gatedNamespace((name) => ({ targetNamespaces: [name] }));
  const plan = await planFor(namespace, [demo([rule('get', 'pods')]), bundle('ack-acm-controller', '1.5.0')]);
  await expect.poll(plan.message).toContain('ack-acm-controller awaits');
  expect((await approve('demo', namespace)).stdout).toContain(`get pods in namespace ${namespace}`);
  await cluster.ceiling(namespace, { maximumPermissions: [rule('*', '*', '*')] });
  await expect
    .poll(plan.message)
    .toMatch(/^Not approved: ack-acm-controller asks for more than PermissionCeiling [\w-]+ allows$/);
  await cluster.kubectl(['delete', 'permissionceiling', namespace]);
  await expect.poll(async () => (await approve('ack-acm-controller', namespace)).stdout).toContain('Approved by');
  await expect.poll(plan.approved).toBe(true);
});

test('what no request can say, such as an aggregation label, still waits', async () => {
  const namespace = await gatedNamespace();
  const labelled = (verbs) => [
    ...demo([]),
    yaml(clusterRole('extra', [rule(verbs, 'secrets')], { labels: { 'example.com/aggregate-to-all': 'true' } })),
  ];
  const first = await planFor(namespace, [labelled('get')]);
  await expect.poll(first.message).toContain('awaits approval');
  expect((await approve('demo', namespace)).stdout).toContain('example.com/aggregate-to-all=true');
  await expect.poll(first.approved).toBe(true);
  await expect.poll((await planFor(namespace, [labelled('get list')])).message).toContain('awaits approval');
});

test('a plan that cannot be read is not approved, and says why; one outside the gate is left alone', async () => {
  const outside = await planFor(await gatedNamespace({}, {}), [demo([])]);
  const namespace = await gatedNamespace();
  const plan = await planFor(namespace, [demo([])], 'absent');
  await expect.poll(plan.message).toMatch(/cannot be read: its bundle, ConfigMap .* does not exist/);
  expect((await cluster.remit(['status', '-n', namespace])).stderr).toContain('cannot be read');
  expect([await plan.approved(), await outside.approved(), await outside.message()]).toEqual([false, false, '']);
});

test('a user who may patch InstallPlans cannot get round the gate', async () => {
  const [namespace, open] = [await gatedNamespace(), await gatedNamespace({}, {})];
  const [plan, free] = [await planFor(namespace, [demo([rule('get', 'secrets')])]), await planFor(open, [demo([])])];
  await expect.poll(plan.message).toContain('awaits approval');
  await cluster.give('clicker', [
    rule('*', '*', OLM),
    rule('*', 'namespaces'),
    rule('*', 'permissionrequests', 'kube-remit.io'),
  ]);
  const clicker = cluster.admin.as('clicker');
  const subscription = (installPlanApproval) => [
    {
      apiVersion: `${OLM}/v1alpha1`,
      kind: 'Subscription',
      metadata: { name: 's', namespace },
      spec: { name: 'x', source: 'c', sourceNamespace: 'olm', installPlanApproval },
    },
  ];
  const attempts = [
    () => clicker.patch(INSTALL_PLAN, plan.ref, { spec: { approved: true } }),
    () => clicker.patch(INSTALL_PLAN, plan.ref, { spec: { approval: 'Automatic' } }),
    () => clicker.patch(INSTALL_PLAN, plan.ref, { status: { phase: 'Installing' } }, 'status'),
    () =>
      clicker.create(INSTALL_PLAN, {
        metadata: { name: 'own', namespace },
        spec: { approval: 'Manual', approved: true, clusterServiceVersionNames: [] },
      }),
    () => clicker.patch(OPERATOR_GROUP, { name: 'group', namespace }, { spec: { targetNamespaces: ['kube-system'] } }),
    () => clicker.patch(NAMESPACE, { name: namespace }, { metadata: { labels: null } }),
    () => cluster.apply(subscription('Automatic'), '--as=clicker'),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toThrow('ValidatingAdmissionPolicy');
  await cluster.kubectl([
    'patch',
    'preq',
    'demo',
    '-n',
    namespace,
    '--as=clicker',
    '--type=merge',
    '-p',
    '{"spec":{"permissions":null,"clusterPermissions":null}}',
  ]);
  await cluster.controller.settle();
  expect(await plan.approved()).toBe(false);

  expect(await cluster.apply(subscription('Manual'), '--as=clicker')).toContain('created');
  await expect(clicker.patch(INSTALL_PLAN, free.ref, { spec: { approved: true } })).resolves.toBeDefined();
});

test('the bundle of an approved plan cannot be swapped until OLM has finished', async () => {
  const namespace = await gatedNamespace();
  await cluster.give('swapper', [rule('*', 'configmaps')], namespace);
  const swapper = cluster.admin.as('swapper');
  const plan = await planFor(namespace, [demo([rule('get', 'pods')])], 'plain');
  const bundleRef = { name: `${plan.ref.name}-0`, namespace };
  const edit = (patch) => swapper.patch(CONFIG_MAP, bundleRef, patch);
  const swap = (rules) => edit({ data: { '0.yaml': demo(rules)[0] } });
  await expect.poll(plan.message).toContain('awaits approval');

  // Swapped after the gate read it: the approval of what was shown does not let the plan through.
  await swap([rule('get', 'secrets')]);
  await approve('demo', namespace);
  await expect.poll(async () => (await cluster.remit(['status', 'demo', '-n', namespace])).stdout).toContain('secrets');
  expect(await plan.approved()).toBe(false);
  await approve('demo', namespace);
  await expect.poll(plan.approved).toBe(true);

  const phase = (name) => cluster.admin.as('olm').patch(INSTALL_PLAN, plan.ref, { status: { phase: name } }, 'status');
  await phase('Installing');
  await cluster.controller.whileDown(async () => {});
  await cluster.controller.settle();
  const attempts = [
    () => swap([rule('*', '*', '*')]),
    () => edit({ metadata: { labels: null } }),
    () => swapper.delete(CONFIG_MAP, bundleRef),
    () => swapper.request('DELETE', pathOf(CONFIG_MAP, { namespace })),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toThrow('ValidatingAdmissionPolicy');

  await phase('Complete');
  await expect.poll(async () => (await cluster.admin.get(CONFIG_MAP, bundleRef)).metadata.labels).toBeUndefined();
  await expect(swapper.delete(CONFIG_MAP, bundleRef)).resolves.toBeDefined();
});

test('a hand-made CSV gets its report, and adopting it lets an equal upgrade through', async () => {
  const namespace = await gatedNamespace();
  const rules = [rule('get', 'pods'), rule('get', 'roles', RBAC)];
  await cluster.apply(demo(rules)[0], '-n', namespace);
  await cluster.give(account('app', namespace), [rules[0]], namespace);
  await expect
    .poll(async () => (await cluster.kubectl(['get', 'pplan', '-n', namespace])).stdout)
    .toMatch(/csv-demo.* NotHeld +get roles \(rbac/);

  expect((await cluster.remit(['adopt', '-n', namespace, '--yes'])).code).toBe(0);
  await expect.poll((await planFor(namespace, [demo(rules, '1.1.0')])).approved).toBe(true);
});
