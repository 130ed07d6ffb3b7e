import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkLock, lockText, parseLock } from '../../src/analysis/lock.js';
import { covers } from '../../src/rbac/algebra.js';
import { atoms } from '../../src/rbac/rule.js';
import { folderWith, remit } from '../support/cli.js';
import { rules } from '../support/generators.js';
import { binding, clusterBinding, clusterRole, csv, operator, packageOf, rule, yaml } from '../support/manifests.js';

const SETTINGS = { request: 'app', namespace: 'default' };
const V1 = yaml(operator([rule('get', 'pods endpoints')]));
const V2 = yaml(operator([rule('get', 'pods secrets')]));

function project(files) {
  const cwd = folderWith(files);
  const path = join(cwd, 'remit.lock.yaml');
  return {
    run: (...args) => remit(args, { cwd }),
    lock: () => readFileSync(path, 'utf8'),
    edit: (change) => writeFileSync(path, change(readFileSync(path, 'utf8'))),
  };
}

test('equal meaning gives the same bytes, and check passes exactly what the lock covers', () => {
  const property = fc.property(rules, rules, (locked, asked) => {
    const text = lockText([packageOf(operator(locked))], SETTINGS);
    const rewritten = [...operator([...atoms(locked)].reverse()).reverse(), binding('ClusterRole', 'app')];
    expect(lockText([packageOf(rewritten)], SETTINGS)).toBe(text);
    expect(checkLock([packageOf(operator(asked))], parseLock(text, 'lock')).widened).toBe(!covers(locked, asked));
  });
  fc.assert(property, { seed: 5, numRuns: 60 });
});

test('lock appends what is new, and --prune drops what is no longer asked for', async () => {
  const { run, lock } = project({ 'v1.yaml': V1, 'v2.yaml': V2 });
  expect((await run('check', 'v1.yaml')).code).toBe(2);
  await run('lock', 'v1.yaml');
  const first = lock();
  expect(await run('check', 'v2.yaml')).toMatchObject({ code: 1, stdout: expect.stringContaining('every Secret') });
  expect((await run('review', 'v2.yaml', '--lock', 'remit.lock.yaml')).stdout).not.toContain('pods');

  await run('lock', 'v2.yaml');
  expect(lock().startsWith(first)).toBe(true);
  expect(lock().slice(first.length)).not.toContain('pods');
  expect((await run('lock', 'v2.yaml')).stderr).toContain('up to date');
  for (const version of ['v1.yaml', 'v2.yaml']) expect((await run('check', version)).code).toBe(0);

  await run('lock', 'v2.yaml', '--prune');
  expect((await run('check', 'v1.yaml')).code).toBe(1);
  const fresh = project({ 'other-name.yaml': V2 });
  await fresh.run('lock', 'other-name.yaml');
  expect(lock()).toBe(fresh.lock());
});

test('what --own-api accepted is no loss, until the package stops using the group', async () => {
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: { group: 'example.com', scope: 'Namespaced', names: { plural: 'widgets', kind: 'Widget' } },
  };
  const [own, pods] = [rule('get update', 'widgets', 'example.com'), rule('get', 'pods')];
  const { run } = project({
    'both.yaml': yaml(crd, operator([own, pods])),
    'own.yaml': yaml(crd, operator([own])),
    'pods.yaml': yaml(crd, operator([pods])),
  });
  await run('lock', 'both.yaml', '--own-api');
  expect((await run('check', 'both.yaml')).stdout).not.toMatch(/loses|prune/);
  expect((await run('check', 'own.yaml')).stdout).toMatch(/loses +get pods[^]*remit lock --prune --own-api/);
  expect((await run('check', 'pods.yaml')).stdout).toMatch(/loses .*example.com/);
});

test('check needs no flags after lock, even with the lock inside the source', async () => {
  const { run } = project({
    'all.yaml': yaml(
      csv({ permissions: [{ serviceAccountName: 'app', rules: [rule('get', 'secrets')] }] }),
      clusterBinding('elsewhere'),
      binding('Role', 'elsewhere'),
      clusterRole('system:discovery', [rule('get', 'pods')], { labels: { 'example.com/aggregate-to-x': 'true' } }),
    ),
  });
  expect((await run('lock', '.', '-n', 'ops', '--install-mode', 'OwnNamespace')).code).toBe(0);
  expect((await run('check', '.')).code).toBe(0);
  expect((await run('check', '.', '--install-mode', 'AllNamespaces')).code).toBe(1);
  expect(await run('lock', '.', '-n', 'other')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('in namespace ops'),
  });
});

test('an edited lock is read as the cluster would read it', async () => {
  const { run, edit, lock } = project({ 'v1.yaml': V1 });
  await run('lock', 'v1.yaml');
  edit((text) => `\ufeff${text.replaceAll('\n', '\r\n')}`);
  expect((await run('check', 'v1.yaml')).code).toBe(0);
  edit((text) => `${text}  expiresAt: 2020-01-01T00:00:00Z\n`);
  expect((await run('check', 'v1.yaml')).code).toBe(1);
  edit((text) => text.replace('resources:', 'resource:'));
  const broken = lock();
  expect(await run('lock', 'v1.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/remit.lock.yaml:\d+: .*did you mean "resources"/),
  });
  expect(lock()).toBe(broken);
});

test('a lock of format 1 still opens', () => {
  const stored = `apiVersion: kube-remit.io/v1alpha1
kind: PermissionApproval
metadata:
  name: app-0
  namespace: default
  annotations:
    kube-remit.io/lock: '{"version":1,"releaseName":"app","unresolved":[{"kind":"role","reference":"Role x","subject":{"kind":"ServiceAccount","name":"app","namespace":"default"},"namespace":"default"}]}'
spec:
  request: app
  clusterPermissions:
    - {serviceAccountName: app, rules: [{apiGroups: [''], resources: [endpoints, pods], verbs: [get]}]}
`;
  expect(checkLock([packageOf(V1 + yaml(binding('Role', 'x')))], parseLock(stored, 'lock'))).toMatchObject({
    widened: false,
    lost: [],
  });
});
