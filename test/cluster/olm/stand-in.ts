import { describe, expect, test } from 'vitest';
import { PERMISSION_REQUEST } from '../../../src/api/approval-kinds.js';
import { CONFIG_MAP, kindOf, NAMESPACE } from '../../../src/api/objects.js';
import { INSTALL_PLAN, OPERATOR_GROUP, SUBSCRIPTION } from '../../../src/controller/olm/kinds.js';
import { pathOf } from '../../../src/kube/client.js';
import { conditionOf } from '../../../src/model/conditions.js';
import { readHistory } from '../../../src/usecases/people/history.js';
import {
  account,
  binding,
  clusterBinding,
  clusterRole,
  RBAC,
  role,
  rule,
  serviceAccount,
  user,
  yaml,
} from '../../support/manifests.js';
import { looseCrd, OLM_GROUP, operatorCsv, ownedBy, subscription } from '../../support/olm.js';
import { cluster, expectToFlow, expectToWaitFor, olm, REFUSED, requestOf, SECRETS, stateOf } from './shared.js';

const ALL_NAMESPACES = {};
const demo = (version, options = {}) => operatorCsv('demo', version, options);

describe('the gate', () => {
  test.for(['inline', 'plain', 'gzip'])('lets through what gains nothing, from %s manifests', async (form) => {
    const namespace = await olm.namespaceWith();
    const version = (number, rules) => olm.plan(namespace, [[demo(number, { rules })]], { form });
    const pods = rule('get', 'pods');
    await expectToWaitFor(await version('1.0.0', [pods]), { permissions: [{ rules: [pods] }] });
    await expectToFlow(await version('1.1.0', [pods]));
    await expectToWaitFor(await version('1.2.0', [pods, SECRETS]), { permissions: [{ rules: [SECRETS] }] });
    expect(await cluster.written('demo')).toEqual([]);
  });

  test('leaves one record for each distinct gain that it holds', async () => {
    const namespace = await olm.namespaceWith();
    const pods = rule('get', 'pods');
    const version = (number, ...rules) => olm.plan(namespace, [[demo(number, { rules })]]);
    const held = async () =>
      (await readHistory(cluster.admin, { namespace, action: 'Held' })).records
        .map((record) => [record.actor, record.request, record.version, record.permissions[0].rules])
        .sort();
    const expected = [
      ['OLM', 'demo', '1.0.0', [pods]],
      ['OLM', 'demo', '1.2.0', [SECRETS]],
    ];
    const first = await version('1.0.0', pods);
    await expect.poll(held).toEqual(expected.slice(0, 1));
    expect((await cluster.remit(['status', 'demo', '-n', namespace])).stdout).toMatch(
      /InstallPlan .* the gate held it/,
    );
    await expectToWaitFor(first, { permissions: [{ rules: [pods] }] });
    await expectToFlow(await version('1.1.0', pods));
    await version('1.2.0', pods, SECRETS);
    await expect.poll(held).toEqual(expected);
  });

  test('needs every CSV of a plan approved, and under the ceiling', async () => {
    const namespace = await olm.namespaceWith();
    const wide = [
      operatorCsv('wide', '1.0.0'),
      clusterRole('wide', [SECRETS]),
      clusterBinding('wide', [account('wide', namespace)]),
    ];
    const plan = await olm.plan(namespace, [[demo('1.0.0')], wide]);
    await expect.poll(plan.message).toContain('wide awaits');
    expect((await olm.approve('demo', namespace)).stdout).toContain(`get pods in namespace ${namespace}`);
    await cluster.ceiling(namespace, { maximumPermissions: [rule('*', '*', '*')] });
    await expect.poll(plan.message).toMatch(/^Not approved: wide asks for more than PermissionCeiling [\w-]+ allows$/);
    await cluster.kubectl(['delete', 'permissionceiling', namespace]);
    await expect.poll(async () => (await olm.approve('wide', namespace)).stdout).toContain('Approved by');
    await expect.poll(plan.approved).toBe(true);
  });

  test('holds what no request can say, such as an aggregation label', async () => {
    const namespace = await olm.namespaceWith();
    const labelled = (verbs) => [
      demo('1.0.0'),
      clusterRole('extra', [rule(verbs, 'secrets')], { labels: { 'example.com/aggregate-to-all': 'true' } }),
    ];
    const first = await olm.plan(namespace, [labelled('get')]);
    await first.verdict();
    expect((await olm.approve('demo', namespace)).stdout).toContain('example.com/aggregate-to-all=true');
    await expect.poll(first.approved).toBe(true);
    expect(await (await olm.plan(namespace, [labelled('get list')])).verdict()).toContain('awaits approval');
  });

  test('says why a plan cannot be read, and leaves alone one outside it', async () => {
    const outside = await olm.plan(await olm.namespaceWith(ALL_NAMESPACES, {}), [[demo('1.0.0')]]);
    const namespace = await olm.namespaceWith();
    const plan = await olm.plan(namespace, [[demo('1.0.0')]], { form: 'absent' });
    expect(await plan.verdict()).toMatch(/cannot be read: its bundle, ConfigMap .* does not exist/);
    expect((await cluster.remit(['status', '-n', namespace])).stderr).toContain('cannot be read');
    expect([await plan.approved(), await outside.approved(), await outside.message()]).toEqual([false, false, '']);
  });

  test("takes over a request in Guard mode, but not someone's own", async () => {
    const planBeside = async (mode) => {
      const namespace = await olm.namespaceWith();
      await cluster.admin.create(PERMISSION_REQUEST, { metadata: { name: 'demo', namespace }, spec: { mode } });
      return olm.plan(namespace, [[demo('1.0.0')]]);
    };
    await expectToWaitFor(await planBeside('Guard'), { permissions: [{ serviceAccountName: 'demo' }] });
    expect(await (await planBeside('Grant')).verdict()).toContain('another PermissionRequest has its name');
  });

  test('reports on a hand-made CSV, and lets an equal upgrade through once that is adopted', async () => {
    const namespace = await olm.namespaceWith();
    const rules = [rule('get', 'pods'), rule('get', 'roles', RBAC)];
    await cluster.apply([demo('1.0.0', { rules })], '-n', namespace);
    await cluster.give(account('demo', namespace), [rules[0]], namespace);
    await expect
      .poll(async () => (await cluster.kubectl(['get', 'pplan', '-n', namespace])).stdout)
      .toMatch(/csv-demo.* NotHeld +get roles \(rbac/);

    expect((await cluster.remit(['adopt', '-n', namespace, '--yes'])).code).toBe(0);
    await expectToFlow(await olm.plan(namespace, [[demo('1.1.0', { rules })]]));
  });
});

describe('a gain against the live cluster', () => {
  test("through someone else's binding to a role that is overwritten, or that aggregates a shipped one", async () => {
    const namespace = await olm.namespaceWith();
    await olm.install(namespace, [demo('1.0.0')]);
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { team: 'ops' } }] };
    await cluster.apply([
      role('helpdesk', [], namespace),
      binding('Role', 'helpdesk', [user('ann')], namespace),
      { ...clusterRole('ops', undefined), aggregationRule },
      binding('ClusterRole', 'ops', [user('bob')], 'default'),
    ]);
    const shipped = [role('helpdesk', [SECRETS]), clusterRole('quiet', [SECRETS], { labels: { team: 'ops' } })];
    await expectToWaitFor(await olm.plan(namespace, [[demo('1.1.0'), ...shipped]]), {
      permissions: [
        { subject: user('ann'), rules: [SECRETS] },
        { subject: user('bob'), namespaces: ['default'], rules: [SECRETS] },
      ],
    });
  });

  test('through a binding that is made while the plan waits', async () => {
    const namespace = await olm.namespaceWith();
    const plan = await olm.plan(namespace, [[demo('1.0.0'), clusterRole('late', [SECRETS])]]);
    await plan.verdict();
    await cluster.apply([clusterBinding('late', [user('eve')])]);
    await olm.approve('demo', namespace);
    await expectToWaitFor(plan, { clusterPermissions: [{ subject: user('eve'), rules: [SECRETS] }] });
  });

  test('through a lifted Role that is named like a Role in a selected namespace', async () => {
    const namespace = await olm.namespaceWith({ selector: { matchLabels: { team: 'a' } } });
    await olm.install(namespace, [demo('1.0.0')]);
    await cluster.apply([role('support', [], 'default'), binding('Role', 'support', [user('cy')], 'default')]);
    const metadata = { name: 'support', labels: ownedBy('demo.v1.1.0', namespace) };
    await expectToWaitFor(await olm.plan(namespace, [[demo('1.1.0'), { ...role('support', [SECRETS]), metadata }]]), {
      permissions: [{ subject: user('cy'), namespaces: ['default'], rules: expect.arrayContaining([SECRETS]) }],
    });
  });

  test('through a Role that lies in wait under the next version’s owner label', async () => {
    const namespace = await olm.namespaceWith(ALL_NAMESPACES);
    await olm.install(namespace, [demo('1.0.0')]);
    const metadata = { name: 'planted', namespace, labels: ownedBy('demo.v1.1.0', namespace) };
    await cluster.apply([
      { ...role('planted', [SECRETS]), metadata },
      { ...binding('Role', 'planted', [user('mallory')]), metadata },
    ]);
    await expectToWaitFor(await olm.plan(namespace, [[demo('1.1.0')]]), {
      clusterPermissions: [{ subject: user('mallory') }],
    });
  });

  test.for([{ ships: false }, { ships: true }])(
    "through another operator's account (shipped: $ships)",
    async ({ ships }) => {
      const shipped = ships ? [serviceAccount('big')] : [];
      const namespace = await olm.namespaceWith();
      await olm.install(namespace, [operatorCsv('big', '1.0.0', { rules: [SECRETS] })]);
      await olm.install(namespace, [demo('1.0.0')]);
      const moved = await olm.plan(namespace, [[demo('1.1.0', { runsAs: 'big' }), ...shipped]]);
      await expectToWaitFor(moved, { permissions: [{ serviceAccountName: 'big', rules: [SECRETS] }] });
      await moved.execute();

      await cluster.give(account('big', namespace), [rule('get', 'configmaps')], namespace);
      await expectToFlow(await olm.plan(namespace, [[demo('1.2.0', { runsAs: 'big' }), ...shipped]]));
    },
  );

  test("through owning someone else's CRD, shipped or not, but not through a new one", async () => {
    const crd = (plural) => looseCrd(kindOf('other.example.com/v1', `Kind${plural}`, plural, true));
    const owning = (version, plural) =>
      demo(version, { customresourcedefinitions: { owned: [{ name: `${plural}.other.example.com`, version: 'v1' }] } });
    const toUsers = (plural) => ({
      clusterPermissions: expect.arrayContaining([
        { aggregateTo: 'edit', rules: [rule('create delete patch update', plural, 'other.example.com')] },
      ]),
    });
    const namespace = await olm.namespaceWith();
    await olm.install(namespace, [demo('1.0.0')]);
    await cluster.apply([crd('vaults'), crd('safes')]);

    const fresh = await olm.plan(namespace, [[owning('1.1.0', 'widgets'), crd('widgets')]]);
    await expectToFlow(fresh);
    await fresh.execute();
    await expectToFlow(await olm.plan(namespace, [[owning('1.2.0', 'widgets'), crd('widgets')]]));
    await expectToWaitFor(await olm.plan(namespace, [[owning('1.3.0', 'vaults')]]), toUsers('vaults'));
    await expectToWaitFor(await olm.plan(namespace, [[owning('1.4.0', 'safes'), crd('safes')]]), toUsers('safes'));
  });
});

describe('the policies', () => {
  test('keep a user who may write all of OLM’s kinds from getting round the gate', async () => {
    const [namespace, open] = [await olm.namespaceWith(), await olm.namespaceWith(ALL_NAMESPACES, {})];
    const [plan, free] = [await olm.plan(namespace, [[demo('1.0.0')]]), await olm.plan(open, [[demo('1.0.0')]])];
    await plan.verdict();
    await cluster.give('clicker', [
      rule('*', '*', OLM_GROUP),
      rule('*', 'namespaces'),
      rule('*', 'permissionrequests', 'kube-remit.io'),
    ]);
    const clicker = cluster.admin.as('clicker');
    const attempts = [
      () => clicker.patch(INSTALL_PLAN, plan.ref, { spec: { approved: true } }),
      () => clicker.patch(INSTALL_PLAN, plan.ref, { spec: { approval: 'Automatic' } }),
      () => clicker.patch(INSTALL_PLAN, plan.ref, { status: { phase: 'Installing' } }, 'status'),
      () =>
        clicker.create(INSTALL_PLAN, {
          metadata: { name: 'own', namespace },
          spec: { approval: 'Manual', approved: true, clusterServiceVersionNames: [] },
        }),
      () =>
        clicker.patch(OPERATOR_GROUP, { name: 'group', namespace }, { spec: { targetNamespaces: ['kube-system'] } }),
      () => clicker.patch(NAMESPACE, { name: namespace }, { metadata: { labels: null } }),
      () => clicker.create(SUBSCRIPTION, subscription('demo', namespace, 'Automatic')),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toThrow(REFUSED);
    await clicker.patch(PERMISSION_REQUEST, { name: 'demo', namespace }, { spec: { permissions: null } });
    await expect.poll(async () => (await requestOf('demo', namespace)).spec.permissions).toHaveLength(1);
    expect(await plan.approved()).toBe(false);

    await expect(clicker.create(SUBSCRIPTION, subscription('demo', namespace, 'Manual'))).resolves.toBeDefined();
    await expect(clicker.patch(INSTALL_PLAN, free.ref, { spec: { approved: true } })).resolves.toBeDefined();
  });

  test("let OLM subscribe to a dependency as the OperatorGroup's account, and keep its upgrades gated", async () => {
    const [namespace, open] = [await olm.namespaceWith(), await olm.namespaceWith(ALL_NAMESPACES, {})];
    await cluster.give('installer', [rule('create', 'subscriptions', OLM_GROUP)]);
    const generated = { annotations: { 'olm.generated-by': 'install-1' }, labels: { 'olm.managed': 'true' } };
    const approvalIn = async (home) =>
      (await cluster.admin.get(SUBSCRIPTION, { name: 'base', namespace: home })).spec.installPlanApproval;
    const automaticPlanIn = (home) =>
      olm.client.create(INSTALL_PLAN, {
        metadata: { name: 'automatic', namespace: home },
        spec: { approval: 'Automatic', approved: true, clusterServiceVersionNames: ['base.v1.1.0'] },
      });

    for (const home of [open, namespace])
      await cluster.admin.as('installer').create(SUBSCRIPTION, subscription('base', home, 'Automatic', generated));
    await expect(automaticPlanIn(namespace)).rejects.toThrow('its InstallPlans must be Manual');
    await expect.poll(() => approvalIn(namespace)).toBe('Manual');
    await expect(automaticPlanIn(open)).resolves.toBeDefined();
    expect(await approvalIn(open)).toBe('Automatic');
  });

  test('keep the bundle of an approved plan from being swapped until OLM has finished', async () => {
    const namespace = await olm.namespaceWith();
    await cluster.give('swapper', [rule('*', 'configmaps')], namespace);
    const swapper = cluster.admin.as('swapper');
    const plan = await olm.plan(namespace, [[demo('1.0.0')]], { form: 'plain', catalogNamespace: namespace });
    const [bundle] = plan.bundleRefs;
    const edit = (patch) => swapper.patch(CONFIG_MAP, bundle, patch);
    const swap = (rules) => edit({ data: { '0.yaml': yaml(demo('1.0.0', { rules })) } });
    await plan.verdict();

    // Swapped after the gate read it: the approval of what was shown does not let the plan through.
    await swap([SECRETS]);
    await olm.approve('demo', namespace);
    await expectToWaitFor(plan, { permissions: [{ rules: [SECRETS] }] });

    await plan.setStatus({ phase: 'Installing' });
    await edit({ metadata: { annotations: null } });
    await cluster.controller.whileDown(async () => {});
    await cluster.controller.settle();
    const attempts = [
      () => swap([rule('*', '*', '*')]),
      () => edit({ binaryData: { 'more.yaml': btoa('more') } }),
      () => edit({ metadata: { labels: null } }),
      () => edit({ metadata: { annotations: { 'olm.contentEncoding': 'gzip+base64' } } }),
      () => swapper.delete(CONFIG_MAP, bundle),
      () => swapper.request('DELETE', pathOf(CONFIG_MAP, { namespace })),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toThrow(REFUSED);

    await plan.setStatus({ phase: 'Complete' });
    await expect.poll(async () => (await cluster.admin.get(CONFIG_MAP, bundle)).metadata.labels).toBeUndefined();
    await expect(swapper.delete(CONFIG_MAP, bundle)).resolves.toBeDefined();
  });
});

describe("an operator's request", () => {
  test('is Ready only at the version that is installed', async () => {
    const namespace = await olm.namespaceWith();
    await olm.install(namespace, [demo('1.0.0')]);
    const both = () => olm.plan(namespace, [[demo('1.1.0')], [operatorCsv('other', '1.0.0')]]);
    const dropped = await both();
    await expect.poll(() => stateOf('demo', namespace)).toBe('1.1.0 NotApplied');
    expect(conditionOf(await requestOf('demo', namespace)).message).toContain(
      `1.0.0 is installed. OLM installs it with InstallPlan ${dropped.ref.name}`,
    );
    await olm.client.delete(INSTALL_PLAN, dropped.ref);
    await expect.poll(() => stateOf('demo', namespace)).toBe('1.0.0 Approved');

    const plan = await both();
    await expectToWaitFor(plan, {}, 'other');
    await plan.execute();
    await expect.poll(() => stateOf('demo', namespace)).toBe('1.1.0 Approved');
  });

  test('does not go back to a waiting plan that a later one has passed', async () => {
    const namespace = await olm.namespaceWith();
    await olm.install(namespace, [demo('1.0.0')]);
    const passed = await olm.plan(namespace, [[demo('1.1.0', { rules: [SECRETS] })]]);
    await passed.verdict();
    await (await olm.plan(namespace, [[demo('1.2.0')]])).execute();
    await expect.poll(passed.message).toContain('has taken its place');
    await expect.poll(() => stateOf('demo', namespace)).toBe('1.2.0 Approved');
  });
});
