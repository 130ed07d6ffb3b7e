// Each guard, refusing and allowing.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { PERMISSION_APPROVAL, PERMISSION_PLAN, PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import { CLUSTER_ROLE, NAMESPACE, ROLE, ROLE_BINDING, SECRET } from '../../src/api/objects.js';
import { useRemit } from '../support/cluster.js';
import { everywhere, here, MAY_APPROVE, persistently, REMIT_GROUP, within } from '../support/installed.js';
import { binding, clusterBinding, clusterRole, RBAC, role, rule, user } from '../support/manifests.js';

const cluster = useRemit();
const PODS = rule('get', 'pods');
const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
const phaseOf = async ({ metadata }) => (await cluster.admin.get(PERMISSION_APPROVAL, metadata)).status?.phase;

describe('an approver must hold', () => {
  const selector = { permissions: [{ serviceAccountName: 'app', namespaceSelector: {}, rules: [PODS] }] };
  const follows = { permissions: [{ serviceAccountName: 'app', clusterRole: 'view' }] };
  const bindView = rule('bind', 'clusterroles', RBAC, { resourceNames: ['view'] });

  test.for([
    [
      'every rule',
      here(rule('get list', 'pods secrets')),
      [rule('get', 'pods secrets'), rule('list', 'pods')],
      'list secrets in namespace',
      [rule('list', 'secrets')],
    ],
    ['it in each namespace', within(['default'], PODS), [PODS], 'get pods in namespace default', [PODS]],
    ['it cluster-wide for the cluster', everywhere(PODS), [PODS], 'get pods in the cluster', [PODS]],
    ['it cluster-wide for a selector', selector, [PODS], 'get pods in the cluster', [PODS]],
    [
      'it cluster-wide for aggregateTo',
      { clusterPermissions: [{ aggregateTo: 'view', rules: [PODS] }] },
      [PODS],
      'get pods in the cluster',
      [PODS],
    ],
    [
      'a wildcard as a wildcard',
      here(rule('*', 'pods')),
      [rule('get list watch create update patch delete deletecollection', 'pods')],
      'do anything to pods',
      [rule('*', '*')],
    ],
    [
      'every name, not just the empty one',
      here(rule('list', 'pods')),
      [rule('list', 'pods', '', { resourceNames: [''] })],
      'list pods',
      [rule('list', 'pods')],
    ],
    [
      'a URL prefix as a prefix',
      everywhere({ nonResourceURLs: ['/logs/*'], verbs: ['get'] }),
      [PODS],
      'get the URL /logs/*',
      [{ nonResourceURLs: ['/logs*'], verbs: ['get'] }],
    ],
    ['bind for a ClusterRole', follows, [rule('get list watch', '*', '*')], 'bind clusterroles', [bindView]],
  ])('%s', async ([, set, heldLocally, lacking, enough]) => {
    const app = await cluster.application(set);
    const approver = await cluster.approver(heldLocally, app.namespace);
    await expect(app.approve(set, approver)).rejects.toThrow(`They cannot:\n  - ${lacking}`);
    await cluster.give(approver.name, enough);
    await app.revoke(await app.approve(set, approver).finally(app.ready));
  });

  test.for([
    ['them', ({ name }) => ({ subject: user(name) })],
    ['a role that they hold', () => ({ aggregateTo: 'view' })],
  ])('for as long as the approval lasts, not only through one that is given to %s', async ([, holder]) => {
    const WIDGETS = rule('get', 'widgets', 'example.com');
    const approver = await cluster.approver();
    await cluster.apply([{ ...clusterBinding('view', [user(approver.name)]), metadata: { name: approver.name } }]);
    const lent = { clusterPermissions: [{ ...holder(approver), rules: [WIDGETS] }] };
    const lender = await cluster.application(lent);
    await lender.approve({ ...lent, expiresAt: inHours(2) });
    await expect.poll(() => cluster.can(approver.name, 'get', 'widgets.example.com')).toBe(true);

    const app = await cluster.application(here(WIDGETS));
    for (const expiresAt of [undefined, inHours(3)])
      await expect(app.approve({ ...here(WIDGETS), expiresAt }, approver)).rejects.toThrow(
        'when the approval that gives it expires',
      );
    await app.approve({ ...here(WIDGETS), expiresAt: inHours(1) }, approver);
    await cluster.give(approver.name, [WIDGETS], app.namespace);
    await persistently(() => app.approve(here(WIDGETS), approver));
  });
});

test('remit approve shows what it approves, refuses with the list, and asks first', async () => {
  const app = await cluster.application(here(rule('get', 'pods secrets')));
  const approver = await cluster.approver([PODS]);
  const approve = (input, ...args) =>
    cluster.remit(['approve', app.name, '-n', app.namespace, '--as', approver.name, ...args], { input });
  expect(await approve('y\n')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('can read every Secret'),
    stderr: expect.stringContaining('- get secrets in namespace'),
  });
  await cluster.give(approver.name, [rule('get', 'secrets')]);
  expect([(await approve('n\n')).code, (await approve('')).code, await app.can('get', 'pods')]).toEqual([1, 2, false]);
  expect(await approve('y\n', '--for', '8h')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`Approved by ${approver.name} until`),
  });
  expect(await app.can('get', 'secrets')).toBe(true);
});

describe('the stamp', () => {
  const BY = `${REMIT_GROUP}/approved-by`;

  test('cannot be forged on create or changed on update, and the spec is immutable', async () => {
    const app = await cluster.application(here(PODS));
    const approver = await cluster.approver([PODS]);
    const { metadata } = await app.approve(here(PODS), approver, { annotations: { [BY]: 'someone-else' } });
    const patched = await approver.patch(PERMISSION_APPROVAL, metadata, {
      metadata: { annotations: { [BY]: 'someone-else', note: 'kept' } },
    });
    expect(patched.metadata.annotations).toMatchObject({ [BY]: approver.name, note: 'kept' });
    for (const spec of [everywhere(PODS), { expiresAt: inHours(1) }])
      await expect(approver.patch(PERMISSION_APPROVAL, metadata, { spec })).rejects.toThrow('cannot be changed');
  });

  test('is what counts: without the webhook, old approvals and ceilings hold, and new approvals grant nothing', async () => {
    const [standing, app] = [
      await cluster.application(here(rule('get', 'pods secrets'))),
      await cluster.application(here(PODS)),
    ];
    await standing.approve(here(rule('get', 'pods secrets')));
    const nobody = await cluster.approver();
    const genuine = await app.approve(here(PODS));
    await app.ready();
    await app.revoke(genuine);
    const { name, annotations } = genuine.metadata;
    const dryRun = await cluster.admin.create(
      PERMISSION_APPROVAL,
      { metadata: { name: 'dry', namespace: app.namespace }, spec: genuine.spec },
      { dryRun: 'All' },
    );

    await cluster.withoutWebhooks(async () => {
      const copies = [
        { name: 'bare' },
        { name: 'renamed', annotations },
        { name, annotations },
        { name: 'dry', annotations: dryRun.metadata.annotations },
      ];
      for (const metadata of copies) {
        const copy = await app.approve(here(PODS), nobody, metadata);
        await expect.poll(() => phaseOf(copy), { message: metadata.name }).toBe('Invalid');
      }
      await cluster.ceiling(standing.namespace, { maximumPermissions: [PODS] });
      await expect
        .poll(async () => [await standing.can('get', 'pods'), await standing.can('get', 'secrets')])
        .toEqual([true, false]);
    });
    await cluster.controller.settle();
    expect(await app.can('get', 'pods')).toBe(false);
  });

  test('must be as old as its object, even for a controller that never saw the original', async () => {
    const app = await cluster.application(here(PODS));
    const genuine = await app.approve(here(PODS));
    await app.revoke(genuine);
    await sleep(14_000);
    await cluster.withoutWebhooks(async () => {
      const { name, annotations } = genuine.metadata;
      await cluster.controller.whileDown(() => app.approve(here(PODS), cluster.admin, { name, annotations }));
      await expect.poll(() => phaseOf(genuine)).toBe('Invalid');
    });
  });

  test('is checked once, so losing the key revokes nothing', async () => {
    const app = await cluster.application(here(PODS));
    const approval = await app.approve(here(PODS));
    await expect.poll(() => phaseOf(approval)).toBe('InForce');
    await cluster.controller.whileDown(() =>
      cluster.admin.delete(SECRET, { name: 'remit-keys', namespace: 'remit-system' }),
    );
    await cluster.controller.settle();
    expect(await app.can('get', 'pods')).toBe(true);
    await persistently(() => app.approve(here(PODS)));
  });

  test('of a restored approval is the restorer’s', async () => {
    const app = await cluster.application(here(PODS));
    const { metadata } = await app.approve(here(PODS));
    await app.revoke({ metadata });
    const restore = (by) => app.approve(here(PODS), by, { name: metadata.name, annotations: metadata.annotations });
    await expect(restore(await cluster.approver())).rejects.toThrow('does not hold');
    const restorer = await cluster.approver([PODS]);
    expect((await restore(restorer)).metadata.annotations[BY]).toBe(restorer.name);
    await app.ready();
  });
});

test('while the controller is down nothing can be approved, and deletes and finalizer removals still work', async () => {
  const app = await cluster.application(here(PODS));
  const approval = await app.approve(here(PODS), cluster.admin, { finalizers: ['example.com/hold'] });
  await app.ready();
  await cluster.controller.whileDown(async () => {
    await expect(app.approve(here(PODS))).rejects.toThrow('failed calling webhook');
    await app.revoke(approval);
    await cluster.admin.patch(PERMISSION_APPROVAL, approval.metadata, { metadata: { finalizers: null } });
    expect(await app.can('get', 'pods')).toBe(true);
  });
  await expect.poll(() => app.can('get', 'pods')).toBe(false);
});

test('the schema refuses an entry that is ambiguous', async () => {
  const app = await cluster.application();
  const entries = [
    { rules: [PODS] },
    { serviceAccountName: 'a' },
    { serviceAccountName: 'a', rules: [{ verbs: ['get'] }] },
    { serviceAccountName: 'a', rules: [PODS], namespaces: ['a'], namespaceSelector: {} },
  ];
  for (const entry of entries) await expect(app.update({ permissions: [entry] })).rejects.toThrow('is invalid');
});

describe('the admission policy', () => {
  const POLICY = 'ValidatingAdmissionPolicy';

  test('keeps others from making, changing or binding to remit: objects, whatever RBAC lets them do', async () => {
    const set = within(['default'], PODS);
    const app = await cluster.application(set);
    await app.approve(set);
    await app.ready();
    const shared = (await cluster.written(`remit:${app.name}:`)).find(({ kind }) => kind === 'ClusterRole');
    await cluster.give('rbac-admin', [rule('*', '*', RBAC)]);
    const other = cluster.admin.as('rbac-admin');
    await expect(other.create(ROLE, role('remit:mine', [PODS], 'default'))).rejects.toThrow(POLICY);
    await expect(other.create(CLUSTER_ROLE, { metadata: { generateName: 'remit:' } })).rejects.toThrow(POLICY);
    await expect(other.patch(CLUSTER_ROLE, shared.metadata, { rules: [rule('*', '*')] })).rejects.toThrow(POLICY);
    const sneak = {
      ...binding('ClusterRole', shared.metadata.name, [user('rbac-admin')]),
      metadata: { name: 'sneak', namespace: 'default' },
    };
    await expect(other.create(ROLE_BINDING, sneak)).rejects.toThrow(POLICY);
    await expect(other.create(ROLE, role('mine', [PODS], 'default'))).resolves.toBeDefined();
    await expect(cluster.admin.create(ROLE_BINDING, sneak, { dryRun: 'All' })).resolves.toBeDefined();

    // As the garbage collector does.
    await cluster.admin.create(CLUSTER_ROLE, clusterRole('remit:held', [PODS], { finalizers: ['example.com/hold'] }));
    await cluster.admin.delete(CLUSTER_ROLE, { name: 'remit:held' });
    await expect(other.patch(CLUSTER_ROLE, { name: 'remit:held' }, { rules: [] })).rejects.toThrow(POLICY);
    await expect(
      other.patch(CLUSTER_ROLE, { name: 'remit:held' }, { metadata: { finalizers: null } }),
    ).resolves.toBeDefined();
  });

  test('keeps others from writing plans and status', async () => {
    const app = await cluster.application(here(PODS));
    await expect.poll(app.plan).toBeDefined();
    await cluster.give('scribe', [MAY_APPROVE, rule('*', '*', REMIT_GROUP)]);
    const scribe = cluster.admin.as('scribe');
    await expect(scribe.patch(PERMISSION_PLAN, app.ref, { spec: { missing: null } })).rejects.toThrow(POLICY);
    await expect(scribe.patch(PERMISSION_REQUEST, app.ref, { status: { namespaces: 9 } }, 'status')).rejects.toThrow(
      POLICY,
    );
    await expect(scribe.patch(PERMISSION_REQUEST, app.ref, { spec: { version: '2' } })).resolves.toBeDefined();
  });

  test("keeps others from Remit's labels on namespaces, through status and finalize too", async () => {
    await cluster.give('labeller', [rule('*', 'namespaces namespaces/status namespaces/finalize')]);
    const labeller = cluster.admin.as('labeller');
    const key = `${REMIT_GROUP}/tier`;
    await expect(
      labeller.create(NAMESPACE, { metadata: { name: 'forged', labels: { [key]: 'gold' } } }),
    ).rejects.toThrow(POLICY);
    const namespace = await cluster.admin.create(NAMESPACE, {
      metadata: { name: 'tiered', labels: { [key]: 'bronze' } },
    });
    for (const subresource of [undefined, 'status', 'finalize'])
      for (const labels of [{ [key]: 'gold' }, {}, { [key]: 'bronze', [`${REMIT_GROUP}/organization`]: 'mine' }])
        await expect(
          labeller.replace(NAMESPACE, { ...namespace, metadata: { ...namespace.metadata, labels } }, subresource),
        ).rejects.toThrow(POLICY);
    await expect(
      labeller.patch(NAMESPACE, namespace.metadata, { metadata: { labels: { team: 'a' } } }),
    ).resolves.toBeDefined();
  });
});
