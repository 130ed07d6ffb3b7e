// Changes that widen what a controller installs, and that a reader of the repository could take for harmless.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  application,
  applicationSet,
  applicationSpec,
  demoChart,
  fluxKustomization,
  fromRepository,
  helmRelease,
  localChart,
  OWN_URL,
  source,
} from '../../support/gitops.js';
import { operator, rule, serviceAccount, yaml } from '../../support/manifests.js';
import { startHelmRepository } from '../../support/remote.js';
import { charts, FLUX, repositoryWith, summary } from './shared.js';

const reader = (name, resource = 'secrets') => operator([rule('get', resource)], name);
const widened = ({ applications }) =>
  applications
    .filter((each) => each.widened)
    .map(({ name }) => name)
    .sort();

describe('a gain cannot hide', () => {
  test('behind a new entry, from diff or from check', async () => {
    const files = (version, resource) => ({
      'releases/web.yaml': [FLUX['apps/charts.yaml'], helmRelease('web', fromRepository(version))],
      'releases/rbac.yaml': reader('a', resource),
      'umbrella/Chart.yaml': `apiVersion: v2\nname: a\nversion: 1.0.0\ndependencies:\n- {name: demo, version: ${version}, repository: "${charts.url}"}\n`,
    });
    const repository = repositoryWith(files('1.0.0', 'pods'));
    await repository.run(['lock']);
    const patches = [{ target: { kind: 'ClusterRole' }, patch: '- {op: replace, path: /rules, value: []}' }];
    const diff = await repository.diff({
      ...files('2.0.0', 'secrets'),
      'kustomization.yaml': 'resources: []\n',
      'flux/all.yaml': [fluxKustomization('cover', './'), fluxKustomization('decoy', './releases', { patches })],
    });
    expect(widened(diff)).toEqual(['decoy', 'releases', 'umbrella', 'web']);
    expect(widened(await repository.json(['check']))).toEqual(['decoy', 'releases', 'umbrella', 'web']);
  });

  test('in whose rights an application is installed with', async () => {
    const held = { serviceAccountName: 'tenant' };
    const remote = (name) => ({ kubeConfig: { secretRef: { name } } });
    const login = (value) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login', namespace: 'flux-system' },
      stringData: { value },
    });
    const repository = repositoryWith({
      'clusters/prod/all.yaml': [
        fluxKustomization('dropped', 'empty', held),
        fluxKustomization('swapped', 'empty', held),
        fluxKustomization('retimed', 'empty', held),
        fluxKustomization('came-home', 'empty', remote('far')),
        fluxKustomization('relogged', 'empty', remote('login')),
        fluxKustomization('tenant', 'tenant', held),
        login('weak'),
        application('project', { path: 'empty' }, { project: 'team' }),
      ],
      'clusters/staging/all.yaml': fluxKustomization('other', 'empty'),
      'clusters/test/all.yaml': [fluxKustomization('other', 'empty'), fluxKustomization('retired', 'empty', held)],
      'empty/README.md': '',
      'tenant/README.md': '',
    });
    await repository.run(['lock']);
    expect((await repository.run(['check'])).code).toBe(0);
    const diff = await repository.diff({
      'clusters/prod/all.yaml': [
        fluxKustomization('dropped', 'empty'),
        fluxKustomization('swapped', 'empty', { serviceAccountName: 'boss' }),
        fluxKustomization('retimed', 'empty', { ...held, interval: '1m' }),
        fluxKustomization('came-home', 'empty'),
        fluxKustomization('relogged', 'empty', remote('login')),
        fluxKustomization('tenant', 'tenant', held),
        login('strong'),
        application('project', { path: 'empty' }),
        application('added', { path: 'empty' }, { project: 'team' }),
      ],
      'tenant/all.yaml': [
        fluxKustomization('escaped', 'empty'),
        fluxKustomization('promoted', 'empty', { serviceAccountName: 'boss' }),
        fluxKustomization('stayed', 'empty', held),
      ],
      'clusters/staging/all.yaml': [fluxKustomization('other', 'empty'), fluxKustomization('unrelated', 'empty')],
      'clusters/test/all.yaml': fluxKustomization('other', 'empty'),
    });
    const gaining = ['came-home', 'dropped', 'escaped', 'project', 'promoted', 'relogged', 'swapped'];
    expect([widened(diff), widened(await repository.json(['check']))]).toEqual([gaining, gaining]);
    await repository.run(['lock']);
    expect((await repository.run(['check'])).code).toBe(0);
  });

  describe('behind a decoy that was merged earlier', () => {
    const patch = JSON.stringify([{ op: 'replace', path: '/rules', value: [rule('get', 'pods')] }]);
    const patches = [{ target: { kind: 'ClusterRole' }, patch }];
    const byHand = (resource) => ({
      'manual/app.yaml': application('web', { path: 'empty' }),
      'manual/rbac.yaml': reader('a', resource),
      'empty/README.md': '',
    });

    test('since the takeover is a gain where no lock records the folder', async () => {
      const diff = await repositoryWith(byHand('pods')).diff({
        'manual/kustomization.yaml': 'resources: []\n',
        'flux/all.yaml': fluxKustomization('decoy', './manual'),
      });
      expect(diff.byName.manual.unresolved).toMatchObject([{ object: { name: 'decoy' } }]);
    });

    test.for([[[]], [['--entry', 'manual']]])('since the locks keep the folder, even if pruned %j', async ([entry]) => {
      const repository = repositoryWith(byHand('pods'));
      await repository.run(['lock', ...entry]);
      repository.write({
        [entry[0] ? 'manual/decoy.yaml' : 'flux/all.yaml']: fluxKustomization('decoy', './manual', { patches }),
      });
      await repository.run(['lock', '--prune', ...entry]);
      repository.commit();
      repository.write(byHand('secrets'));
      for (const command of [['check'], ['diff', '--base', 'main']])
        expect(widened(await repository.json([...command, ...entry]))).toContain('manual');
    });
  });

  test('in an account that another application has granted to', async () => {
    const pod = (name, serviceAccountName) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace: 'default' },
      spec: { serviceAccountName },
    });
    const diff = await repositoryWith({
      'clusters/prod/all.yaml': ['owner', 'copier', 'plain'].map((name) => fluxKustomization(name, name)),
      'owner/all.yaml': reader('boss'),
      'copier/all.yaml': pod('a', 'default'),
      'plain/all.yaml': pod('b', 'default'),
    }).diff({
      'copier/all.yaml': [serviceAccount('boss', 'default'), pod('a', 'boss')],
      'plain/all.yaml': [serviceAccount('own', 'default'), pod('b', 'own')],
    });
    expect(widened(diff)).toEqual(['copier']);
  });

  test('behind a waiver that comes with the change', async () => {
    const plugin = (name) => ({ [`apps/${name}.yaml`]: application(name, { path: name, plugin: { name: 'run' } }) });
    const repository = repositoryWith({ ...plugin('old'), 'old/main.cue': '', 'added/main.cue': '' });
    repository.write(plugin('added'));
    await repository.run(['lock']);
    const { code, byName } = await repository.diff();
    expect([code, byName.old.accepted, byName.added.accepted]).toEqual([2, true, false]);
    repository.commit();
    expect((await repository.diff()).code).toBe(0);
  });

  test('behind another address, in a clone with no remote', async () => {
    const web = (repoURL) => ({ 'apps/web.yaml': application('web', { repoURL, path: 'web' }) });
    const repository = repositoryWith({ ...web(OWN_URL), 'web/rbac.yaml': reader('web') });
    await repository.run(['lock']);
    repository.git('remote', 'remove', 'origin');
    expect((await repository.run(['check'])).code).toBe(0);
    repository.write(web('https://other.example.com/fleet'));
    expect(widened(await repository.json(['check']))).toEqual(['web']);
    await repository.run(['lock']);
    expect((await repository.run(['check'])).code).toBe(0);
  });

  test('in what Argo CD reads in its own way', async () => {
    const excluding = { negated: '!other.yaml', dotted: './rbac.yaml', deep: '**/rbac.yaml', left: '{a,r[a-c]?c}.*' };
    const template = { metadata: { name: '{{path.basename}}' }, spec: applicationSpec({ path: '{{path}}' }) };
    const git = { repoURL: OWN_URL, directories: [{ path: 'sets/*' }, { path: '!none', exclude: true }] };
    const elements = (path) => ({ list: { elements: [{ 'path.basename': 'merged', path }] } });
    const generators = [
      { list: { elements: [] }, git },
      { merge: { mergeKeys: ['path.basename'], generators: [elements('empty'), elements('plain')] } },
    ];
    const repository = repositoryWith({ 'apps/web.yaml': application('web', { path: 'empty' }) });
    const dependencies = [
      { name: 'demo', version: '2.0.0', repository: charts.url },
      { name: 'local', version: '0.1.0', repository: 'file://../lacking' },
    ];
    repository.write({
      'rebuilt/Chart.yaml': { apiVersion: 'v2', name: 'rebuilt', version: '1.0.0', dependencies },
      'rebuilt/charts/.keep': '',
      'lacking/Chart.yaml': 'apiVersion: v2\nname: local\nversion: 0.1.0\n',
    });
    writeFileSync(join(repository.folder, 'rebuilt/charts/demo-1.0.0.tgz'), demoChart('1.0.0'));
    const report = await repository.diff({
      'apps/more.yaml': [
        ...Object.entries(excluding).map(([name, exclude]) =>
          application(name, { path: 'plain', directory: { exclude } }),
        ),
        application('blank', { path: 'overlay', directory: { recurse: false } }),
        application('blank-helm', { path: 'plain', helm: {} }),
        application('rebuilt', { path: 'rebuilt' }),
        application('spelling', { path: 'chart' }),
        { ...application('operation', { path: 'empty' }), operation: { sync: { manifests: [yaml(reader('a'))] } } },
        { ...application('first-sync', { path: 'empty' }), operation: { sync: { revision: 'HEAD' } } },
        applicationSet('set', { generators, template }),
      ],
      'empty/README.md': '',
      'plain/rbac.yaml': reader('plain'),
      'sets/second/rbac.yaml': reader('second'),
      'overlay/kustomization.yaml': 'resources: [../plain/rbac.yaml]\n',
      ...localChart('chart'),
      'chart/.argocd-source.yaml': 'helm: {Parameters: [{name: "extra[0]", value: secrets}]}\n',
    });
    expect(summary(report.byName.rebuilt.gained)).toEqual(['apps/rebuilt: pods secrets']);
    expect([widened(report), report.byName.spelling.error]).toEqual([
      ['blank', 'blank-helm', 'deep', 'dotted', 'merged', 'negated', 'operation', 'rebuilt', 'second'],
      'write the key "Parameters" as "parameters"',
    ]);
  });

  test('in what Flux reads in its own way', async () => {
    const sealed = (encryptedData) => ({
      apiVersion: 'bitnami.com/v1alpha1',
      kind: 'SealedSecret',
      metadata: { name: 'settings', namespace: 'flux-system' },
      spec: { encryptedData },
    });
    const report = await repositoryWith({
      'clusters/prod/all.yaml': [
        fluxKustomization('linked', 'linked'),
        fluxKustomization('sealed', 'sealed', {
          postBuild: { substituteFrom: [{ kind: 'Secret', name: 'settings' }] },
        }),
      ],
      'clusters/prod/settings.yaml': sealed({ OTHER: 'AgA' }),
      'sealed/rbac.yaml': reader('sealed', '${RESOURCE:=pods}'),
      'linked/kustomization.yaml': 'resources: []\n',
      'linked/rbac.yaml': reader('linked'),
      'manual/kustomization.yaml': 'resources: [app.yaml]\n',
      'manual/app.yaml': application('manual', { path: 'sealed', directory: { exclude: '*' } }),
    }).diff({
      'clusters/prod/settings.yaml': sealed({ OTHER: 'AgA', RESOURCE: 'AgB' }),
      'nothing.txt': 'resources: []\n',
      'linked/kustomization.yaml': { linkpath: '../nothing.txt' },
      'manual/.sourceignore': 'kustomization.yaml\n',
    });
    expect([widened(report), report.byName.manual.verdict]).toEqual([['linked', 'sealed'], 'unreadable']);
  });
});

test('--entry, --branch and --fail-on choose what is read and what fails, and a silent server fails alone', async () => {
  const silent = await startHelmRepository();
  onTestFinished(() => silent.stop());
  silent.intercept = () => true;
  const { json } = repositoryWith({
    'one/all.yaml': [
      application('web', { path: 'web', targetRevision: 'staging' }),
      source('HelmRepository', 'silent', { url: silent.url }),
      helmRelease('slow', fromRepository('1.0.0', 'silent')),
    ],
    'two/all.yaml': application('other', { path: 'web' }),
    'web/rbac.yaml': reader('web'),
  });
  const args = ['review', '--entry', 'one', '--branch', 'staging', '--fail-on', 'critical'];
  const { code, verdicts, byName } = await json(args, { REMIT_FETCH_TIMEOUT: '1' });
  expect([code, Object.keys(byName), verdicts.slow]).toEqual([1, ['slow', 'web'], 'unreadable']);
});
