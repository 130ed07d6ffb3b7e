import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cutProfile } from '../../../src/report/scan/cut.js';
import { scanJson } from '../../../src/report/scan/json.js';
import { scanPage } from '../../../src/report/scan/page.js';
import { scanReport } from '../../../src/report/scan/report.js';
import { treeOf } from '../../../src/report/scan/tree.js';
import { featuresOfCut } from '../../../src/usecases/scan/profile.js';
import { verdictOn } from '../../../src/usecases/scan/scan.js';
import { folderWith } from '../../support/cli.js';
import { account, binding, clusterBinding, clusterRole, rule, serviceAccount, user } from '../../support/manifests.js';
import {
  admin,
  adminBinding,
  CONTROL_PLANE,
  holder,
  namespace,
  node,
  pod,
  PRIVILEGED,
  workload,
} from '../../support/workloads.js';
import { idsOf, scanOf, snapshotOf } from './support.js';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const group = (name) => ({ kind: 'Group', name });
const MINTS = rule('create', 'serviceaccounts/token');
const AGGREGATOR = 'clusterrole-aggregation-controller';
const dns = (...rules) => [
  [AGGREGATOR, 'coredns'].map((name) => serviceAccount(name, 'kube-system')),
  clusterRole('system:coredns', rules),
  clusterBinding('system:coredns', [account('coredns', 'kube-system')]),
];

test.for([
  [
    "kubeadm's admins",
    [clusterBinding('cluster-admin', [group('kubeadm:cluster-admins')], { name: 'kubeadm:cluster-admins' })],
    ['unverified-platform medium'],
  ],
  [
    "a back door with a platform's name",
    [
      serviceAccount('kube-controller', 'kube-system'),
      clusterBinding('cluster-admin', [account('kube-controller', 'kube-system')], {
        name: 'system:controller:kube-controller',
      }),
    ],
    ['full-control critical'],
  ],
  [
    'one more subject in a default binding',
    [clusterBinding('cluster-admin', [group('system:masters'), user('eve')])],
    ['full-control critical'],
  ],
  [
    'a default role that has grown',
    [clusterRole('system:discovery', [rule('list', 'configmaps')])],
    ['changed-default high', 'open-access medium'],
  ],
  ["an admin in a namespace named like OpenShift's", admin('eve', 'openshift-tools'), ['full-control critical']],
  [
    "a back door with a provider's name, where there is none",
    [clusterRole('system:sync', [rule('impersonate', 'users')]), clusterBinding('system:sync', [user('eks:sync')])],
    ['path-to-control critical', 'impersonate-users high'],
  ],
  ['DNS as it ships', dns(rule('list watch', 'endpoints services pods namespaces')), []],
  ['DNS whose role has grown', dns(MINTS), ['path-to-control critical', 'impersonate-accounts high']],
  [
    "a pod that borrows a controller's account",
    [workload('DaemonSet', 'miner', 'kube-system', AGGREGATOR), serviceAccount(AGGREGATOR, 'kube-system')],
    ['path-to-control critical', 'token-on-every-node high'],
  ],
  ['an absent admin', [adminBinding('gone', 'nowhere')], ['absent-account high']],
  ['an absent role', [clusterBinding('gone', [user('ann')])], ['absent-role medium']],
  ['anonymous access', [binding('ClusterRole', 'view', [user('system:anonymous')], 'app')], ['open-access high']],
  [
    'an admin on every node',
    [admin('agent', 'app'), workload('DaemonSet', 'agent', 'app', 'agent')],
    ['full-control critical', 'token-on-every-node high'],
  ],
  [
    'access that nobody approved',
    [
      {
        apiVersion: 'kube-remit.io/v1alpha1',
        kind: 'PermissionRequest',
        metadata: { name: 'web', namespace: 'app' },
        status: { conditions: [{ type: 'Unapproved', status: 'True', reason: 'NativeAccess' }] },
      },
    ],
    ['unapproved medium'],
  ],
])('%s', async ([, objects, expected]) => {
  expect(idsOf(await scanOf(objects))).toEqual(expected);
});

const GKE = { version: 'v1.33.1-gke.1' };
const OPENSHIFT = { served: { 'clusterversions.config.openshift.io': false } };
const ADD_ON = { 'addonmanager.kubernetes.io/mode': 'Reconcile' };
const marked = (name, labels, rules) => [
  ['sync', AGGREGATOR].map((each) => serviceAccount(each, 'kube-system')),
  clusterRole('sync', rules),
  clusterBinding('sync', [account('sync', 'kube-system')], { name, labels }),
];
const openShiftAdmin = (name) => [
  serviceAccount('default', 'openshift-cluster-version'),
  clusterBinding('cluster-admin', [account('default', 'openshift-cluster-version')], { name }),
];
const agent = workload('DaemonSet', 'agent', 'kube-system', 'agent', PRIVILEGED);

test.for([
  ["a provider's label", marked('sync', ADD_ON, [MINTS]), GKE, ['unverified-platform medium']],
  ["a provider's label on little", marked('sync', ADD_ON, [rule('list', 'nodes')]), GKE, []],
  [
    "the name of a newer Kubernetes' controller",
    marked('system:controller:sync', { 'kubernetes.io/bootstrapping': 'rbac-defaults' }, [MINTS]),
    {},
    ['unverified-platform medium'],
  ],
  [
    "a provider's label on a privileged pod",
    [{ ...agent, metadata: { ...agent.metadata, labels: ADD_ON } }],
    GKE,
    ['unverified-platform medium'],
  ],
  [
    "a provider's admin where there is none",
    [clusterBinding('cluster-admin', [user('eks:addon-manager')], { name: 'a' })],
    {},
    ['full-control critical'],
  ],
  ["OpenShift's own admin", openShiftAdmin('cluster-version-operator'), OPENSHIFT, ['unverified-platform medium']],
  ['any other admin among its accounts', openShiftAdmin('maintenance'), OPENSHIFT, ['full-control critical']],
])('%s', async ([, objects, cluster, expected]) => {
  expect(idsOf(await scanOf(objects, cluster))).toEqual(expected);
});

test("what only bears the platform's marks is not vouched for, and is new again when it grows", async () => {
  const scan = await scanOf(marked('sync', ADD_ON, [MINTS]), GKE);
  expect(scanReport(scan, false).verdict).toMatch(/^Only subjects that bear the platform's names or labels can/);
  const baseline = join(folderWith({ 'old.json': JSON.stringify(scanJson(scan)) }), 'old.json');
  const since = async (...rules) => idsOf(await scanOf(marked('sync', ADD_ON, rules), GKE, { baseline }));
  expect([await since(MINTS), await since(MINTS, rule('get', 'secrets'))]).toEqual([
    [],
    ['unverified-platform medium'],
  ]);
});

test('the first screen says what to do about those, and only counts them beside anything worse', async () => {
  const proxy = [
    serviceAccount('kube-proxy', 'kube-system'),
    workload('DaemonSet', 'kube-proxy', 'kube-system', 'kube-proxy', PRIVILEGED),
    clusterBinding('system:node-proxier', [account('kube-proxy', 'kube-system')], { name: 'kubeadm:node-proxier' }),
  ];
  const [stock, used] = [
    scanReport(await scanOf(proxy), false),
    scanReport(await scanOf([proxy, admin('a', 'app')]), false),
  ];
  expect(stock.sections).toMatchObject([
    {
      lines: [
        { text: 'ServiceAccount kube-system/kube-proxy reaches its node through DaemonSet kube-system/kube-proxy' },
      ],
    },
  ]);
  expect(used.sections.map(({ heading }) => heading)).toEqual(['Cut first', 'Nearest to control']);
  for (const { notes } of [stock, used]) expect(notes.at(-1)).toMatch(/^1 medium finding .*--baseline/);
});

test("what everybody holds is one finding and the first cut, and not each account's", async () => {
  const scan = await scanOf([
    times(5, (n) => serviceAccount(`a${n}`, 'app')),
    admin('old', 'ops'),
    clusterBinding('cluster-admin', [group('system:serviceaccounts:app')], { name: 'all' }),
  ]);
  expect(idsOf(scan)).toEqual(['full-control critical', 'full-control critical']);
  expect(scan.cuts[0]).toMatchObject({ changes: [{ type: 'unbind', object: { name: 'all' } }], closes: { length: 7 } });
});

test("one namespace's scan has what its accounts hold through a group", async () => {
  const all = clusterBinding('cluster-admin', [group('system:serviceaccounts:app')], { name: 'all' });
  const seenFrom = async (home) => idsOf(await scanOf([all, namespace('other')], {}, { namespace: home }));
  expect([await seenFrom('app'), await seenFrom('other')]).toEqual([['full-control critical'], []]);
});

test.for([
  [{ resource: 'secrets' }, 'passes'],
  [{ resource: 'rolebindings', except: ['app'] }, 'undecided'],
  [{ resource: 'namespaces' }, 'undecided'],
  [{ resource: 'pods' }, 'undecided'],
])('a live scan that could not see %j: %s', ([unseen, verdict]) => {
  expect(verdictOn({ findings: [], unseen: [unseen], namespace: 'app', takenAt: 'now' }, 'low')).toBe(verdict);
});

test('a cut says when it needs those before it', async () => {
  const { cuts } = await scanOf([
    admin('one', 'app'),
    admin('two', 'app'),
    binding('ClusterRole', 'edit', [user('dev')], 'app'),
  ]);
  expect(cuts.map(({ closes, needsEarlier }) => [closes.length, needsEarlier])).toEqual([
    [1, undefined],
    [2, true],
  ]);
});

test('applications are named by their installer, and ranked by their steps', async () => {
  const annotations = { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'app' };
  const released = (objects) => objects.map((it) => ({ ...it, metadata: { ...it.metadata, annotations } }));
  const { applications } = await scanOf([
    namespace('app', 'baseline', { 'kube-remit.io/guard': 'enforce' }),
    holder('a-reader', 'app', { local: [rule('get', 'secrets')] }),
    released(holder('web', 'app', { local: [MINTS] })),
    admin('zeus', 'app'),
  ]);
  expect(applications).toMatchObject([
    { name: 'zeus' },
    { name: 'shop', installer: 'Helm', guard: 'enforce' },
    { name: 'a-reader' },
  ]);
});

test('a cut counts only the paths with no way round it', async () => {
  const people = binding(
    'ClusterRole',
    'edit',
    times(9, (n) => user(`u${n}`)),
    'app',
  );
  expect((await scanOf([people, admin('one', 'app')])).cuts).toMatchObject([
    { subject: { name: 'one' }, closes: { length: 10 } },
  ]);
  const { cuts } = await scanOf([people, admin('one', 'app'), admin('two', 'app')]);
  expect(cuts.map(({ changes, closes }) => [changes[0].object.name, closes.length])).toEqual([
    ['edit', 9],
    ['app-one', 1],
    ['app-two', 1],
  ]);
});

test('no cut would stop an installer or Remit, or demote an admin', async () => {
  const served = { 'kustomizations.kustomize.toolkit.fluxcd.io': true };
  const flux = (name, objects) => [objects, pod(name, 'flux', name)];
  const { cuts, applications } = await scanOf(
    [
      flux('kustomize-controller', admin('kustomize-controller', 'flux')),
      flux(
        'source-controller',
        holder('source-controller', 'flux', { wide: [rule('*', '*', 'kustomize.toolkit.fluxcd.io')] }),
      ),
      [
        serviceAccount('remit', 'ops'),
        clusterRole('remit-controller', [MINTS]),
        clusterBinding('remit-controller', [account('remit', 'ops')]),
      ],
      clusterBinding('cluster-admin', [user('chief')], { name: 'chief' }),
      admin('forgotten', 'flux'),
    ],
    { served },
  );
  expect(applications.filter(({ path }) => path)).toHaveLength(4);
  expect(cuts.map(({ subject }) => subject.name)).toEqual(['forgotten']);
});

test('Pod Security is one cut for all the namespaces where it closes a path', async () => {
  const team = (name) => [namespace(name, null), binding('ClusterRole', 'edit', [group(name)], name)];
  const { cuts } = await scanOf([node('control', CONTROL_PLANE), team('a'), team('b'), namespace('c', null)]);
  expect(cuts).toMatchObject([{ changes: [{ type: 'pod-security', namespaces: ['a', 'b'] }], closes: { length: 2 } }]);
});

const running = (name, ...rules) => [
  holder(name, 'app', { wide: [...rules, rule('list', 'pods')] }),
  pod(name, 'app', name),
];
const OPERATORS = [
  admin('boss', 'ops'),
  pod('boss', 'ops', 'boss'),
  running('busy', rule('create', 'pods')),
  running('lazy', rule('create', 'pods')),
];

test('with an audit log, what is unused is cut first', async () => {
  const event = (name, verb, resource) =>
    JSON.stringify({
      kind: 'Event',
      stage: 'ResponseComplete',
      verb,
      user: { username: `system:serviceaccount:${name}` },
      objectRef: { resource },
      responseStatus: { code: 200 },
    });
  const events = [
    event('app:busy', 'create', 'pods'),
    event('app:lazy', 'list', 'pods'),
    event('ops:boss', 'list', 'nodes'),
  ];
  const auditLog = [join(folderWith({ log: `${events.join('\n')}\n` }), 'log')];
  expect((await scanOf(OPERATORS)).cuts[0].subject.name).toBe('boss');
  const { cuts, applications } = await scanOf(OPERATORS, {}, { auditLog });
  expect(cuts[0]).toMatchObject({ subject: { name: 'lazy' }, use: 'unused' });
  expect(applications.find(({ name }) => name === 'lazy').use.counts).toEqual({ used: 1, kept: 0, unused: 1 });
});

test("a cut's profile declines what its patch removes", async () => {
  const objects = [
    clusterBinding('cluster-admin', [user('chief')], { name: 'chief' }),
    running('web', rule('impersonate', 'users')),
  ];
  const scan = await scanOf(objects);
  expect(cutProfile(featuresOfCut(scan.cuts[0], scan, snapshotOf(objects)))).toMatch(
    /^decline:\n +- users\n.*\[users\], verbs: \[impersonate\]/s,
  );
});

test('a baseline hides what is the same or better, and shows what is new or worse', async () => {
  const reads = (home) => binding('ClusterRole', 'reads', [user('ann')], home);
  const common = [clusterRole('reads', [rule('get', 'secrets')]), admin('boss', 'app')];
  const earlier = [common, reads('a'), reads('b'), holder('web', 'app', { local: [MINTS] })];
  const baseline = join(folderWith({ 'old.json': JSON.stringify(scanJson(await scanOf(earlier))) }), 'old.json');
  const since = async (...objects) => idsOf(await scanOf(objects, {}, { baseline }));
  expect(await since(earlier)).toEqual([]);
  expect(await since(common, reads('a'))).toEqual([]);
  expect(await since(earlier, reads('c'))).toEqual(['read-secrets medium']);
  expect(await since(common, admin('web', 'app'))).toEqual(['full-control critical']);
});

test.for([
  [
    'open access',
    (more) => [clusterRole('r', [rule('get', `pods${more}`)]), clusterBinding('r', [group('system:authenticated')])],
  ],
  ['a default role', (more) => clusterRole('system:discovery', [rule('get', `pods${more}`)])],
  ['a wildcard', (more) => holder('web', 'app', { wide: [rule(more ? 'get list' : 'get', '*', 'policy')] })],
  ['a binding to an absent role', (more) => clusterBinding('gone', `ann${more}`.split(' ').map(user))],
])('a baseline does not hide that %s has grown', async ([, objects]) => {
  const baseline = join(folderWith({ old: JSON.stringify(scanJson(await scanOf([objects('')]))) }), 'old');
  expect(idsOf(await scanOf([objects('')], {}, { baseline }))).toEqual([]);
  expect(idsOf(await scanOf([objects(' services')], {}, { baseline }))).not.toEqual([]);
});

test('the graph of hundreds of accounts has few rows and counts them all, and names stay text', async () => {
  const scan = await scanOf([
    times(60, (n) => [
      admin('boss', `n${n}`),
      binding(
        'ClusterRole',
        'edit',
        times(4, (each) => user(`<b>${n}-${each}`)),
        `n${n}`,
      ),
    ]),
  ]);
  const ends = (branch) => (branch.branches.length > 0 ? branch.branches.flatMap(ends) : [branch]);
  const tree = treeOf(scan.paths);
  expect(ends(tree).length).toBeLessThanOrEqual(30);
  expect(tree.branches.reduce((sum, { weight }) => sum + weight, 0)).toBe(300);
  expect(scanPage(scan)).not.toContain('<b>');
});
