// From grants to RBAC objects: their shape, the order of writes, and repair.
import { expect, test } from 'vitest';
import { PERMISSION_APPROVAL, PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import {
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  CONFIG_MAP,
  CRD,
  NAMESPACE,
  ROLE,
  ROLE_BINDING,
} from '../../src/api/objects.js';
import { allows } from '../../src/rbac/algebra.js';
import { useRemit } from '../support/cluster.js';
import { recordRbac } from '../support/history.js';
import { everywhere, here, within } from '../support/installed.js';
import { RBAC, request, rule, user } from '../support/manifests.js';

const cluster = useRemit();
const PODS = rule('get', 'pods');
const SECRETS = rule('get', 'secrets');
const KINDS = {
  Role: ROLE,
  ClusterRole: CLUSTER_ROLE,
  RoleBinding: ROLE_BINDING,
  ClusterRoleBinding: CLUSTER_ROLE_BINDING,
};
const objectsOf = (app) => cluster.written(`remit:${app.name}:`);
const writes = () => cluster.metric('remit_rbac_writes_total');

async function granted(set, approved = set, namespace = undefined) {
  const app = await cluster.application({ ...set, keepPreviousFor: '0' }, namespace);
  const approval = await app.approve(approved);
  await app.ready();
  return { ...app, approval, change: (next) => app.update({ ...next, keepPreviousFor: '0' }).then(app.ready) };
}

test('each scope gets its objects, with names that are distinct, deterministic and free of the rules', async () => {
  await cluster.namespaces('n1', 'n2', 'n3');
  const set = (rules) => ({
    permissions: [...here(rules).permissions, ...within(['n1', 'n2', 'n3'], rules).permissions],
    clusterPermissions: ['app', 'twin'].map((serviceAccountName) => ({
      serviceAccountName,
      rules: [rule('get', 'nodes')],
    })),
  });
  const app = await granted(set(PODS), set(rule('get', '*')));
  const names = async () =>
    (await objectsOf(app)).map(({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`);
  const first = await objectsOf(app);
  expect(first.map(({ kind }) => kind)).toEqual([
    'Role',
    ...Array(3).fill('ClusterRole'),
    ...Array(4).fill('RoleBinding'),
    ...Array(2).fill('ClusterRoleBinding'),
  ]);
  expect(first.filter(({ metadata }) => metadata.ownerReferences)).toEqual([]);

  const before = [await names(), await writes()];
  await app.change(set(rule('get', 'pods secrets')));
  expect([await names(), (await writes()) - 2]).toEqual(before);
  await cluster.admin.delete(PERMISSION_REQUEST, app.ref);
  await expect.poll(names).toEqual([]);
  await app.change(set(SECRETS));
  expect(await names()).toEqual(before[0]);

  await cluster.admin.create(PERMISSION_REQUEST, { metadata: { name: app.name, namespace: 'n1' }, spec: set(PODS) });
  await cluster.admin.create(PERMISSION_APPROVAL, {
    metadata: { name: 'a', namespace: 'n1' },
    spec: { request: app.name, ...set(PODS) },
  });
  await expect.poll(async () => (await names()).filter((name) => name.startsWith('ClusterRoleBinding')).length).toBe(4);
});

const MOVES = [
  ['a namespace leaves while its role grows', within(['n1', 'n2'], PODS), within(['n1'], PODS, SECRETS)],
  ['a namespace joins while its role shrinks', within(['n1'], PODS, SECRETS), within(['n1', 'n2'], PODS)],
  [
    'namespaces part ways',
    within(['n1', 'n2'], PODS),
    { permissions: [...within(['n1', 'n2'], PODS).permissions, ...within(['n2'], SECRETS).permissions] },
  ],
  [
    'namespaces swap roles',
    { permissions: [...within(['n1', 'n3'], PODS).permissions, ...within(['n2'], SECRETS).permissions] },
    { permissions: [...within(['n1'], PODS).permissions, ...within(['n2', 'n3'], SECRETS).permissions] },
  ],
  ['a rule moves to the cluster', within(['n1'], PODS, SECRETS), { ...within(['n1'], SECRETS), ...everywhere(PODS) }],
  ['a rule moves into a namespace', everywhere(PODS, SECRETS), within(['n1'], PODS)],
];

test.for(MOVES)(
  'when %s, no write grants what neither state does, or interrupts what both do',
  async ([, before, after]) => {
    const app = await granted(before, everywhere(PODS, SECRETS));
    await cluster.controller.settle();
    const history = await recordRbac(cluster.admin);
    await app.change(after);
    await cluster.controller.settle();
    const states = history
      .stop()
      .map((rulesIn) =>
        ['n1', 'n2', 'n3'].flatMap((namespace) =>
          ['pods', 'secrets'].map((resource) => allows(rulesIn(app.subject, namespace), request('get', resource))),
        ),
      );
    expect(states.at(-1)).not.toEqual(states[0]);
    for (const state of states)
      expect(state.filter((held, at) => states[0][at] === states.at(-1)[at] && held !== states[0][at])).toEqual([]);
  },
);

test('what takes away goes first', async () => {
  const app = await granted(here(PODS), everywhere(PODS, SECRETS));
  const history = await recordRbac(cluster.admin);
  await app.change(everywhere(SECRETS));
  await cluster.controller.settle();
  const both = history
    .stop()
    .filter((rulesIn) =>
      ['pods', 'secrets'].every((resource) => allows(rulesIn(app.subject, app.namespace), request('get', resource))),
    );
  expect(both).toEqual([]);
});

test('a deleted or edited object is restored, with an Event', async () => {
  const app = await granted({ ...here(PODS), ...everywhere(rule('get', 'nodes')) });
  const content = async () =>
    (await objectsOf(app)).map(({ metadata: { name, labels }, rules, subjects, aggregationRule }) => ({
      name,
      labels,
      rules,
      subjects,
      aggregationRule,
    }));
  const [original, [role, clusterRole, binding, clusterBinding]] = [await content(), await objectsOf(app)];
  const tamper = [
    () => cluster.admin.patch(ROLE, role.metadata, { rules: [rule('*', '*')] }),
    () =>
      cluster.admin.patch(CLUSTER_ROLE, clusterRole.metadata, {
        metadata: { labels: { [`${RBAC}/aggregate-to-view`]: 'true' }, annotations: null },
      }),
    () =>
      cluster.admin.patch(CLUSTER_ROLE, clusterRole.metadata, {
        aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] },
      }),
    () => cluster.admin.patch(ROLE_BINDING, binding.metadata, { subjects: [user('intruder')] }),
    () => cluster.admin.delete(CLUSTER_ROLE_BINDING, { name: clusterBinding.metadata.name }),
    () =>
      cluster.controller.whileDown(async () => {
        await cluster.admin.delete(ROLE_BINDING, { name: binding.metadata.name, namespace: app.namespace });
        await cluster.admin.create(ROLE_BINDING, {
          ...binding,
          metadata: { name: binding.metadata.name, namespace: app.namespace },
          roleRef: { ...binding.roleRef, kind: 'ClusterRole', name: 'admin' },
        });
      }),
  ];
  const repairs = () => cluster.metric('remit_drift_repairs_total');
  for (const [index, step] of tamper.entries()) {
    const before = await repairs();
    await step();
    await expect.poll(content).toEqual(original);
    // The last step starts a new process, which saw no change.
    if (index < tamper.length - 1) await expect.poll(repairs, { message: `step ${index}` }).toBeGreaterThan(before);
  }
  expect(await app.can('get', 'secrets')).toBe(false);
  expect((await cluster.kubectl(['get', 'events', '-n', app.namespace])).stdout).toContain('Repaired');
});

test('a binding that cannot be restored is named by the headline condition until it is', async () => {
  const app = await granted(here(PODS));
  const metadata = { name: 'no-bindings' };
  const resourceRules = [
    { apiGroups: [RBAC], apiVersions: ['*'], operations: ['CREATE'], resources: ['rolebindings'] },
  ];
  const policy = [
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: { matchConstraints: { resourceRules }, validations: [{ expression: 'false' }] },
    },
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  ];
  await cluster.apply(policy);
  const { name } = (await objectsOf(app))[1].metadata;
  await expect
    .poll(() => cluster.admin.delete(ROLE_BINDING, { name, namespace: app.namespace }).then(() => app.condition()), {
      interval: 300,
    })
    .toMatchObject({ status: 'False', message: expect.stringContaining(`RoleBinding ${app.namespace}/${name}`) });
  await cluster.kubectl(['delete', 'validatingadmissionpolicybinding', metadata.name]);
  await app.ready();
  expect(await app.can('get', 'pods')).toBe(true);
});

test('an object that a finalizer holds is emptied', async () => {
  const app = await granted(here(PODS));
  await cluster.controller.whileDown(async () => {
    for (const { kind, metadata } of await objectsOf(app))
      await cluster.admin.patch(KINDS[kind], metadata, { metadata: { finalizers: ['example.com/hold'] } });
    await app.revoke(app.approval);
  });
  await expect
    .poll(async () =>
      (await objectsOf(app)).map(({ metadata, rules, subjects }) => [
        Boolean(metadata.deletionTimestamp),
        rules ?? subjects ?? [],
      ]),
    )
    .toEqual([
      [true, []],
      [true, []],
    ]);
  expect(await app.can('get', 'pods')).toBe(false);
});

test('what lost its owner while the controller was down is swept', async () => {
  const app = await granted({ ...everywhere(PODS), features: [{ name: 'f' }] }, everywhere(PODS));
  await cluster.controller.whileDown(() => cluster.admin.delete(PERMISSION_REQUEST, app.ref));
  await expect.poll(() => objectsOf(app)).toEqual([]);
  await expect.poll(() => cluster.admin.list(CONFIG_MAP, { namespace: app.namespace })).toEqual([]);
});

test('15 cluster-wide operators on 400 namespaces make no copies, and a restart writes nothing', async () => {
  await cluster.namespaces(...Array.from({ length: 400 }, (_, n) => `many-${n}`));
  const before = (await cluster.written()).length;
  for (let n = 0; n < 15; n++) await granted(everywhere(PODS));
  await cluster.organization('resting', ['one']);
  expect((await cluster.written()).filter(({ metadata }) => !metadata.name.includes('resting'))).toHaveLength(
    before + 30,
  );

  await cluster.controller.settle(1000);
  const versions = async () =>
    (
      await cluster.kubectl([
        'get',
        'remit,roles,rolebindings,clusterroles,clusterrolebindings,configmaps,namespaces',
        '-A',
        '-o',
        'jsonpath={.items[*].metadata.resourceVersion}',
      ])
    ).stdout;
  const atRest = await versions();
  await cluster.controller.whileDown(async () => {});
  await cluster.controller.settle(1500);
  expect([await versions(), await writes()]).toEqual([atRest, 0]);
});

test("deleting Remit's CRDs changes nobody's access and deletes no namespace", async () => {
  const app = await cluster.application({ ...here(PODS, SECRETS), features: [{ name: 'f' }] });
  await cluster.ceiling(app.namespace, { maximumPermissions: [PODS] });
  await app.approve(here(PODS, SECRETS));
  await cluster.organization('doomed', ['one'], { deletionPolicy: 'Delete' });
  await cluster.controller.settle();
  const state = async () => [
    await cluster.written(),
    await cluster.admin.list(CONFIG_MAP),
    await cluster.admin.list(NAMESPACE),
  ];
  const before = await state();

  for (const { metadata } of await cluster.admin.list(CRD)) await cluster.admin.delete(CRD, { name: metadata.name });
  await expect.poll(() => cluster.admin.list(CRD)).toEqual([]);
  await cluster.controller.settle(1500);
  expect(await state()).toEqual(before);
  expect([await app.can('get', 'pods'), await app.can('get', 'secrets')]).toEqual([true, false]);
});
