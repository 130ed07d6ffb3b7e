import { describe, expect, test } from 'vitest';
import { diff } from '../../../src/analysis/diff.js';
import { beyondLock, checkLock, lockText, parseLock } from '../../../src/analysis/lock.js';
import { unite } from '../../../src/analysis/parts.js';
import { worldOfHoldings } from '../../../src/analysis/paths/grant-world.js';
import { review } from '../../../src/analysis/review.js';
import { upgradeReport } from '../../../src/report/diff-report.js';
import { describeRule } from '../../../src/report/words.js';
import {
  account,
  binding,
  clusterBinding,
  clusterRole,
  operator,
  packageOf,
  RBAC,
  role,
  rule,
  serviceAccount,
} from '../../support/manifests.js';

const object = (apiVersion, kind, content, name = 'web') => ({ apiVersion, kind, metadata: { name }, ...content });
const change = (before, after) =>
  diff(packageOf([serviceAccount(), ...before]), packageOf([serviceAccount(), ...after]));
const gains = (before, after) => change(before, after).widened;
const levels = ({ findings }) => Object.fromEntries(findings.map(({ id, level }) => [id, level]));
const lockOf = (pkg) => parseLock(lockText([pkg], { request: 'app', namespace: 'default' }), 'lock');

describe('installers', () => {
  const release = (spec = {}) =>
    object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {
      spec: { interval: '10m', chartRef: { kind: 'OCIRepository', name: 'web' }, ...spec },
    });
  const repository = (spec = {}) =>
    object('source.toolkit.fluxcd.io/v1', 'OCIRepository', {
      spec: { interval: '1h', url: 'oci://example.com/web', ref: { tag: '1.0.0' }, ...spec },
    });
  const application = (spec = {}) =>
    object('argoproj.io/v1alpha1', 'Application', { spec: { source: { repoURL: 'https://example.com/a' }, ...spec } });
  const values = (text, more = {}) => object('v1', 'ConfigMap', { data: { 'values.yaml': text, ...more } });
  const secret = (text) => object('v1', 'Secret', { data: { ROLE: btoa(text) } });
  const reading = release({ valuesFrom: [{ kind: 'ConfigMap', name: 'web' }] });
  const remote = release({ kubeConfig: { secretRef: { name: 'web' } } });
  const substituting = object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', {
    spec: { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'web' }] } },
  });

  test.for([
    ["a source's tag", [release(), repository()], [release(), repository({ ref: { tag: '2.0.0' } })]],
    ["a source's URL", [release(), repository()], [release(), repository({ url: 'oci://example.org/web' })]],
    ['a source whose release is elsewhere', [repository()], [repository({ ref: { semver: '*' } })]],
    ['a value that is named like a timing', [release()], [release({ values: { interval: '1m' } })]],
    ['an emptied value', [release({ values: { a: 1 } })], [release({ values: { a: 1, rbac: {} } })]],
    ['a value set to null', [release({ values: { a: 1 } })], [release({ values: { a: 1, limit: null } })]],
    ['the account that installs', [release({ serviceAccountName: 'weak' })], [release()]],
    ['values in a ConfigMap', [reading, values('admin: false')], [reading, values('admin: true')]],
    ['the credentials that install', [remote, secret('weak')], [remote, secret('strong')]],
    ['variables in a Secret', [substituting, secret('view')], [substituting, secret('admin')]],
    ["an Application's revision", [application()], [application({ source: { targetRevision: 'next' } })]],
    ['an unknown kind with a chart', [], [object('example.com/v1', 'Addon', { spec: { chart: 'web' } })]],
  ])('%s is a gain', ([, before, after]) => expect(gains(before, after)).toBe(true));

  test.for([
    ['an interval', [release(), repository()], [release({ interval: '1m' }), repository({ interval: '2h' })]],
    ['retries', [release()], [release({ timeout: '5m', install: { remediation: { retries: 3 } } })]],
    ["Argo CD's retries", [application()], [application({ syncPolicy: { retry: { limit: 5 } } })]],
    ['status', [release()], [{ ...release(), status: { observedGeneration: 2 } }]],
    ['a comment in values', [reading, values('a: 1')], [reading, values('# why\na:   1', { unread: 'x' })]],
    ['a ConfigMap that nothing reads', [release(), values('a: 1')], [release(), values('a: 2')]],
    ['removing the release', [release(), repository()], [repository()]],
  ])('%s is no gain', ([, before, after]) => expect(gains(before, after)).toBe(false));

  test('a review points to the command that follows them', () => {
    expect(review(packageOf([release()])).notes).toEqual([{ type: 'has-applications' }]);
  });

  test('a lock that holds the hash of a whole installer accepts that installer, and no other', () => {
    const lock = lockOf(packageOf([serviceAccount()]));
    const reference = 'HelmRelease web 27564978012c962a0188';
    lock.parts[0].unresolved.push({ kind: 'installer', reference, namespace: null });
    expect(checkLock([packageOf([release()])], lock).widened).toBe(false);
    expect(checkLock([packageOf([release({ values: { a: 1 } })])], lock).widened).toBe(true);
    expect(checkLock([packageOf([release(), repository()])], lock).unresolved).toMatchObject([{ feeds: true }]);
  });
});

describe('objects from which a controller grants', () => {
  const custom = (spec) => object('example.com/v1', 'Thing', { spec });
  const policy = (entry) => object('kyverno.io/v1', 'ClusterPolicy', { spec: { rules: [{ name: 'a', ...entry }] } });
  const generating = (kinds) =>
    policy({ match: { resources: { kinds } }, generate: { apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', clone: {} } });

  test.for([
    ['a known kind', object('capsule.clastix.io/v1beta2', 'Tenant', { spec: { owners: [{ name: 'ann' }] } })],
    ['a generate rule', generating(['Namespace'])],
    ['a rule that changes bindings', policy({ match: { resources: { kinds: ['RoleBinding'] } }, mutate: {} })],
    ['a rule that copies bindings', policy({ generate: { cloneList: { kinds: [`${RBAC}/v1/RoleBinding`] } } })],
    [
      'an admission policy that changes RBAC',
      object('admissionregistration.k8s.io/v1', 'MutatingAdmissionPolicy', {
        spec: { matchConstraints: { resourceRules: [{ apiGroups: [RBAC] }] } },
      }),
    ],
    [
      'a mutation of bindings',
      object('mutations.gatekeeper.sh/v1', 'ModifySet', { spec: { applyTo: [{ groups: [RBAC] }] } }),
    ],
    ['an identity mapping', object('iamauthenticator.k8s.aws/v1alpha1', 'IAMIdentityMapping', { spec: {} })],
    [
      'a namespace that is handed to an Argo CD',
      object('v1', 'Namespace', { metadata: { name: 'a', labels: { 'argocd.argoproj.io/managed-by': 'b' } } }),
    ],
    ['a named ClusterRole', custom({ teams: [{ clusterRole: 'admin' }] })],
    ['subjects beside a role', custom({ subjects: [account()], role: 'admin' })],
    ['rules', custom({ access: [rule('get', 'secrets')] })],
    ['a binding as text', custom({ template: JSON.stringify(clusterBinding('admin')) })],
    ['a binding in a Secret', object('v1', 'Secret', { data: { a: btoa(JSON.stringify(clusterBinding('admin'))) } })],
    [
      'aws-auth',
      {
        ...object('v1', 'ConfigMap', { data: { mapUsers: '[]' } }),
        metadata: { name: 'aws-auth', namespace: 'kube-system' },
      },
    ],
  ])('%s is a gain until it is locked', ([, granting]) => {
    expect(levels(change([], [granting]))).toEqual({ 'indirect-grant': 'high' });
    expect(checkLock([packageOf([granting])], lockOf(packageOf([granting]))).widened).toBe(false);
  });

  test('a change in where a rule applies is a gain', () => {
    expect(gains([generating(['Namespace'])], [generating(['ConfigMap'])])).toBe(true);
  });

  test.for([
    [
      'a policy that only validates bindings',
      policy({ validate: { pattern: { roleRef: { name: '!cluster-admin' } } } }),
    ],
    [
      'a FlowSchema',
      object('flowcontrol.apiserver.k8s.io/v1', 'FlowSchema', {
        spec: { rules: [{ resourceRules: [rule('*', '*')] }] },
      }),
    ],
    ['a policy that changes pods', policy({ match: { resources: { kinds: ['Pod'] } }, mutate: {} })],
    ['alerting rules', custom({ groups: [{ rules: [{ alert: 'Down' }] }], role: 'primary' })],
  ])('%s is none', ([, harmless]) => expect(gains([], [harmless])).toBe(false));
});

describe('security context constraints', () => {
  const constraint = (content) => object('security.openshift.io/v1', 'SecurityContextConstraints', content);
  const users = ['system:serviceaccount:default:app'];

  test('a new user, and a constraint that opens further, are gains', () => {
    const open = { allowPrivilegedContainer: true };
    expect(change([constraint(open)], [constraint({ ...open, users })]).findings).toMatchObject([
      { id: 'shipped-scc', level: 'high', subject: account() },
    ]);
    expect(gains([constraint({})], [constraint({ groups: ['system:authenticated'] })])).toBe(true);
    expect(levels(change([constraint({})], [constraint({ volumes: ['hostPath'] })]))).toEqual({
      'shipped-scc': 'high',
    });
    expect(gains([constraint({ ...open, users })], [constraint(open)])).toBe(false);
  });
});

test('a package is no wider than itself', () => {
  const pkg = packageOf(operator([rule('get', 'pods')]));
  expect(diff(pkg, pkg)).toMatchObject({ widened: false, lost: [] });
});

test('a pod that moves to an account from outside the package is a gain', () => {
  const pod = (serviceAccountName) => object('v1', 'Pod', { spec: { serviceAccountName } });
  expect(change([pod('app')], [pod('other')]).unresolved).toMatchObject([
    { kind: 'account', subject: account('other') },
  ]);
  expect(gains([pod('other')], [pod('app')])).toBe(false);
});

test.for([
  ['monitoring.coreos.com/v1', 'Prometheus', (name) => ({ serviceAccountName: name })],
  ['sparkoperator.k8s.io/v1beta2', 'SparkApplication', (name) => ({ driver: { serviceAccount: name } })],
  ['example.com/v1', 'Runner', (name) => ({ pools: [{ pod: { serviceAccountName: name } }] })],
])('so is a %s %s whose pods do', ([apiVersion, kind, specFor]) => {
  const runner = (name) => object(apiVersion, kind, { spec: specFor(name) });
  expect([gains([], [runner('app')]), gains([runner('app')], [runner('other')])]).toEqual([false, true]);
});

describe('an account that may exist already', () => {
  const pod = (serviceAccountName, namespace) => ({
    ...object('v1', 'Pod', { spec: { serviceAccountName } }),
    metadata: { name: 'web', namespace },
  });
  const shipped = (name, namespace) => [serviceAccount(name, namespace), pod(name, namespace)];
  const bound = [clusterBinding('view', [account('prometheus')])];
  const claimed = (name, namespace) => operator([rule('get', 'pods')], name, namespace);
  const movingTo = (name, namespace) => [claimed(name, namespace), [...claimed(name, namespace), pod(name, namespace)]];

  test.for([
    ['one that is shipped into kube-system', [], shipped('coredns', 'kube-system')],
    ['default in kube-system', [], [pod(undefined, 'kube-system')]],
    ["one that is shipped into an installer's namespace", [], shipped('kustomize-controller', 'flux-system')],
    ['a stock one that it shipped and granted to', ...movingTo('kube-proxy', 'kube-system')],
    ["an installer's that it shipped and granted to", ...movingTo('helm-controller', 'flux-system'), 'diff only'],
    ['one that the package only granted to', bound, [...bound, pod('prometheus')]],
    ['one that it granted to and now ships', bound, [...bound, ...shipped('prometheus')], 'diff only'],
    ['one that is shipped into a namespace that is new to it', [], shipped('prometheus', 'monitoring'), 'diff only'],
  ])('%s is a gain', ([, before, after, only]) => {
    expect(change(before, after).unresolved).toMatchObject([{ kind: 'account' }]);
    expect(gains(after, after)).toBe(false);
    if (!only) expect(checkLock([packageOf(after)], lockOf(packageOf(before))).widened).toBe(true);
    expect(checkLock([packageOf(after)], lockOf(packageOf(after))).widened).toBe(false);
  });

  test.for([
    ['a new one in its own namespace', shipped('cache')],
    ['default elsewhere', [pod(undefined, 'web')]],
    ['one in a namespace that it creates', [object('v1', 'Namespace', {}), ...shipped('cache', 'web')]],
  ])('%s is none', ([, after]) => expect(gains([], after)).toBe(false));

  test('the report names a new account that it could not check', () => {
    const heading = { source: 'app', namespace: 'default' };
    expect(upgradeReport(change([], shipped('cache')), heading, heading).notes).toEqual([
      expect.stringMatching(/ServiceAccount default\/cache.*not checked/),
    ]);
  });

  test('on a cluster that binds it, so is one in its own namespace', () => {
    const holdings = [{ subject: account('cache'), namespace: null, rules: [rule('get', 'pods')] }];
    const { unresolved } = diff(packageOf([serviceAccount()]), packageOf(shipped('cache')), worldOfHoldings(holdings));
    expect(unresolved).toMatchObject([{ subject: account('cache') }]);
  });

  test("the OLM gate's stored name for one is put into words", () => {
    const resourceNames = ['ServiceAccount a/big ServiceAccount a/big in the cluster'];
    expect(describeRule(rule('accept', 'unresolved', 'kube-remit.io', { resourceNames }))).toBe(
      'accept pods that run as ServiceAccount a/big',
    );
  });
});

describe('risks that take two steps', () => {
  const CERTIFICATES = 'certificates.k8s.io';
  const approves = clusterRole('approves', [rule('update', 'certificatesigningrequests/approval', CERTIFICATES)]);
  const asks = clusterRole('asks', [rule('create', 'certificatesigningrequests', CERTIFICATES)]);
  const group = (name) => ({ kind: 'Group', name });

  test.for([
    [account(), group('system:serviceaccounts:default'), 'critical'],
    [group('system:serviceaccounts:default'), account(), 'critical'],
    [group('system:serviceaccounts:default'), group('system:authenticated'), 'critical'],
    [account(), group('system:serviceaccounts:other'), undefined],
  ])('%j approves certificates, and %j comes to ask for them', ([approver, asker, level]) => {
    const before = [approves, clusterBinding('approves', [approver])];
    const after = [...before, asks, clusterBinding('asks', [asker])];
    expect(levels(change(before, after))['issue-certificates']).toBe(level);
    const beyond = unite(beyondLock([packageOf(after)], lockOf(packageOf(before)).parts));
    expect(levels(review(packageOf(after), beyond))['issue-certificates']).toBe(level);
  });

  test.for([
    [rule('create', 'pods'), 'default', 'critical'],
    [rule('create', 'serviceaccounts/token', '', { resourceNames: ['boss'] }), 'default', 'critical'],
    [rule('create', 'serviceaccounts/token', '', { resourceNames: ['app'] }), 'default', undefined],
    [rule('create', 'pods'), 'other', undefined],
  ])('%j in %s, beside a cluster admin', ([route, namespace, level]) => {
    const boss = operator([rule('*', '*', '*')], 'boss');
    const after = [...boss, role('app', [route], namespace), binding('Role', 'app', [account()], namespace)];
    expect(levels(change(boss, after))['through-account']).toBe(level);
  });
});

describe('a request under a namespace selector', () => {
  const entry = (matchLabels, ...rules) => ({ serviceAccountName: 'app', namespaceSelector: { matchLabels }, rules });
  const requesting = (...permissions) =>
    packageOf([object('kube-remit.io/v1alpha1', 'PermissionRequest', { spec: { permissions } }, 'app')]);
  const [pods, secrets] = [rule('get', 'pods'), rule('get', 'secrets')];

  test('is critical where it may reach kube-system, and its lock approves the selector', () => {
    const pkg = requesting(entry({}, rule('*', '*', '*')));
    expect(levels(review(pkg))['full-control']).toBe('critical');
    expect(lockOf(pkg).text).toMatch(/^ +namespaceSelector:/m);
    expect(checkLock([pkg], lockOf(pkg)).widened).toBe(false);
  });

  test('exceeds its lock with a wider selector, more rules or a second entry', () => {
    const lock = lockOf(requesting(entry({ team: 'a' }, pods)));
    const exceeds = (...entries) => checkLock([requesting(...entries)], lock).widened;
    expect(exceeds(entry({ team: 'a', tier: 'b' }, pods))).toBe(false);
    expect(exceeds(entry({}, pods))).toBe(true);
    expect(exceeds(entry({ team: 'a' }, pods, secrets))).toBe(true);
    expect(exceeds(entry({ team: 'a' }, pods), entry({ team: 'a' }, secrets))).toBe(true);
  });
});
