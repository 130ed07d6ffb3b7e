// GitOps repositories and charts for the tests and the bench of `remit repo`.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { rbacTemplate } from './chart.js';
import { yaml } from './manifests.js';
import { packedChart } from './remote.js';

export const OWN_URL = 'https://git.example.com/team/fleet';

/** It reads pods, and each resource in `more` or in the value `extra`. */
export const chartFiles = (more = []) => ({
  'values.yaml': 'extra: []\n',
  'templates/rbac.yaml': rbacTemplate(
    `range concat (list ${more.map((each) => `"${each}"`).join(' ')}) .Values.extra`,
    '{{ . }}',
  ),
});

export const demoChart = (version, more = []) => packedChart('demo', version, chartFiles(more));

export const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

export const localChart = (folder, more = []) =>
  inFolder(folder, { 'Chart.yaml': 'apiVersion: v2\nname: local\nversion: 0.1.0\n', ...chartFiles(more) });

const objectOf =
  (apiVersion, kind, usual) =>
  (name, spec, namespace = usual) => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
    spec,
  });

export const source = (kind, name, spec, namespace = 'apps') =>
  objectOf('source.toolkit.fluxcd.io/v1', kind, namespace)(name, { interval: '1h', ...spec });

export const helmRelease = (name, spec, namespace = 'apps') =>
  objectOf('helm.toolkit.fluxcd.io/v2', 'HelmRelease', namespace)(name, { interval: '1h', ...spec });

export const OWN_SOURCE = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };

export const fluxKustomization = (name, path, spec = {}) =>
  objectOf(
    'kustomize.toolkit.fluxcd.io/v1',
    'Kustomization',
    'flux-system',
  )(name, {
    interval: '1h',
    path,
    prune: true,
    sourceRef: OWN_SOURCE,
    ...spec,
  });

export const fromRepository = (version, name = 'charts', chart = 'demo') => ({
  chart: { spec: { chart, version, sourceRef: { kind: 'HelmRepository', name } } },
});

export const fromGit = (chart) => ({ chart: { spec: { chart, sourceRef: OWN_SOURCE } } });

const destination = { server: 'https://kubernetes.default.svc', namespace: 'apps' };

export const applicationSpec = (wanted, more = {}) => ({
  project: 'default',
  destination,
  ...(Array.isArray(wanted)
    ? { sources: wanted }
    : { source: { repoURL: OWN_URL, targetRevision: 'HEAD', ...wanted } }),
  ...more,
});

export const application = (name, wanted, more = {}) =>
  objectOf('argoproj.io/v1alpha1', 'Application', 'argocd')(name, applicationSpec(wanted, more));

export const applicationSet = objectOf('argoproj.io/v1alpha1', 'ApplicationSet', 'argocd');

export const configMap = (name, data, namespace = 'apps') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});

/** A Git repository in `folder` whose branch `main` has `files`. Content is text, objects, `{ linkpath }`, or null to delete. */
export function gitRepository(folder, files, { url = OWN_URL } = {}) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, HOME: folder };
  const git = (...args) => execFileSync('git', [...identity, '-C', folder, ...args], { env, encoding: 'utf8' });
  const write = (changes) => {
    for (const [path, content] of Object.entries<any>(changes)) {
      const file = join(folder, path);
      mkdirSync(dirname(file), { recursive: true });
      rmSync(file, { force: true, recursive: true });
      if (content?.linkpath) symlinkSync(content.linkpath, file);
      else if (content !== null) writeFileSync(file, typeof content === 'string' ? content : yaml(content));
    }
  };
  const commit = (changes = {}) => {
    write(changes);
    git('add', '--all');
    git('commit', '--quiet', '--allow-empty', '--message=change');
  };
  mkdirSync(folder, { recursive: true });
  git('init', '--quiet', '--initial-branch=main');
  if (url) git('remote', 'add', 'origin', url);
  commit(files);
  return { folder, git, write, commit };
}
