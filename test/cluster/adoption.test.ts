import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { PERMISSION_APPROVAL, PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import {
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  CONFIG_MAP,
  NAMESPACE,
  ROLE,
  ROLE_BINDING,
  SECRET,
} from '../../src/api/objects.js';
import { APPROVAL_POLICY } from '../../src/api/people-kinds.js';
import { conditionOf } from '../../src/model/conditions.js';
import { crd } from '../support/chart.js';
import { folderWith } from '../support/cli.js';
import { useRemit } from '../support/cluster.js';
import { asHook, chartOf, helmFor } from '../support/helm.js';
import { here, MAY_APPROVE } from '../support/installed.js';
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
} from '../support/manifests.js';

const cluster = useRemit();
const [pods, secrets, nodes] = ['pods', 'secrets', 'nodes'].map((resource) => rule('get', resource));
let serial = 0;

async function newNamespace() {
  const namespace = `inherited-${serial++}`;
  await cluster.namespaces(namespace);
  return namespace;
}

const appIn = (namespace, rules, name = 'app') => [
  serviceAccount(name, namespace),
  role(name, rules, namespace),
  binding('Role', name, [account(name, namespace)], namespace),
];

const create = async (objects) => {
  const kinds = {
    Role: ROLE,
    RoleBinding: ROLE_BINDING,
    ClusterRole: CLUSTER_ROLE,
    ClusterRoleBinding: CLUSTER_ROLE_BINDING,
  };
  for (const object of objects) if (kinds[object.kind]) await cluster.admin.apply(kinds[object.kind], object);
};

const marked = (objects, marks) => objects.map((object) => ({ ...object, metadata: { ...object.metadata, ...marks } }));

async function succeeds(args, options = {}) {
  const result = await cluster.remit(args, options);
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result.stdout + result.stderr;
}

const approvalsIn = async (namespace) =>
  (await cluster.admin.list(PERMISSION_APPROVAL, { namespace })).map(({ spec }) => spec);
const requestOf = (name, namespace) => cluster.admin.get(PERMISSION_REQUEST, { name, namespace });
const unapproved = (name, namespace) => async () => {
  const request = await requestOf(name, namespace);
  const bindings = request?.status?.unapproved?.sample.map((each) => each.binding.name) ?? [];
  return [conditionOf(request ?? {}, 'Unapproved')?.reason, ...bindings].join(' ');
};

/** A record as Helm stores it. */
function storeRelease(kind, storedIn, { name, namespace = storedIn, hooks = [], text = undefined }) {
  const release = {
    name,
    namespace,
    version: 1,
    config: { password: 'hunter2' },
    hooks: hooks.map((hook) => ({ manifest: yaml(hook) })),
  };
  const packed = text ?? gzipSync(JSON.stringify(release)).toString('base64');
  return cluster.admin.create(kind, {
    metadata: {
      name: `sh.helm.release.v1.${name}.v1`,
      namespace: storedIn,
      labels: { owner: 'helm', name, status: 'deployed', version: '1' },
    },
    data: { release: kind === SECRET ? Buffer.from(packed).toString('base64') : packed },
  });
}

describe('adopt', () => {
  test('approves a release with its hooks, names built-in roles, and writes no RBAC', async () => {
    const namespace = await newNamespace();
    const app = account('app', namespace);
    const chart = chartOf([
      ...appIn(namespace, [pods]),
      binding('ClusterRole', 'view', [app, user('alice')], namespace),
      clusterRole(`${namespace}-view`, [rule('get', 'dbs', 'example.com')], {
        labels: { [`${RBAC}/aggregate-to-view`]: 'true' },
      }),
      ...appIn(namespace, [secrets], 'migrate').map((object) => asHook(object, 'pre-install,pre-upgrade,pre-delete')),
    ]);
    const { helm } = await helmFor(cluster, 'helm');
    expect(await helm('install', 'shop', chart, '-n', namespace)).toMatchObject({ code: 0 });

    expect(await cluster.remit(['adopt', '-n', namespace], { input: 'n\n' })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('shop 1.0.0'),
    });
    expect(await approvalsIn(namespace)).toEqual([]);
    await succeeds(['adopt', '-n', namespace], { input: 'y\n' });
    expect(await approvalsIn(namespace)).toEqual([
      {
        request: 'shop',
        reason: 'Adopted at version 1.0.0',
        permissions: [
          { serviceAccountName: 'app', rules: [pods] },
          { serviceAccountName: 'app', clusterRole: 'view' },
          { subject: user('alice'), clusterRole: 'view' },
          { serviceAccountName: 'migrate', rules: [secrets], hook: true },
        ],
        clusterPermissions: [{ aggregateTo: 'view', rules: [rule('get', 'dbs', 'example.com')] }],
      },
    ]);
    expect(await cluster.written('shop')).toEqual([]);
    expect(await cluster.can(account('migrate', namespace), 'get', 'secrets', namespace)).toBe(false);
    expect(await succeeds(['status', '-n', namespace])).toMatch(/shop +True +Approved\n/);
    expect(await succeeds(['adopt', '-n', namespace])).toContain('approved already');
    expect(await approvalsIn(namespace)).toHaveLength(1);
  });

  test("names each application as its installer does, finds Flux's records, and reads both drivers", async () => {
    const [namespace, storage] = [await newNamespace(), await newNamespace()];
    const release = { 'meta.helm.sh/release-name': 'by-flux', 'meta.helm.sh/release-namespace': namespace };
    await create([
      ...marked(appIn(namespace, [pods], 'a'), { annotations: { 'argocd.argoproj.io/tracking-id': 'by-argo:x' } }),
      ...marked(appIn(namespace, [pods], 'f'), {
        annotations: release,
        labels: { 'helm.toolkit.fluxcd.io/name': 'hr' },
      }),
      ...appIn(namespace, [pods], 'by-hand'),
      binding('ClusterRole', 'edit', [user('bob')], namespace),
    ]);
    await storeRelease(SECRET, storage, { name: 'by-flux', namespace, hooks: appIn(namespace, [secrets], 'hook') });
    await storeRelease(CONFIG_MAP, namespace, { name: 'only-hooks', hooks: appIn(namespace, [nodes], 'job') });
    await storeRelease(SECRET, storage, { name: 'stranger', namespace, hooks: appIn(namespace, [secrets], 'x') });
    await storeRelease(SECRET, namespace, { name: 'damaged', text: 'H4sIAAAA' });

    const { code, stdout, stderr } = await cluster.remit(['adopt', '-n', namespace, '--yes', '--all']);
    expect(code).toBe(2);
    expect(stdout).toMatch(/damaged.*unreadable/);
    expect(stdout + stderr).not.toContain('hunter2');
    const accounts = (await approvalsIn(namespace)).map(({ request, permissions }) =>
      [request, ...permissions.map((entry) => entry.serviceAccountName)].join(' '),
    );
    expect(accounts.sort()).toEqual(['by-argo a', 'by-flux f hook', 'by-hand by-hand', 'only-hooks job']);
  });

  test('a forged record gives its author nothing, even once they turn the request into one that grants', async () => {
    const namespace = await newNamespace();
    const thief = account('thief', namespace);
    await storeRelease(SECRET, namespace, { name: 'forged', hooks: [clusterBinding('cluster-admin', [thief])] });
    await succeeds(['adopt', '-n', namespace, '--yes']);
    const spec = { mode: 'Grant', clusterPermissions: [{ serviceAccountName: 'thief', rules: [secrets] }] };
    await cluster.admin.patch(PERMISSION_REQUEST, { name: 'forged', namespace }, { spec });
    await expect.poll(async () => conditionOf(await requestOf('forged', namespace)).reason).toBe('AwaitingApproval');
    expect(await cluster.can(thief, 'get', 'secrets')).toBe(false);
  });

  test('leaves a waiting request of the same name waiting', async () => {
    const app = await cluster.application(here(pods, secrets));
    await create(
      marked(appIn(app.namespace, [pods]), { annotations: { 'argocd.argoproj.io/tracking-id': `${app.ref.name}:x` } }),
    );
    await succeeds(['adopt', '-n', app.namespace, '--yes']);
    expect(await approvalsIn(app.namespace)).toMatchObject([{ request: `${app.ref.name}-guard` }]);
    expect(await app.condition()).toMatchObject({ reason: 'AwaitingApproval' });
    expect((await app.plan()).spec.missing).toEqual(here(rule('get', 'pods secrets')));
  });

  test('someone who manages one namespace adopts what they hold there, and no more', async () => {
    const namespace = await newNamespace();
    await create([...appIn(namespace, [pods], 'modest'), ...appIn(namespace, [rule('delete', 'pods')], 'greedy')]);
    const reads = [rule('list', 'roles rolebindings', RBAC), rule('list', 'serviceaccounts')];
    const requests = rule('get list create', 'permissionrequests permissionplans', 'kube-remit.io');
    await cluster.give('manager', [pods, MAY_APPROVE, requests, ...reads], namespace);
    const { code, stdout, stderr } = await cluster.remit(['adopt', '-n', namespace, '--yes', '--as', 'manager']);
    expect(code, stderr).toBe(1);
    expect(stdout).toContain('may not list RBAC in the whole cluster');
    expect(stderr).toMatch(/Not adopted: greedy/);
    expect(await approvalsIn(namespace)).toMatchObject([{ request: 'modest' }]);
  });

  test('writes locks that check accepts and the cluster takes, with delegate and the own API', async () => {
    const namespace = await newNamespace();
    const rules = [rule('create', 'roles', RBAC), rule('get update', 'dbs dbs/status', 'locks.example.com')];
    const objects = [
      ...appIn(namespace, rules),
      binding('ClusterRole', 'view', [account('app', namespace)], namespace),
    ];
    await cluster.apply([...objects, crd('locks.example.com')]);
    const cwd = folderWith({ 'app.yaml': yaml(objects) });
    const said = await succeeds(['adopt', '-n', namespace, '--locks', 'locks', '--own-api'], { cwd });
    expect(said).toMatch(/every resource in locks.example.com.*delegate: true/s);
    expect(await approvalsIn(namespace)).toEqual([]);
    const lock = join(cwd, 'locks', readdirSync(join(cwd, 'locks'))[0]);
    await succeeds(['check', 'app.yaml', '--lock', lock], { cwd });
    await cluster.apply(readFileSync(lock, 'utf8'));
    const [approval] = await approvalsIn(namespace);
    expect(approval.delegate).toBe(true);
    expect(approval.permissions).toContainEqual({
      serviceAccountName: 'app',
      rules: [rule('*', '*', 'locks.example.com')],
    });
  });
});

test('approve sets delegate, says so, and can take in the own API', async () => {
  const rules = [rule('create', 'roles', RBAC), rule('get update', 'dbs dbs/status', 'own.example.com')];
  const app = await cluster.application(here(...rules));
  await cluster.apply([crd('own.example.com')]);
  expect((await app.remit('approve', '--yes', '--own-api')).stdout).toMatch(/own.example.com.*delegate: true/s);
  expect(await approvalsIn(app.namespace)).toMatchObject([{ delegate: true }]);
  expect(await app.can('create', 'queues.own.example.com')).toBe(false);
  await app.update(here(...rules, rule('create', 'queues', 'own.example.com')));
  await expect.poll(() => app.can('create', 'queues.own.example.com')).toBe(true);
});

describe('access that nobody approved', () => {
  test('shows with its binding, however it came, until it is cut', async () => {
    const app = await cluster.application(here(pods));
    const { name, namespace } = app.ref;
    const subject = account('app', namespace);
    await app.approve(here(pods));
    await app.ready();
    await expect.poll(unapproved(name, namespace)).toBe('AllApproved');
    const before = await cluster.metric('remit_unapproved_requests');

    await create([
      clusterBinding('cluster-admin', [user(`system:serviceaccount:${namespace}:app`), user('carol')], {
        name: 'by-hand',
      }),
    ]);
    await expect.poll(unapproved(name, namespace)).toBe('NativeAccess by-hand');
    expect(await cluster.metric('remit_unapproved_requests')).toBe(before + 1);
    expect((await app.remit('status')).stdout).toMatch(/unapproved access.*critical .*ClusterRoleBinding by-hand/s);

    expect(await app.remit('revoke', '--unapproved')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('Removes it from ClusterRoleBinding by-hand.'),
    });
    expect(await cluster.can(subject, 'get', 'secrets')).toBe(true);
    expect(await app.remit('revoke', '--unapproved', '--yes')).toMatchObject({ code: 0 });
    await expect.poll(unapproved(name, namespace)).toBe('AllApproved');
    await expect.poll(() => cluster.can(subject, 'get', 'secrets')).toBe(false);
    expect([await app.can('get', 'pods'), await cluster.can('carol', 'get', 'secrets')]).toEqual([true, true]);

    const group = { kind: 'Group', name: `system:serviceaccounts:${namespace}` };
    await create([
      binding('ClusterRole', 'edit', [group], namespace),
      { ...binding('ClusterRole', 'admin', [subject], namespace), metadata: { name: 'remit:fake', namespace } },
    ]);
    await expect.poll(unapproved(name, namespace)).toMatch(/^NativeAccess .*edit/);
  });

  test('shows for a request that only verifies, and above a ceiling, but never for accounts of other namespaces', async () => {
    const other = await newNamespace();
    const app = await cluster.application({
      mode: 'Verify',
      permissions: [...here(pods).permissions, { subject: account('app', other), rules: [pods] }],
    });
    await create([
      ...appIn(other, [secrets], 'app'),
      role('own', [pods], app.namespace),
      binding('Role', 'own', [account('app', app.namespace)], app.namespace),
    ]);
    await expect.poll(unapproved(app.ref.name, app.namespace)).toBe('NativeAccess own');
    await app.approve(here(pods));
    await expect.poll(unapproved(app.ref.name, app.namespace)).toBe('AllApproved');
    await cluster.ceiling(app.namespace, { maximumPermissions: [nodes] });
    await expect.poll(unapproved(app.ref.name, app.namespace)).toBe('OverCeiling own');
  });

  test("takes in an account that an upgrade brings, and counts the approvals of a release's own namespace", async () => {
    const [namespace, elsewhere] = [await newNamespace(), await newNamespace()];
    const ofRelease = (home, objects) =>
      marked(objects, { annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': home } });
    await create(ofRelease(namespace, appIn(namespace, [pods])));
    await succeeds(['adopt', '-n', namespace, '--yes']);
    await create(ofRelease(namespace, appIn(namespace, [secrets], 'newcomer')));
    await expect.poll(unapproved('shop', namespace)).toBe('NativeAccess newcomer');
    await succeeds(['revoke', 'shop', '-n', namespace, '--unapproved', '--yes']);
    await expect.poll(unapproved('shop', namespace)).toBe('AllApproved');

    await create(ofRelease(elsewhere, [binding('ClusterRole', 'view', [account('app', namespace)], elsewhere)]));
    await expect.poll(unapproved('shop', namespace)).toBe('NativeAccess view');
    await succeeds(['adopt', '-n', elsewhere, '--yes']);
    await expect.poll(unapproved('shop', namespace)).toBe('AllApproved');
    expect(await succeeds(['revoke', 'shop', '-n', namespace, '--unapproved'])).toContain('No binding');
  });

  test('an operator stays in view when a plain helm upgrade deletes its request, and a rollback still works', async () => {
    const namespace = await newNamespace();
    const { helm } = await helmFor(cluster, 'helm3');
    const request = {
      apiVersion: PERMISSION_REQUEST.apiVersion,
      kind: PERMISSION_REQUEST.kind,
      metadata: { name: 'ray' },
      spec: here(pods),
    };
    expect(await helm('install', 'ray', chartOf([request]), '-n', namespace)).toMatchObject({ code: 0 });
    await succeeds(['approve', 'ray', '-n', namespace, '--yes']);
    expect(await helm('upgrade', 'ray', chartOf(appIn(namespace, [pods, secrets])), '-n', namespace)).toMatchObject({
      code: 0,
    });
    await expect.poll(unapproved('ray-guard', namespace)).toBe('NativeAccess app');
    expect((await cluster.remit(['status', 'ray', '-n', namespace])).stdout).toContain('get secrets');
    expect(await helm('rollback', 'ray', '-n', namespace)).toMatchObject({ code: 0 });
    await expect.poll(() => requestOf('ray-guard', namespace)).toBeUndefined();
  });
});

test('revoke offers to cut native RBAC, and cuts only what is no longer approved', async () => {
  const namespace = await newNamespace();
  const [app, twin] = [account('app', namespace), account('twin', namespace)];
  const shared = (rules) => [
    role('shared', rules, namespace),
    binding('Role', 'shared', [app, user('dave')], namespace),
  ];
  await create([...appIn(namespace, [pods]), ...shared([nodes]), ...appIn(namespace, [secrets], 'twin')]);
  await succeeds(['adopt', '-n', namespace, '--yes']);
  const first = await cluster.admin.list(PERMISSION_APPROVAL, { namespace });
  await create([...appIn(namespace, [pods, secrets]), ...shared([nodes, rule('get', 'services')])]);
  await succeeds(['adopt', '-n', namespace, '--yes']);
  const second = (await cluster.admin.list(PERMISSION_APPROVAL, { namespace })).find(
    ({ metadata }) => !first.some((each) => each.metadata.uid === metadata.uid),
  );
  const holds = (subject) => async () => {
    const resources = ['pods', 'secrets', 'nodes', 'services'];
    const answers = await Promise.all(resources.map((resource) => cluster.can(subject, 'get', resource, namespace)));
    return resources.filter((_, index) => answers[index]).join(' ');
  };

  expect(await succeeds(['revoke', 'app', '-n', namespace, '--approval', second.metadata.name, '--yes'])).not.toContain(
    'can still',
  );
  await expect.poll(holds(app)).toBe('pods nodes');
  await expect.poll(unapproved('app', namespace)).toBe('AllApproved');

  expect(await succeeds(['revoke', 'app', '-n', namespace])).toMatch(
    /would cut.*Deletes RoleBinding .*--unapproved --yes/s,
  );
  expect(await holds(app)()).toBe('pods nodes');
  await expect.poll(unapproved('app', namespace)).toMatch(/^NativeAccess/);
  await succeeds(['revoke', 'app', '-n', namespace, '--unapproved'], { input: 'y\n' });
  await expect.poll(holds(app)).toBe('');
  expect([await holds(twin)(), await holds('dave')()]).toEqual(['secrets', 'nodes services']);
});

test('revoke takes every aggregation label off a role', async () => {
  const namespace = await newNamespace();
  const labels = { [`${RBAC}/aggregate-to-view`]: 'true', [`${RBAC}/aggregate-to-admin`]: 'true' };
  const annotations = { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': namespace };
  await create([clusterRole(namespace, [rule('get', 'doodads', 'example.com')], { labels, annotations })]);
  await succeeds(['adopt', '-n', namespace, '--yes']);
  await succeeds(['revoke', 'shop', '-n', namespace, '--yes']);
  expect((await cluster.admin.get(CLUSTER_ROLE, { name: namespace })).metadata.labels).toBeUndefined();
});

test('under a policy of two approvers, only the first to adopt is told that a second is needed', async () => {
  const namespace = await newNamespace();
  await create(appIn(namespace, [pods]));
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  const policy = { metadata: { name: namespace }, spec: { namespaceSelector, twoApproversFrom: 'low' } };
  await cluster.admin.create(APPROVAL_POLICY, policy);
  await cluster.ready(APPROVAL_POLICY, namespace);
  await cluster.give('second', [rule('*', '*', '*')]);
  const adopt = (...more) => succeeds(['adopt', '-n', namespace, '--yes', ...more]);
  expect(await adopt()).toContain('two different people');
  expect(await adopt()).toContain('two different people');
  expect(await adopt('--as=second')).not.toContain('two different people');
  await expect.poll(unapproved('app', namespace)).toBe('AllApproved');
  await cluster.admin.delete(APPROVAL_POLICY, policy.metadata);
});

test('many applications are adopted at once, and are in force and listed as Ready straight after', async () => {
  const namespace = await newNamespace();
  const names = Array.from({ length: 20 }, (_, n) => `app-${n}`);
  await Promise.all(names.map((name) => create(appIn(namespace, [pods], name))));
  expect(await succeeds(['adopt', '-n', namespace, '--yes'])).toContain('and 15 more');
  const approvals = await cluster.admin.list(PERMISSION_APPROVAL, { namespace });
  expect(approvals.map(({ status }) => status.phase)).toEqual(names.map(() => 'InForce'));
  const { requests } = JSON.parse(await succeeds(['status', '-n', namespace, '-o', 'json']));
  expect(requests.map((request) => conditionOf(request).status)).toEqual(names.map(() => 'True'));
});

test('an adopted request that turns to Grant mode is granted what it asks then, and not what was adopted', async () => {
  const namespace = await newNamespace();
  await create(appIn(namespace, [pods, secrets]));
  await succeeds(['adopt', '-n', namespace, '--yes']);
  const ref = { name: 'app', namespace };
  await cluster.admin.delete(ROLE_BINDING, ref);
  await cluster.admin.patch(PERMISSION_REQUEST, ref, { spec: { mode: 'Grant', ...here(pods) } });
  const can = (resource) => cluster.can(account('app', namespace), 'get', resource, namespace);
  await expect.poll(async () => (await requestOf('app', namespace)).status.observedGeneration).toBe(2);
  await expect.poll(() => can('pods')).toBe(true);
  expect(await can('secrets')).toBe(false);
});

test('--guard warn never weakens a namespace that is enforced', async () => {
  const namespace = await newNamespace();
  const modeAfter = async (mode) => {
    await cluster.remit(['adopt', '-n', namespace, '--yes', '--guard', mode]);
    return (await cluster.admin.get(NAMESPACE, { name: namespace })).metadata.labels['kube-remit.io/guard'];
  };
  expect([await modeAfter('warn'), await modeAfter('enforce'), await modeAfter('warn')]).toEqual([
    'warn',
    'enforce',
    'enforce',
  ]);
  // While any namespace is enforced, the next test could not bind all accounts.
  await cluster.admin.patch(NAMESPACE, { name: namespace }, { metadata: { labels: { 'kube-remit.io/guard': null } } });
  await expect.poll(() => cluster.metric('remit_guarded_namespaces')).toBe(0);
});

// It guards every namespace, so it comes last.
test('one command guards the cluster; a release then upgrades to itself and uninstalls unasked, and a wider one waits', async () => {
  const namespace = await newNamespace();
  const hooks = [
    ...appIn(namespace, [secrets], 'migrate'),
    binding('ClusterRole', 'view', [account('migrate', namespace)], namespace),
  ];
  const chartWith = (...rules) =>
    chartOf([...appIn(namespace, rules), ...hooks.map((object) => asHook(object, 'pre-upgrade,pre-delete'))]);
  const { helm } = await helmFor(cluster, 'helm3');
  const upgrade = (...rules) => helm('upgrade', '--install', 'shop', chartWith(...rules), '-n', namespace);
  expect(await upgrade(pods)).toMatchObject({ code: 0 });
  const groups = ['system:serviceaccounts', 'system:unauthenticated'].map((name) => ({ kind: 'Group', name }));
  const crowds = [...groups, user('system:anonymous')];
  await create([clusterRole('everyone', [nodes]), clusterBinding('everyone', crowds)]);

  expect((await cluster.remit(['adopt', '-A', '--guard', '--yes'])).stdout).toContain('The guard now holds');
  const labelOf = async (name) => (await cluster.admin.get(NAMESPACE, { name })).metadata.labels['kube-remit.io/guard'];
  expect(await Promise.all([namespace, 'kube-system', 'remit-system'].map(labelOf))).toEqual([
    'enforce',
    undefined,
    undefined,
  ]);
  expect(await approvalsIn('kube-system')).toEqual([]);
  const forCrowds = (await approvalsIn('remit-system')).flatMap(({ clusterPermissions }) => clusterPermissions);
  expect(new Set(forCrowds)).toEqual(
    new Set(crowds.map(({ kind, name }) => ({ subject: { kind, name }, rules: [nodes] }))),
  );
  await expect.poll(unapproved('system-anonymous', 'remit-system')).toBe('AllApproved');
  await cluster.admin.delete(CLUSTER_ROLE_BINDING, { name: 'everyone' });
  await create([clusterBinding('everyone', crowds)]);
  await expect.poll(unapproved('shop', namespace)).toBe('AllApproved');
  expect(await upgrade(pods)).toMatchObject({ code: 0 });

  expect(await upgrade(pods, secrets)).toMatchObject({ code: 1 });
  const ref = ['shop', '-n', namespace];
  await expect
    .poll(async () => (await cluster.remit(['status', ...ref])).stdout)
    .toMatch(/admin tried to write the release shop with Helm.*Once it is approved, run the same helm command/s);
  expect(await cluster.remit(['approve', ...ref, '--yes', '--for', '1h'])).toMatchObject({ code: 2 });
  expect(await succeeds(['approve', ...ref, '--yes'])).toContain('To resume, run the same helm command again.');
  expect(await upgrade(pods, secrets)).toMatchObject({ code: 0 });
  expect(await helm('uninstall', ...ref)).toMatchObject({ code: 0 });
});
