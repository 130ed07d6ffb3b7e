import { describe, expect, test } from 'vitest';
import { cutPackage } from '../../../src/analysis/cut/cut.js';
import { partsOf } from '../../../src/analysis/cut/features.js';
import { EMPTY_PROFILE } from '../../../src/analysis/cut/profile.js';
import { delegationOf } from '../../../src/analysis/delegation.js';
import { checkLock, lockText, parseLock } from '../../../src/analysis/lock.js';
import { apiGroupsOf, ownApiGrants } from '../../../src/analysis/own-api.js';
import { EVERYTHING } from '../../../src/rbac/rule.js';
import { resumeLines } from '../../../src/report/guard-report.js';
import { parseManifests } from '../../../src/sources/manifest.js';
import { account, binding, clusterBinding, clusterRole, packageOf, RBAC, rule } from '../../support/manifests.js';

describe('a built-in role in a lock', () => {
  const settings = { request: 'app', namespace: 'default' };
  const parts = (objects, profile = {}) => partsOf(cutPackage(packageOf(objects), { ...EMPTY_PROFILE, ...profile }));
  const specsOf = (text) => parseManifests(text, 'lock').manifests.map(({ object }) => object.spec);
  const check = (asked, text) => checkLock(asked, parseLock(text, 'lock'));
  const viewer = [binding('ClusterRole', 'view')];

  test('is named, and accepts that role there and nothing wider', () => {
    const text = lockText(parts(viewer), settings);
    expect(specsOf(text)).toEqual([
      { request: 'app', permissions: [{ serviceAccountName: 'app', clusterRole: 'view' }] },
    ]);
    expect(check(parts(viewer), text)).toMatchObject({ widened: false, lost: [] });
    expect(lockText(parts(viewer), settings, parseLock(text, 'lock'))).toBe(text);
    expect(check(parts([binding('ClusterRole', 'edit')]), text).widened).toBe(true);
    expect(check(parts([clusterBinding('view')]), text).widened).toBe(true);
    expect(check(parts([binding('ClusterRole', 'view', [account('other')])]), text).widened).toBe(true);
    expect(check(parts([clusterRole('unbound', [])]), text).lost).not.toEqual([]);
  });

  test('does not hide what the package itself adds to the role', () => {
    const labels = { [`${RBAC}/aggregate-to-view`]: 'true' };
    const wider = parts([...viewer, clusterRole('more', [rule('get', 'secrets')], { labels })]);
    expect(check(wider, lockText(parts(viewer), settings)).widened).toBe(true);
    expect(check(wider, lockText(wider, settings)).widened).toBe(false);
  });

  test('may be spelt out, as in older locks, which stay as they are', () => {
    const older = lockText([packageOf(viewer)], settings);
    expect(older).not.toContain('clusterRole');
    expect(check(parts(viewer), older)).toMatchObject({ widened: false, lost: [] });
    expect(lockText(parts(viewer), settings, parseLock(older, 'lock'))).toBe(older);
  });

  test('is spelt out where a feature makes part of it optional', () => {
    const asked = parts(viewer, { features: [{ name: 'logs', match: [rule('*', 'pods/log')] }] });
    expect(lockText(asked, settings)).not.toContain('clusterRole');
  });
});

describe("a package's own API", () => {
  const crds = (owners) => Object.entries(owners).map(([name, owner]) => ({ name, owner }));
  const controls = [rule('get', 'dbs', 'example.com'), rule('patch', 'dbs/status', 'example.com')];

  test.for([
    ['its own CRD', { 'dbs.example.com': 'package' }, [], ['example.com'], []],
    ["another's CRD", { 'dbs.example.com': 'other' }, controls, [], []],
    ['a shared group', { 'dbs.example.com': 'package', 'queues.example.com': 'other' }, [], [], ['example.com']],
    ['an unmarked CRD that it controls', { 'dbs.example.com': 'unmarked' }, controls, ['example.com'], []],
    ['an unmarked CRD that it uses', { 'dbs.example.com': 'unmarked' }, [rule('*', 'dbs', 'example.com')], [], []],
    [
      'an unmarked CRD beside its own',
      { 'dbs.example.com': 'unmarked', 'queues.example.com': 'unmarked' },
      controls,
      [],
      ['example.com'],
    ],
    ["Kubernetes' group", { [`fakes.${RBAC}`]: 'package' }, [], [], [RBAC]],
    ["Remit's group", { 'fakes.kube-remit.io': 'package' }, [], [], ['kube-remit.io']],
    ["an installer's group", { 'rollouts.argoproj.io': 'package' }, [], [], ['argoproj.io']],
  ])('%s', ([, owners, rules, own, shared]) => expect(apiGroupsOf(crds(owners), rules)).toEqual({ own, shared }));

  test('is opened only to those who use it, where they do, and a reader stays a reader', () => {
    const grant = (name, namespace, ...rules) => ({ subject: account(name), namespace, rules });
    const grants = [
      grant('operator', 'default', ...controls),
      grant('reader', null, rule('get list', 'dbs', 'example.com')),
      grant('named', null, rule('patch', 'dbs', 'example.com', { resourceNames: ['one'] })),
      grant('stranger', null, rule('get', 'pods')),
    ];
    expect(ownApiGrants(grants, ['example.com'])).toEqual([
      grant('operator', 'default', rule('*', '*', 'example.com')),
      grant('reader', null, rule('get list', '*', 'example.com')),
    ]);
  });
});

test.for([
  ['writes no RBAC', [{ rules: [rule('get', 'roles', RBAC)] }], undefined],
  ['is only bound to admin', [{ clusterRole: 'admin' }], undefined],
  ['writes RBAC', [{ rules: [rule('create', 'rolebindings', RBAC)] }], 'delegates'],
  ['has wildcards', [{ rules: [rule('*', '*', '*')] }], 'full-control'],
  ['is a cluster admin too', [{ rules: [rule('create', 'roles', RBAC)] }, { clusterRole: 'all' }], 'full-control'],
  [
    'is Argo CD',
    [{ rules: [rule('create', 'roles', RBAC), rule('patch', 'applications', 'argoproj.io')] }],
    'installer',
  ],
  ['is Flux', [{ rules: [rule('create', 'roles', RBAC), rule('*', '*', 'helm.toolkit.fluxcd.io')] }], 'installer'],
])('delegation for a package that %s', ([, entries, type]) => {
  const permissions = entries.map((entry) => ({ serviceAccountName: 'app', ...entry }));
  const roles = { all: EVERYTHING, admin: [rule('create', 'roles', RBAC)] };
  expect(delegationOf([{ permissions }], 'default', (name) => roles[name])?.type).toBe(type);
});

test.for([
  [
    'Flux',
    { kind: 'HelmRelease', name: 'ray', namespace: 'apps' },
    'flux reconcile helmrelease ray --namespace=apps --reset',
  ],
  ['Flux', { kind: 'Kustomization', name: 'apps' }, 'flux reconcile kustomization apps'],
  ['ArgoCD', { kind: 'Application', name: 'ray', namespace: 'team' }, 'argocd app sync team/ray'],
  ['ArgoCD', { kind: 'Application', name: '--x; $(id)' }, "argocd app sync 'x; $(id)'"],
])('%s is resumed by a command that is safe to paste: %j', ([installer, source, command]) => {
  expect(resumeLines({ spec: { attempt: { installer, source, object: { kind: 'Role', name: 'ray' } } } })).toEqual([
    `To resume, run: ${command}`,
  ]);
});
