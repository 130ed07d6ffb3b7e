// One cluster is saved and restored into another. The tests run in order, each going on from the last.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { PERMISSION_APPROVAL, PERMISSION_CEILING, PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import { DEFINITIONS } from '../../src/api/definitions.js';
import { CLUSTER_ROLE, NAMESPACE } from '../../src/api/objects.js';
import { APPROVAL_POLICY } from '../../src/api/people-kinds.js';
import { ORGANIZATION, ORGANIZATION_ROLE_TEMPLATE, PROJECT } from '../../src/api/tenancy-kinds.js';
import { waitFor } from '../../src/kube/wait.js';
import { backupText, readBackup } from '../../src/usecases/backup/file.js';
import { restoreBackup } from '../../src/usecases/backup/restore.js';
import { takeBackup } from '../../src/usecases/backup/take.js';
import { readHistory } from '../../src/usecases/people/history.js';
import { requestAccess } from '../../src/usecases/people/request-access.js';
import { useRemit } from '../support/cluster.js';
import { guardHelpers } from '../support/guard.js';
import { recordRbac } from '../support/history.js';
import { here, persistently, REMIT_GROUP, within } from '../support/installed.js';
import { account, binding, clusterRole, role, rule, user } from '../support/manifests.js';
import {
  addViewer,
  answersOf,
  beyond,
  loadStoredCluster,
  STORED_NAMESPACES,
  STORED_SUBJECTS,
} from '../support/stored-cluster.js';
import { tenantObjects } from '../support/tenants.js';

const [source, target] = [useRemit(), useRemit()];
const [PODS, SECRETS, SERVICES] = ['pods', 'secrets', 'services'].map((resource) => rule('get', resource));
const APPS = ['capped', 'roaming', 'follower', 'orphan', 'borrowed', 'retiring', 'brief', 'from-git', 'paired'];
const SUBJECTS = [
  ...STORED_SUBJECTS,
  ...APPS.map((name) => account('app', name)),
  ...['cafe-owner', 'barista', 'climber'].map(user),
];
const NAMESPACES = [
  ...STORED_NAMESPACES,
  'default',
  'capped',
  'paired',
  'borrowed',
  'reborn',
  'retiring',
  'org-cafe',
  'org-cafe--taken',
  'org-climb',
];
const FLUX = { fieldManager: 'kustomize-controller' };

const file = () => join(source.folder, 'backup.json');
const answers = (cluster) => answersOf(cluster, SUBJECTS, NAMESPACES);
const label = (cluster, name, labels) => cluster.admin.patch(NAMESPACE, { name }, { metadata: { labels } });
const remove = (cluster, kind, name, namespace = undefined) => cluster.admin.delete(kind, { name, namespace });

/** The versions of all that a restore may write. */
async function versions() {
  const lists = await Promise.all([NAMESPACE, CLUSTER_ROLE, ...DEFINITIONS].map((kind) => target.admin.list(kind)));
  return lists.flat().map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.resourceVersion}`);
}

async function approved(name, spec, approval = spec) {
  const app = await source.application(spec, name);
  await persistently(() => app.approve(approval));
  return app;
}

async function addApplications() {
  const follows = (role) => ({
    permissions: [{ serviceAccountName: 'app', namespaces: ['default'], clusterRole: role }],
  });
  await source.namespaces('capped');
  await label(source, 'capped', { [`${REMIT_GROUP}/tier`]: 'small' });
  await approved('capped', { ...here(PODS), clusterPermissions: here(SECRETS).permissions });

  await label(source, 'default', { sealed: 'true' });
  const namespaceSelector = { matchExpressions: [{ key: 'sealed', operator: 'DoesNotExist' }] };
  await approved('roaming', { permissions: [{ serviceAccountName: 'app', namespaceSelector, rules: [SERVICES] }] });

  const labels = { 'example.com/to-whole': 'true' };
  await source.admin.create(CLUSTER_ROLE, clusterRole('part', [PODS], { labels }));
  await source.admin.create(CLUSTER_ROLE, {
    ...clusterRole('whole'),
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
  });
  await approved('follower', follows('whole'));
  await approved('orphan', follows('unmade'));

  const features = [{ name: 'dropped', ...here(SECRETS) }];
  const retiring = await approved('retiring', { ...here(PODS), features }, here(PODS, SECRETS));
  await waitFor('the feature', async () => (await retiring.plan('dropped'))?.spec.lastApproved);
  await retiring.update(here(SERVICES));

  const fromGit = await source.application(undefined, 'from-git');
  await source.admin.apply(PERMISSION_REQUEST, { metadata: fromGit.ref, spec: here(PODS) }, FLUX);
  await fromGit.approve(here(PODS));
}

/** The approver holds the rules in two namespaces, one of which is then made again for someone else. */
async function addApprovalThatOutlivedANamespace() {
  await source.namespaces('borrowed', 'reborn');
  const approver = await source.approver([SECRETS], 'borrowed');
  await source.give(approver.name, [SECRETS], 'reborn');
  const set = {
    permissions: [['reborn'], ['reborn', 'borrowed']].flatMap((names) => within(names, SECRETS).permissions),
  };
  const app = await source.application(set, 'borrowed');
  await app.approve(set, approver, { name: 'local' });
  await app.ready();
  await remove(source, NAMESPACE, 'reborn');
  await waitFor('the namespace to go', async () => !(await source.admin.get(NAMESPACE, { name: 'reborn' })));
  await source.namespaces('reborn');
}

/** Pods were approved before the policy, Services by two people, and Secrets by only one. */
async function addTwoApprovers() {
  const app = await approved('paired', here(PODS, SERVICES, SECRETS), here(PODS));
  await waitFor('the first approval', () => app.can('get', 'pods'));
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'paired' } };
  await source.admin.create(APPROVAL_POLICY, {
    metadata: { name: 'two' },
    spec: { namespaceSelector, twoApproversFrom: 'low' },
  });
  await source.ready(APPROVAL_POLICY, 'two');
  await app.approve(here(SERVICES, SECRETS), await source.approver([SERVICES, SECRETS]));
  await app.approve({ ...here(SERVICES), reason: 'seconded' });
}

async function addTenants() {
  const { template, putRole, bind } = tenantObjects(source);
  await source.admin.patch(ORGANIZATION_ROLE_TEMPLATE, { name: 'rbac-admin' }, { spec: { scopes: ['Organization'] } });
  const owners = [user('cafe-owner')];
  await source.admin.create(ORGANIZATION, { metadata: { name: 'cafe', labels: { tier: 'cafe' } }, spec: { owners } });
  await source.ready(ORGANIZATION, 'cafe');
  await source.namespaces('org-cafe--taken');
  await source.admin.create(PROJECT, { metadata: { name: 'taken', namespace: 'org-cafe' }, spec: { owners } });
  // The organization's own role stands in for the wider template of its name.
  await putRole(source.admin, 'org-cafe', 'staff', [PODS]);
  await template({ selector: { matchLabels: { tier: 'cafe' } } }, [PODS, SECRETS], {}, 'staff');
  await bind(source.admin, 'org-cafe', 'staff', ['barista']);

  await source.give('climber', [rule('create', 'organizations', REMIT_GROUP)]);
  await source.admin.as('climber').create(ORGANIZATION, { metadata: { name: 'climb', labels: { plan: 'large' } } });
  await template({ selector: { matchLabels: { plan: 'large' } } }, [SECRETS], {}, 'large');
}

beforeAll(async () => {
  await Promise.all([source, target].map(addViewer));
  await source.controller.whileDown(() => loadStoredCluster(source));
  await addApplications();
  await Promise.all([addApprovalThatOutlivedANamespace(), addTenants()]);
  await addTwoApprovers();
  await source.controller.settle(1000);
});

describe('a backup', () => {
  test('with partial rights fails, and leaves no file', async () => {
    const kinds = DEFINITIONS.filter((kind) => kind.kind !== PERMISSION_CEILING.kind).map(({ plural }) => plural);
    await source.give('reader', [
      rule('list', kinds.join(' '), REMIT_GROUP),
      rule('list', 'namespaces'),
      rule('list', 'clusterroles', CLUSTER_ROLE.group),
      rule('get', 'customresourcedefinitions', 'apiextensions.k8s.io'),
    ]);
    const result = await source.remit(['backup', file(), '--as', 'reader']);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('permissionceilings') });
    expect(existsSync(file())).toBe(false);
  });

  test('needs only the right to read, and says what it leaves out', async () => {
    await source.give('reader', [rule('list', PERMISSION_CEILING.plural, REMIT_GROUP)]);
    const { code, stderr } = await source.remit(['backup', file(), '--as', 'reader']);
    expect(code, stderr).toBe(0);
    expect(stderr).toContain('plain/invalid, which is Invalid');
    expect(stderr).toContain('plain/expired, which has expired');
    expect(stderr).toContain('borrowed/local for reborn');
  });
});

describe('a restore changes nothing', () => {
  test('from a damaged file, for someone who is no admin, or in a dry run', async () => {
    const before = await versions();
    const input = readFileSync(file(), 'utf8').replace(/.*"kind":"PermissionCeiling".*\n/, '');
    expect(await target.remit(['restore', '-'], { input })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('checksum'),
    });
    expect(await target.remit(['restore', file(), '--as', 'viewer'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cluster admin'),
    });
    expect(await target.remit(['restore', file(), '--dry-run'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('It would create'),
    });
    expect(await versions()).toEqual(before);
  });

  test('where a role, label or object of the new cluster would add to the access', async () => {
    await target.admin.create(CLUSTER_ROLE, clusterRole('unmade', [SECRETS]));
    await target.admin.create(
      CLUSTER_ROLE,
      clusterRole('extra', [SECRETS], { labels: { 'example.com/to-whole': 'true' } }),
    );
    await label(target, 'default', { mail: 'yes' });
    await tenantObjects(target).template({}, [SECRETS], {}, 'generous');
    await target.admin.create(PERMISSION_CEILING, {
      metadata: { name: 'small' },
      spec: { maximumPermissions: [rule('*', '*')] },
    });
    await target.controller.settle();
    const before = await versions();

    const { code, stdout } = await target.remit(['restore', file()]);
    expect(code).toBe(1);
    for (const text of ['ClusterRole unmade', 'ClusterRole whole', 'mail=yes', 'generous is not in', 'small differs'])
      expect(stdout).toContain(text);
    expect(await versions()).toEqual(before);

    await label(target, 'default', { mail: null });
    await remove(target, ORGANIZATION_ROLE_TEMPLATE, 'generous');
    await remove(target, PERMISSION_CEILING, 'small');
    expect((await target.remit(['restore', file(), '--dry-run'])).code).toBe(1);
    expect((await target.remit(['restore', file(), '--dry-run', '--accept-wider-roles'])).code).toBe(0);
    for (const name of ['unmade', 'extra']) await remove(target, CLUSTER_ROLE, name);
  });

  test('in the installation that the backup came from', async () => {
    expect(await source.remit(['restore', file()])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('--again'),
    });
  });
});

describe('a restore', () => {
  test('gives the same answers, and at no moment more, however often it is cut off', async () => {
    const brief = await source.application(within(['default'], SECRETS), 'brief');
    const expiresAt = Date.now() + 5000;
    await brief.approve({ ...within(['default'], SECRETS), expiresAt: new Date(expiresAt).toISOString() }, undefined, {
      name: 'brief',
    });
    await brief.ready();
    expect((await source.remit(['backup', file()])).code).toBe(0);
    await sleep(expiresAt + 1000 - Date.now());
    await expect.poll(() => brief.can('get', 'secrets', 'default')).toBe(false);

    const expected = await answers(source);
    expect(expected).toEqual(
      expect.arrayContaining([
        'app get pods default',
        'app get secrets borrowed',
        'app get secrets retiring',
        'app get pods paired',
        'app get services paired',
        'barista get pods org-cafe',
      ]),
    );
    for (const line of [
      'app get secrets reborn',
      'app get services default',
      'app get secrets paired',
      'climber get secrets org-climb',
    ])
      expect(expected).not.toContain(line);

    const history = await recordRbac(target.admin);
    const backup = await readBackup(file());
    const cutOff = new Error('cut off');
    let result = cutOff;
    let attempts = 0;
    for (; result === cutOff; attempts++) {
      let writesLeft = 14;
      const beforeWrite = () => {
        if (writesLeft-- <= 0) throw cutOff;
      };
      result = await restoreBackup(target.admin.with({ beforeWrite }), backup, { namespace: 'remit-system' }).catch(
        (error) => error,
      );
    }
    expect(result).toMatchObject({ outcome: 'restored', refused: [] });
    expect(attempts).toBeGreaterThan(5);

    await target.controller.settle(1000);
    expect(await answers(target)).toEqual(expected);
    const [original] = (await recordRbac(source.admin)).stop();
    expect(history.stop().flatMap((state) => beyond(state, original, SUBJECTS, NAMESPACES))).toEqual([]);
  });

  test('keeps when an approval ends, who first gave it, and that it ends with its namespace', async () => {
    const approval = (namespace, name) => target.admin.get(PERMISSION_APPROVAL, { name, namespace });
    expect((await approval('plain', 'expiring')).spec.expiresAt).toBe('2099-01-01T00:00:00Z');
    expect((await approval('local', 'tool')).metadata.annotations[`${REMIT_GROUP}/first-approved-by`]).toBe('erin');
    expect(await approval('borrowed', 'local')).toMatchObject({
      spec: within(['borrowed'], SECRETS),
      // The stamp has it, so it held from the first moment.
      metadata: { annotations: { [`${REMIT_GROUP}/local-entries`]: '0' } },
      status: { localEntries: [0] },
    });
  });

  test('brings the policies and the history along', async () => {
    expect((await target.admin.get(APPROVAL_POLICY, { name: 'two' })).spec.twoApproversFrom).toBe('low');
    const historyOf = async ({ admin }) => (await readHistory(admin, { namespace: 'paired' })).records;
    expect(await historyOf(source)).toHaveLength(3);
    expect(await historyOf(target)).toEqual(expect.arrayContaining(await historyOf(source)));
  });

  test('leaves a GitOps tool able to take a field away', async () => {
    const canGetPods = () => target.can(account('app', 'from-git'), 'get', 'pods', 'from-git');
    expect(await canGetPods()).toBe(true);
    const metadata = { name: 'from-git', namespace: 'from-git' };
    await target.admin.apply(PERMISSION_REQUEST, { metadata, spec: { keepPreviousFor: '0s' } }, FLUX);
    await expect.poll(canGetPods).toBe(false);
    await target.admin.apply(PERMISSION_REQUEST, { metadata, spec: here(PODS) }, FLUX);
  });

  test('brings back what was revoked since only on request, and goes on past an object that is refused', async () => {
    const canRead = () => target.can(account('tool', 'local'), 'get', 'secrets', 'local');
    await remove(target, PERMISSION_APPROVAL, 'tool', 'local');
    expect(await target.remit(['restore', file()])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('already'),
    });
    await target.controller.settle();
    expect(await canRead()).toBe(false);

    const backup = await readBackup(file());
    const misnamed = {
      apiVersion: PROJECT.apiVersion,
      kind: PROJECT.kind,
      metadata: { name: 'a--b', namespace: 'org-shop' },
      spec: {},
    };
    const own = ({ apiVersion, kind }, spec) => ({
      apiVersion,
      kind,
      metadata: { name: 'odd', namespace: 'local' },
      spec,
    });
    const declined = [
      own(PERMISSION_REQUEST, { keepPreviousFor: 'never', declinedFeatures: ['extra'] }),
      own(PERMISSION_APPROVAL, { request: 'odd', feature: 'extra', ...here(SECRETS) }),
    ];
    writeFileSync(file(), backupText({ ...backup, objects: [...backup.objects, misnamed, ...declined] }));
    const { code, stdout } = await target.remit(['restore', file(), '--again']);
    expect([code, stdout]).toEqual([1, expect.stringContaining('refused Project org-shop/a--b')]);
    await expect.poll(canRead).toBe(true);
    expect(await target.admin.get(PERMISSION_APPROVAL, declined[1].metadata)).toBeUndefined();
  });
});

describe('a restore with --again', () => {
  const restore = (client, backup) => restoreBackup(client, backup, { namespace: 'remit-system', again: true });
  const approvalsIn = (namespace) => source.admin.list(PERMISSION_APPROVAL, { namespace });
  async function backUp() {
    await source.controller.settle();
    return (await takeBackup(source.admin)).backup;
  }

  test('lets the guard count neither one person twice nor a declined feature, between any two writes', async () => {
    const { guarded, put } = guardHelpers(source);
    const home = await guarded();
    const ref = { name: 'app', namespace: home.name };
    const spec = { features: [{ name: 'unwanted', ...here(PODS) }], declinedFeatures: ['unwanted'] };
    await source.admin.create(PERMISSION_REQUEST, { metadata: ref, spec });
    await home.approve({ feature: 'unwanted', ...here(PODS) });
    await source.controller.settle();
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': home.name } };
    const policy = { metadata: { name: home.name }, spec: { namespaceSelector, twoApproversFrom: 'low' } };
    await source.admin.create(APPROVAL_POLICY, policy);
    await source.ready(APPROVAL_POLICY, home.name);
    const keen = await source.approver([SECRETS]);
    for (const name of ['once', 'twice'])
      await keen.create(PERMISSION_APPROVAL, {
        metadata: { ...ref, name },
        spec: { request: 'app', ...here(SECRETS) },
      });
    const backup = await backUp();
    for (const { metadata } of await approvalsIn(home.name))
      if (metadata.name !== 'once') await remove(source, PERMISSION_APPROVAL, metadata.name, home.name);
    await remove(source, PERMISSION_REQUEST, 'app', home.name);

    const wanted = { pods: PODS, secrets: SECRETS };
    for (const [name, each] of Object.entries(wanted)) await put(role(name, [each], home.name));
    const admitted = new Set();
    const client = source.admin.with({});
    const create = client.create.bind(client);
    client.create = async (...args) => {
      const created = await create(...args);
      if (created.metadata.namespace !== home.name) return created;
      await source.controller.settle(100);
      for (const name of Object.keys(wanted))
        if (!(await put(binding('Role', name, [home.app], home.name)))) admitted.add(name);
      return created;
    };
    expect(await restore(client, backup)).toMatchObject({ outcome: 'restored', refused: [] });
    expect([(await approvalsIn(home.name)).length, ...admitted]).toEqual([3]);

    await home.approve(here(SECRETS));
    expect(await put(binding('Role', 'secrets', [home.app], home.name))).toBeUndefined();
  });

  test('brings back timed access with its own approval', async () => {
    const app = await source.application(undefined);
    const dev = await source.approver();
    const canView = () => source.can(dev.name, 'get', 'pods', app.namespace);
    await requestAccess(dev, app.ref, { role: 'view', for: '1h', reason: 'to look' });
    const approval = await app.approve({ permissions: [{ subject: user(dev.name), clusterRole: 'view' }] });
    await app.ready();
    const backup = await backUp();
    await app.revoke(approval);
    await remove(source, PERMISSION_REQUEST, app.name, app.namespace);
    await expect.poll(canView).toBe(false);
    expect(await restore(source.admin, backup)).toMatchObject({ outcome: 'restored', refused: [] });
    await expect.poll(canView).toBe(true);
    expect(await restore(source.admin, backup)).toMatchObject({ outcome: 'restored', created: [] });
  });

  test('leaves alone a namespace that others have made anew, where the backup came from and where it went', async () => {
    const backups = [await backUp(), await readBackup(file())];
    const remake = async (cluster, backup) => {
      await remove(cluster, ORGANIZATION, 'cafe');
      for (const name of ['org-cafe', 'capped']) await remove(cluster, NAMESPACE, name);
      for (const name of ['org-cafe', 'capped']) {
        await expect.poll(() => cluster.admin.get(NAMESPACE, { name })).toBeUndefined();
        await cluster.namespaces(name);
      }
      const result = await restore(cluster.admin, backup);
      await cluster.controller.settle();
      for (const name of ['org-cafe', 'capped']) {
        expect.soft(Object.keys((await cluster.admin.get(NAMESPACE, { name })).metadata.labels)).toHaveLength(1);
        expect.soft(result.omissions).toContainEqual({ cause: 'remade', namespace: name });
      }
      expect(await cluster.can('cafe-owner', 'create', `projects.${REMIT_GROUP}`, 'org-cafe')).toBe(false);
      expect(await cluster.can(account('app', 'capped'), 'get', 'pods', 'capped')).toBe(false);
    };
    await Promise.all([source, target].map((cluster, at) => remake(cluster, backups[at])));
  });
});
