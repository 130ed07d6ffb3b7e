import { describe, expect, test } from 'vitest';
import { PERMISSION_APPROVAL, PERMISSION_CEILING, PERMISSION_REQUEST } from '../../../src/api/approval-kinds.js';
import { API_VERSION, LABELS } from '../../../src/api/names.js';
import { NAMESPACE, SECRET } from '../../../src/api/objects.js';
import { APPROVAL_POLICY } from '../../../src/api/people-kinds.js';
import { DEPLOYMENT } from '../../../src/deploy/workload.js';
import { deployment, named, releaseRecord } from '../../support/guard.js';
import { asHook, chartOf, helmFor, HELMS } from '../../support/helm.js';
import { everywhere } from '../../support/installed.js';
import { account, binding, clusterBinding, clusterRole, RBAC, role, rule } from '../../support/manifests.js';
import { cluster, guarded, label, NODES, PODS, SECRETS } from './shared.js';

async function release(tool, home, variables = {}) {
  const { helm: run, env } = await helmFor(cluster, tool);
  Object.assign(env, variables);
  const helm = (...args) => run(...args, '-n', home.name);
  const succeed = async (...args) => {
    const { code, stderr, stdout } = await helm(...args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return {
    helm,
    succeed,
    history: async () => JSON.parse(await succeed('history', 'shop', '-o', 'json')).map(({ status }) => status),
    image: async () =>
      (await cluster.admin.get(DEPLOYMENT, { name: 'app', namespace: home.name })).spec.template.spec.containers[0]
        .image,
    approve: async () => {
      const { code, stderr } = await cluster.remit(['approve', 'shop', '-n', home.name, '--yes']);
      expect(code, stderr).toBe(0);
    },
  };
}

const bound = ({ name, app }, ...rules) => [clusterRole(name, rules), clusterBinding(name, [app])];
const hook = (home, events, policy) =>
  [role('hook', [SECRETS]), binding('Role', 'hook', [account('hook', home.name)])].map((each) =>
    asHook(each, events, policy),
  );

const own = ({ kind }, name, spec) => ({ apiVersion: API_VERSION, kind, metadata: { name }, spec });
const approvalOfShop = own(PERMISSION_APPROVAL, 'own', { request: 'shop', ...everywhere(SECRETS) });
const inCrds = (object, templates = []) => chartOf(templates, { files: { 'crds/a.yaml': JSON.stringify(object) } });

describe.each(HELMS)('a Helm release, with %s', (tool) => {
  test('is held untouched when it widens, passes after one approval, and rolls back and uninstalls', async () => {
    const home = await guarded(null);
    const { helm, succeed, history, image, approve } = await release(tool, home);
    const version = (tag, rules, ...more) =>
      chartOf([...bound(home, ...rules), deployment(tag), ...more], { version: `${tag}.0.0` });
    await succeed('install', 'shop', version('1', [PODS]));
    await label(home.name, 'enforce');
    await succeed('upgrade', 'shop', version('2', [PODS]));
    expect(await home.requests()).toEqual([]);

    const command = ['upgrade', 'shop', version('3', [PODS, NODES], ...hook(home, 'pre-upgrade,pre-delete'))];
    const held = await helm(...command);
    expect([held.code, held.stderr]).toEqual([
      1,
      expect.stringMatching(/Remit holds the release shop.*hook could get secrets.*Run: remit approve shop/),
    ]);
    expect([await history(), await image()]).toEqual([['superseded', 'deployed'], '2']);
    expect((await home.request('shop')).spec).toMatchObject({
      version: '3.0.0',
      attempt: { installer: 'Helm', source: { kind: 'Release', name: 'shop', namespace: home.name } },
    });
    expect((await helm(...command, '--atomic')).code).toBe(1);
    expect(await history()).toHaveLength(2);
    await succeed('upgrade', 'shop', version('4', [PODS]));

    await approve();
    await succeed(...command);
    expect([await image(), await home.can('get', 'nodes', null)]).toEqual(['3', true]);
    await succeed('rollback', 'shop', '2');
    await succeed('rollback', 'shop', '4');
    await succeed('uninstall', 'shop');
    expect(await home.requests()).toHaveLength(1);
  });

  test('is rolled back by --atomic when an approved upgrade fails', async () => {
    const home = await guarded();
    const { helm, succeed, history, approve } = await release(tool, home, { HELM_DRIVER: 'configmap' });
    const install = ['install', 'shop', chartOf(bound(home, PODS, NODES)), '--atomic'];
    expect((await helm(...install)).stderr).toMatch(/Remit holds the release shop/);
    await approve();
    await succeed(...install);
    const invalid = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'no-ports' }, spec: {} };
    expect((await helm('upgrade', 'shop', chartOf([...bound(home, PODS), invalid]), '--atomic')).stderr).toMatch(
      /rolled back/,
    );
    expect((await history()).at(-1)).toBe('deployed');
    await expect.poll(() => home.can('get', 'nodes', null)).toBe(true);
  });

  test('cannot approve itself from crds/, though a release of its own may approve it', async () => {
    const home = await guarded();
    const { helm, succeed } = await release(tool, home);
    const smuggling = inCrds(approvalOfShop, bound(home, SECRETS));
    expect((await helm('install', 'shop', smuggling)).stderr).toMatch(/its own grants.*PermissionApproval own/);
    expect(await cluster.admin.list(PERMISSION_APPROVAL, { namespace: home.name })).toEqual([]);
    await succeed('install', 'locks', chartOf([approvalOfShop]));
    await succeed('install', 'shop', chartOf(bound(home, SECRETS)));
  });

  test('cannot approve in one version what it grants in the next', async () => {
    const home = await guarded();
    const { helm, succeed } = await release(tool, home);
    await succeed('install', 'shop', chartOf([approvalOfShop]));
    expect((await helm('upgrade', 'shop', chartOf(bound(home, SECRETS)))).stderr).toMatch(
      /its own grants.*earlier version.*PermissionApproval .*own/,
    );
    await cluster.admin.delete(PERMISSION_APPROVAL, { name: 'own', namespace: home.name });
    const hooked = chartOf([asHook(approvalOfShop, 'pre-upgrade', 'before-hook-creation')]);
    expect((await helm('upgrade', 'shop', hooked)).stderr).toMatch(/PermissionApproval own.*hook/);
    expect(await home.can('get', 'secrets', null)).toBe(false);
  });

  test('cannot drop the label of the guard beside grants of its own', async () => {
    const home = await guarded('enforce', (each) => bound(each, PODS));
    const { helm, succeed } = await release(tool, home);
    const chart = (labels, ...more) =>
      chartOf([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: home.name, labels } }, ...more]);
    const mode = async () => (await cluster.admin.get(NAMESPACE, { name: home.name })).metadata.labels[LABELS.guard];
    const replacing = tool === 'helm' ? ['--force-replace', '--server-side=false'] : [];
    const labels = { [LABELS.guard]: 'enforce' };
    await succeed('install', 'shop', chart(labels, ...bound(home, PODS)), '--take-ownership');
    const { stderr } = await helm('upgrade', 'shop', chart({}, ...bound(home, PODS)), ...replacing);
    expect([stderr, await mode()]).toEqual([expect.stringMatching(/change Remit's labels on namespace/), 'enforce']);
    await succeed('upgrade', 'shop', chart({}), ...replacing);
    expect(await mode()).toBeUndefined();
  });

  test('needs nobody to move what is held between roles, or to run a hook again', async () => {
    const home = await guarded(null);
    const { succeed } = await release(tool, home);
    const chart = (a, b) =>
      chartOf([
        role('a', a),
        role('b', b),
        binding('Role', 'a', [home.app]),
        binding('Role', 'b', [home.app]),
        ...hook(home, 'pre-install,pre-upgrade', 'before-hook-creation'),
        ...[role('once', [NODES]), binding('Role', 'once', [home.app])].map((each) => asHook(each, 'post-install')),
      ]);
    await succeed('install', 'shop', chart([PODS], [SECRETS]));
    await label(home.name, 'enforce');
    await succeed('upgrade', 'shop', chart([SECRETS], [PODS]));
    expect(await home.requests()).toEqual([]);
  });
});

describe('a Helm release', () => {
  test('takes one approval for people, built-in roles and accounts in other guarded namespaces', async () => {
    const [home, other] = [await guarded(), await guarded()];
    const { helm, succeed, approve } = await release('helm', home);
    const doodads = rule('get', 'doodads', 'example.com');
    const chart = chartOf([
      clusterRole(home.name, [doodads], { labels: { [`${RBAC}/aggregate-to-view`]: 'true' } }),
      binding('ClusterRole', 'edit', [{ kind: 'User', name: 'vendor' }]),
      role('r', [PODS], other.name),
      binding('Role', 'r', [other.app], other.name),
      ...hook(other, 'pre-install').map((each) => named('hook', each, { namespace: other.name })),
    ]);
    expect((await helm('install', 'shop', chart)).code).toBe(1);
    const { permissions, clusterPermissions } = (await home.request('shop')).spec;
    expect(clusterPermissions).toEqual([{ aggregateTo: 'view', rules: [doodads] }]);
    expect(permissions).toContainEqual({ subject: { kind: 'User', name: 'vendor' }, clusterRole: 'edit' });
    await approve();
    await succeed('install', 'shop', chart);
    await succeed('uninstall', 'shop');
    expect(await other.requests()).toEqual([]);
  });

  test('cannot overwrite a ceiling, a policy or the labels that select them from crds/', async () => {
    const home = await guarded();
    const { helm, succeed } = await release('helm', home);
    const tier = (value) => ({ 'kube-remit.io/tier': value });
    await cluster.admin.patch(NAMESPACE, { name: home.name }, { metadata: { labels: tier(home.name) } });
    const namespaceSelector = { matchLabels: tier(home.name) };
    const limits = (maximumPermissions, twoApproversFrom) => [
      own(PERMISSION_CEILING, home.name, { namespaceSelector, maximumPermissions }),
      own(APPROVAL_POLICY, home.name, { namespaceSelector, twoApproversFrom }),
    ];
    await succeed('install', 'limits', chartOf(limits([PODS], 'low')));
    const relabelled = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: home.name, labels: tier('other') } };
    for (const [at, object] of [...limits([SECRETS], 'critical'), relabelled].entries()) {
      const { stderr } = await helm('install', `shop-${at}`, inCrds(object), '--force-conflicts');
      expect.soft(stderr).toMatch(new RegExp(`its own grants.*${object.kind} ${home.name}`, 'i'));
    }
    await succeed('upgrade', 'limits', chartOf(limits([PODS, NODES], 'high')));
    await succeed('uninstall', 'limits');
  });

  test('cannot approve a request that it keeps in crds/, or one for a guarded account from outside', async () => {
    const [home, outside] = [await guarded(), await guarded(null)];
    const { helm, succeed } = await release('helm', home);
    const request = own(PERMISSION_REQUEST, 'shop', everywhere(SECRETS));
    const unborn = [{ namespaces: ['unborn'] }, { namespaceSelector: { matchLabels: { unborn: 'true' } } }].map(
      (where) => ({ ...request, spec: { permissions: [{ serviceAccountName: 'app', rules: [SECRETS], ...where }] } }),
    );
    for (const each of [request, ...unborn])
      expect((await helm('install', 'shop', inCrds(each, [approvalOfShop]))).stderr).toMatch(
        /its own grants.*PermissionRequest shop/,
      );

    const clusterPermissions = [{ subject: home.app, rules: [SECRETS] }];
    const both = [request, approvalOfShop].map((each) => ({ ...each, spec: { ...each.spec, clusterPermissions } }));
    const { stderr } = await (await release('helm', outside)).helm('install', 'shop', chartOf(both));
    expect.soft(stderr).toMatch(/its own grants.*PermissionApproval own/);
    expect(await home.can('get', 'secrets', null)).toBe(false);

    await home.approve({ request: 'answered', ...everywhere(PODS) });
    await succeed('install', 'answered', inCrds(own(PERMISSION_REQUEST, 'answered', everywhere(PODS))));
    const report = own(PERMISSION_REQUEST, 'report', { mode: 'Verify', ...everywhere(SECRETS) });
    await succeed('install', 'report', inCrds(report));
  });

  test('cannot approve a request that an earlier version left, though another release may', async () => {
    const request = own(PERMISSION_REQUEST, 'shop', everywhere(SECRETS));
    const kept = { ...request, metadata: { name: 'shop', annotations: { 'helm.sh/resource-policy': 'keep' } } };
    for (const left of [asHook(request, 'pre-install', 'before-hook-creation'), kept]) {
      const home = await guarded();
      const { helm, succeed } = await release('helm', home);
      await succeed('install', 'shop', chartOf([left]));
      const { stderr } = await helm('upgrade', 'shop', chartOf([approvalOfShop]));
      expect.soft(stderr).toMatch(/its own grants.*PermissionApproval own.*PermissionRequest shop/);
      if (left === kept) await succeed('install', 'locks', chartOf([approvalOfShop]));
    }
  });

  test('lets Flux put back a request that waits, but not approve it from the same HelmRelease', async () => {
    const home = await guarded();
    const { helm } = await release('helm', home);
    const byFlux = { fieldManager: 'helm-controller' };
    const from = (name, object, release = name) => ({
      ...object,
      metadata: {
        ...object.metadata,
        namespace: home.name,
        labels: { 'helm.toolkit.fluxcd.io/name': name, 'helm.toolkit.fluxcd.io/namespace': home.name },
        annotations: { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': home.name },
      },
    });
    // In crds/, a chart can name any release, and under plain Helm any HelmRelease too.
    const request = from('shop', own(PERMISSION_REQUEST, 'shop', everywhere(SECRETS)), 'other');
    expect((await helm('install', 'shop', inCrds(request))).stderr).toMatch(/its own grants/);
    await cluster.admin.create(PERMISSION_REQUEST, request, byFlux);

    const approveFrom = async (name) => {
      const approval = from(name, approvalOfShop);
      await cluster.admin.create(SECRET, releaseRecord(name, home.name, [approval]));
      return cluster.admin.create(PERMISSION_APPROVAL, approval, byFlux);
    };
    await expect(approveFrom('shop')).rejects.toThrow(/PermissionApproval own.*PermissionRequest shop/);
    const wrapped = { apiVersion: 'v1', kind: 'ConfigMap', items: [from('other', approvalOfShop)] };
    await expect(cluster.admin.create(SECRET, releaseRecord('wrapped', home.name, [wrapped]))).rejects.toThrow(
      /its own grants/,
    );
    await approveFrom('locks');
    await expect.poll(() => home.can('get', 'secrets', null)).toBe(true);
  });

  test('lets Flux put back a ceiling or a policy that was deleted or loosened', async () => {
    const home = await guarded();
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': home.name } };
    for (const { kind, strict, looser } of [
      {
        kind: PERMISSION_CEILING,
        strict: { maximumPermissions: [PODS] },
        looser: [{ maximumPermissions: [PODS, NODES] }, { maximumClusterPermissions: [PODS] }],
      },
      {
        kind: APPROVAL_POLICY,
        strict: { twoApproversFrom: 'high', maximumAccessDuration: '1h', barServiceAccounts: true },
        looser: [{ twoApproversFrom: 'critical' }, { maximumAccessDuration: '2h' }, { barServiceAccounts: false }],
      },
    ]) {
      const write = (change, fieldManager) =>
        cluster.admin.apply(kind, own(kind, home.name, { namespaceSelector, ...strict, ...change }), { fieldManager });
      await write({}, 'helm-controller');
      for (const change of [...looser, { namespaceSelector: { matchLabels: { 'kube-remit.io/tier': 'none' } } }])
        await expect(write(change, 'helm-controller')).rejects.toThrow(/its own grants/);
      await write(looser[0], 'someone');
      await write({}, 'helm-controller');
      await cluster.admin.delete(kind, { name: home.name });
    }
  });

  test('can come from remit install, which writes its request in Helm’s name before there is a record', async () => {
    const home = await guarded();
    const { env } = await helmFor(cluster, 'helm');
    const args = ['install', 'shop', chartOf(bound(home, PODS)), '-n', home.name, '--timeout=0'];
    expect((await cluster.remit(args, { env })).stderr).toContain('remit approve shop');
    await home.approve({ request: 'shop', ...everywhere(PODS) });
    await cluster.controller.settle();
    expect(await cluster.remit(args, { env })).toMatchObject({ code: 0 });
  });

  test('meets the second door with what it keeps in crds/', async () => {
    const home = await guarded();
    const { helm } = await release('helm', home);
    const smuggled = JSON.stringify(named(home.name, clusterBinding('cluster-admin', [home.app])));
    const { stderr } = await helm('install', 'shop', chartOf([], { files: { 'crds/a.yaml': smuggled } }));
    expect(stderr).toMatch(/Remit holds ClusterRoleBinding.*could do anything to every resource/);
    expect(stderr).not.toMatch(/secrets/);
  });
});
