// The steps that need a kubelet, a cloud or a controller, and what the search does with many. test/cluster walks the rest.
import { expect, test } from 'vitest';
import { diff } from '../../../src/analysis/diff.js';
import { review } from '../../../src/analysis/review.js';
import { surveyOf } from '../../../src/analysis/scan/survey.js';
import { approvalReport } from '../../../src/report/application-report.js';
import { reviewReport } from '../../../src/report/review-report.js';
import { toText } from '../../../src/report/text.js';
import {
  account,
  binding,
  clusterBinding,
  clusterRole,
  packageOf,
  RBAC,
  role,
  rule,
  serviceAccount,
} from '../../support/manifests.js';
import { admin, CONTROL_PLANE, holder, namespace, node, pod, PRIVILEGED, workload } from '../../support/workloads.js';
import { scanOf, snapshotOf, stepsOf } from './support.js';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const boss = (spec = {}) => [
  namespace('ops'),
  admin('boss', 'ops'),
  pod('boss', 'ops', 'boss', { nodeName: 'one', ...spec }),
];
const me = (rules) => holder('me', 'app', rules);
const mounting = (path, readOnly, more = {}) => ({
  volumes: [{ name: 'host', hostPath: { path } }],
  container: { volumeMounts: [{ name: 'host', mountPath: '/host', readOnly }] },
  ...more,
});

test.for([
  [PRIVILEGED, true],
  [{ ...PRIVILEGED, nodeName: 'two' }, false],
  [mounting('/', true), true],
  [mounting('/', true, { securityContext: { runAsUser: 65_534 } }), false],
  [mounting('/var/run/', true), true],
  [mounting('/var/log', false), false],
  [mounting('/opt/cni/bin', false), true],
  [mounting('/opt/cni/bin', true), false],
  [{ hostNetwork: true }, false],
])('a pod with %j takes the tokens on its node: %s', async ([spec, does]) => {
  const scan = await scanOf([
    boss(),
    serviceAccount('me', 'app'),
    pod('mine', 'app', 'me', { nodeName: 'one', ...spec }),
  ]);
  expect(stepsOf(scan, 'me')).toEqual(does ? ['leave-pod', 'node-token'] : undefined);
});

test("an account's token does not lead into its privileged pod, but exec does", async () => {
  const agent = [
    boss(),
    serviceAccount('agent', 'app'),
    pod('agent', 'app', 'agent', { nodeName: 'one', ...PRIVILEGED }),
  ];
  expect(
    stepsOf(await scanOf([agent, me({ local: [rule('create', 'serviceaccounts/token')] })]), 'me'),
  ).toBeUndefined();
  expect(stepsOf(await scanOf([agent, me({ local: [rule('get', 'pods/exec')] })]), 'me')).toEqual([
    'enter-pod',
    'leave-pod',
    'node-token',
  ]);
});

test.for([
  [{ wide: [rule('get', 'nodes/proxy')] }, {}, ['node-proxy']],
  [{ wide: [rule('get', 'nodes/proxy', '', { resourceNames: ['two'] })] }, {}, undefined],
  [{ local: [rule('get', 'nodes/proxy')] }, {}, undefined],
  [{ wide: [rule('create', 'pods/exec')] }, { automountServiceAccountToken: false }, undefined],
  [{ wide: [rule('create', '*/exec', '*')] }, {}, ['enter-pod']],
  [{ wide: [rule('list', 'secrets')] }, {}, undefined],
])('%j beside an admin pod with %j', async ([rules, spec, steps]) => {
  expect(stepsOf(await scanOf([boss(spec), me(rules)]), 'me')).toEqual(steps);
});

const binds = (...resourceNames) => rule('bind', 'clusterroles', RBAC, { resourceNames });
const BINDINGS = rule('create', 'rolebindings', RBAC);
const HALVES = [
  clusterRole('writes', [rule('create', 'secrets')]),
  clusterRole('reads', [rule('get', 'secrets')]),
  clusterRole('binder', [binds('writes')]),
  clusterRole('runs', [rule('create', 'pods persistentvolumeclaims')]),
  clusterRole('volumes', [rule('create', 'persistentvolumes')]),
];
const REWRITES = { ...binds('reads'), verbs: ['bind', 'escalate', 'update'] };

test.for([
  [{ wide: [BINDINGS, binds('writes'), rule('get', 'secrets')] }, ['bind', 'token-secret']],
  [{ wide: [BINDINGS, binds('writes', 'reads')] }, ['bind', 'bind', 'token-secret']],
  [{ wide: [BINDINGS, binds('binder'), rule('get', 'secrets')] }, ['bind', 'bind', 'token-secret']],
  [
    { local: [BINDINGS, binds('runs')], wide: [rule('create', 'persistentvolumes')] },
    ['bind', 'host-volume', 'node-token'],
  ],
  [{ wide: [BINDINGS, REWRITES] }, ['escalate', 'impersonate']],
  [{ wide: [BINDINGS, binds('writes')] }, undefined],
  [{ local: [BINDINGS, binds('writes')], wide: [rule('get', 'secrets')] }, undefined],
  [{ wide: [BINDINGS, binds('volumes')], local: [rule('create', 'pods persistentvolumeclaims')] }, undefined],
])('a role that is taken adds to what its taker holds: %j', async ([rules, steps]) => {
  const scan = await scanOf([boss(), HALVES, me(rules)]);
  expect(stepsOf(scan, 'me')).toEqual(steps);
});

test('and the cut for that leaves the other roles that it may bind', async () => {
  const taker = me({ wide: [BINDINGS, binds('writes', 'volumes'), rule('get', 'secrets')] });
  const chief = [namespace('ops'), admin('boss', 'ops')];
  const { cuts } = await scanOf([chief, HALVES, taker], {}, { namespace: 'app' });
  expect(cuts).toMatchObject([{ changes: [{ rules: [binds('writes')] }], closes: [{ name: 'me' }] }]);
});

test('what needs EKS, OpenShift or a controller counts only where that is', async () => {
  const maps = me({ wide: [rule('update', 'configmaps'), rule('create', 'subscriptions', 'operators.coreos.com')] });
  expect(await scanOf([maps])).toMatchObject({ findings: [] });
  expect(stepsOf(await scanOf([maps], { version: 'v1.33.1-eks-1' }), 'me')).toEqual(['aws-auth']);
  expect(stepsOf(await scanOf([maps], { served: { 'subscriptions.operators.coreos.com': true } }), 'me')).toEqual([
    'controller',
  ]);

  const pods = [namespace('app', null), node('control', CONTROL_PLANE), me({ local: [rule('create', 'pods')] })];
  expect(stepsOf(await scanOf(pods), 'me')).toEqual(['privileged-pod', 'control-plane-node']);
  expect(
    stepsOf(await scanOf(pods, { served: { 'securitycontextconstraints.security.openshift.io': false } }), 'me'),
  ).toBeUndefined();
});

test('on EKS, an account is whoever aws-auth maps its IAM role to', async () => {
  const arn = (name) => `arn:aws:iam::111122223333:role/${name}`;
  const assuming = (name, path) => ({
    ...serviceAccount(),
    metadata: { name, namespace: 'app', annotations: { 'eks.amazonaws.com/role-arn': arn(path) } },
  });
  const data = { mapRoles: `- rolearn: ${arn('admin')}\n  groups: [system:masters]\n` };
  const objects = [
    assuming('me', 'teams/admin'),
    assuming('other', 'reader'),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'aws-auth', namespace: 'kube-system' }, data },
  ];
  const scan = await scanOf(objects, { version: 'v1.33.1-eks-1' });
  expect([stepsOf(scan, 'me'), stepsOf(scan, 'other'), stepsOf(await scanOf(objects), 'me')]).toEqual([
    ['iam-role'],
    undefined,
    undefined,
  ]);
  expect(scan.applications).toMatchObject([{ name: 'me', path: {} }]);
});

test('a Flux that is locked down, and an Argo CD in another namespace, do nothing for a tenant', async () => {
  const served = { 'kustomizations.kustomize.toolkit.fluxcd.io': true, 'applications.argoproj.io': true };
  const tenant = me({
    local: [
      rule('create', 'kustomizations', 'kustomize.toolkit.fluxcd.io'),
      rule('create', 'applications', 'argoproj.io'),
    ],
  });
  const running = (name, args) => [
    admin(name, 'ops'),
    workload('Deployment', name, 'ops', name, { container: { args } }),
  ];
  const stepsWith = async (args) =>
    stepsOf(
      await scanOf([tenant, running('argocd-application-controller'), running('kustomize-controller', args)], {
        served,
      }),
      'me',
    );
  expect(await stepsWith([])).toEqual(['controller']);
  expect(await stepsWith(['--default-service-account=default'])).toBeUndefined();
});

test("a Deployment's pods say where it runs and what it carries, in place of its template", async () => {
  const made = pod('boss-5d-x', 'ops', 'boss', { nodeName: 'two', ...PRIVILEGED });
  Object.assign(made.metadata, {
    labels: { 'pod-template-hash': '5d' },
    ownerReferences: [{ kind: 'ReplicaSet', name: 'boss-5d' }],
  });
  const elsewhere = [serviceAccount('me', 'app'), workload('DaemonSet', 'mine', 'app', 'me', PRIVILEGED)];
  const scan = await scanOf([admin('boss', 'ops'), workload('Deployment', 'boss', 'ops', 'boss'), made, elsewhere]);
  expect(scan.workloads).toMatchObject([
    { kind: 'DaemonSet' },
    { kind: 'Deployment', name: 'boss', steps: 0, nodeAccess: [{ type: 'privileged' }] },
  ]);
  expect(stepsOf(scan, 'me')).toBeUndefined();
});

test('the two halves of a step may come from a group and from its member', async () => {
  const all = { kind: 'Group', name: 'system:serviceaccounts' };
  const binds = [
    clusterRole('binds', [rule('create', 'rolebindings', RBAC)]),
    binding('ClusterRole', 'binds', [all], 'ops'),
  ];
  const scan = await scanOf([boss(), binds, me({ wide: [rule('bind', 'clusterroles', RBAC)] })]);
  expect(stepsOf(scan, 'me')).toEqual(['bind', 'impersonate']);
  expect(stepsOf(scan, all.name)).toBeUndefined();
});

const named = (verbs, resources, apiGroup, name) => rule(verbs, resources, apiGroup, { resourceNames: [name] });
const viewing = clusterBinding('view', [account('me', 'app')]);
const aggregated = {
  ...clusterRole('view', []),
  aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] },
};
const ownRole = [rule('create escalate', 'roles', RBAC), rule('create', 'rolebindings', RBAC)];

test.for([
  ['a role for an aggregated one', { wide: [rule('create escalate', 'clusterroles', RBAC)] }, [viewing], 'escalate'],
  ['the same, bound to none', { wide: [rule('create escalate', 'clusterroles', RBAC)] }, [], undefined],
  ['a label on a named role', { wide: [named('patch escalate', 'clusterroles', RBAC, 'edit')] }, [viewing], 'escalate'],
  ['a new Role that it may bind', { local: [...ownRole, rule('bind', 'roles', RBAC)] }, [], 'escalate'],
  ['one that it may not bind', { local: ownRole }, [], undefined],
  ['applying a named workload', { local: [named('create patch', 'deployments', 'apps', 'x')] }, [], 'run-pod'],
  ['only creating it', { local: [named('create', 'deployments', 'apps', 'x')] }, [], undefined],
  ['a pod of that name', { local: [named('create patch', 'pods', '', 'x')] }, [pod('x', 'app', 'me')], undefined],
  [
    'replacing a Secret',
    { local: [rule('create', 'secrets'), named('get delete', 'secrets', '', 'x')] },
    [],
    'token-secret',
  ],
  ['only reading it', { local: [rule('create', 'secrets'), named('get', 'secrets', '', 'x')] }, [], undefined],
])('%s', async ([, rules, more, step]) => {
  expect(stepsOf(await scanOf([admin('boss', 'app'), aggregated, me(rules), more]), 'me')?.[0]).toBe(step);
});

test('a path that no new rule opens is a gain', () => {
  const running = (automountServiceAccountToken) =>
    packageOf(
      [
        admin('boss', 'app'),
        pod('boss', 'app', 'boss', { automountServiceAccountToken }),
        me({ local: [rule('create', 'pods/exec')] }),
      ].flat(),
    );
  expect(diff(running(false), running(true))).toMatchObject({ widened: true, gained: [], paths: { length: 1 } });
  expect(diff(running(true), running(false)).widened).toBe(false);
});

test('the moves grow with the accounts, and not with their pairs', () => {
  const movesAmong = (count) =>
    surveyOf(
      snapshotOf([
        clusterRole('runs', [rule('create', 'pods pods/exec serviceaccounts/token')]),
        clusterBinding(
          'runs',
          times(count, (n) => account('a', `n${n}`)),
        ),
        times(count, (n) => [
          namespace(`n${n}`, null),
          serviceAccount('a', `n${n}`),
          pod('a', `n${n}`, 'a', { nodeName: `node${n}`, ...PRIVILEGED }),
        ]),
      ]),
    ).atlas.graph.moves;
  expect(movesAmong(200)).toBeLessThan(4.1 * movesAmong(50));
});

const SENTENCE =
  'ServiceAccount app/web has a 2-step path to cluster-admin, through ServiceAccount app/ci and ServiceAccount ops/boss';
const chain = [
  admin('boss', 'ops'),
  serviceAccount('ci', 'app'),
  role('ci', [rule('create', 'pods')], 'ops'),
  binding('Role', 'ci', [account('ci', 'app')], 'ops'),
].flat();
const web = holder('web', 'app', { local: [rule('create get', 'secrets')] });

test('review and diff lead with a path, and diff only with a new one', () => {
  const [before, after] = [packageOf(chain), packageOf([...chain, ...web])];
  expect(toText(reviewReport(review(after), true))).toContain(SENTENCE);
  expect(diff(before, after)).toMatchObject({
    paths: [{ subject: { name: 'web' } }],
    findings: [{ id: 'through-account', level: 'critical' }, {}, {}],
  });
  expect(diff(after, after).paths).toEqual([]);
});

test('a plan shows the paths that need what awaits approval', () => {
  const admins = { clusterPermissions: [{ serviceAccountName: 'boss', rules: [rule('*', '*', '*')] }] };
  const asking = (rules) =>
    toText(approvalReport({ permissions: [{ serviceAccountName: 'web', rules }] }, 'app', '', {}, admins));
  expect(asking([rule('create', 'pods')])).toContain(
    'app/web has a 1-step path to cluster-admin, through ServiceAccount app/boss',
  );
  expect(asking([rule('get', 'pods')])).not.toContain('path');
});

test('a report says a risk once for its namespaces and once for its accounts, and drops what a worse one implies', () => {
  const pkg = packageOf([
    clusterRole('runs', [rule('create', 'pods pods/exec')]),
    ...times(6, (n) => binding('ClusterRole', 'runs', [account('app')], `n${n}`)),
    ...times(3, (n) => holder(`reader${n}`, 'default', { wide: [rule('list', 'secrets')] })).flat(),
  ]);
  const text = toText(reviewReport(review(pkg), false));
  expect(text.match(/run pods as any ServiceAccount.*/g)).toEqual([
    expect.stringContaining('in namespaces n0, n1, n2 and 3 more'),
  ]);
  expect(text).not.toContain('existing pods');
  expect(text).toMatch(/Summary\n +critical +reader0 and 2 more can read every Secret in the cluster\n/);
  expect(review(pkg).findings.filter(({ id }) => id === 'enter-pods')).toHaveLength(6);
});
