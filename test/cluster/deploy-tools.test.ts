// `render` under the real programs that call it.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findTool } from '../../src/sandbox/tools.js';
import { CHART } from '../support/chart.js';
import { folderWith, pathWithRemit, ROOT, run } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { account, operator, rule, yaml } from '../support/manifests.js';

const cluster = useCluster();

async function expectConfined(subject) {
  await expect.poll(() => cluster.can(subject, 'get', 'secrets', 'team')).toBe(true);
  expect(await cluster.can(subject, 'get', 'secrets', 'default')).toBe(false);
}

test.for([
  ['helm3', false],
  ['helm', true],
])('as a post-renderer of %s', async ([tool, cutsHooks]) => {
  await cluster.namespaces('team');
  // Helm deletes and recreates hooks, but refuses what another release left in crds/.
  await cluster.kubectl(['delete', 'clusterrolebinding', 'hook', 'crds']);
  const cwd = folderWith(CHART);
  const options = {
    cwd,
    env: { PATH: pathWithRemit(), KUBECONFIG: cluster.kubeconfig, HOME: cwd, XDG_DATA_HOME: cwd, XDG_CACHE_HOME: cwd },
  };
  const helm = await findTool(tool);
  const isPlugin = (await run(helm, ['version', '--short'])).stdout.startsWith('v4');
  if (isPlugin) await run(helm, ['plugin', 'install', join(ROOT, 'helm-plugin')], options);
  const args = [...(isPlugin ? [] : ['render']), '--confine=team'].map((arg) => `--post-renderer-args=${arg}`);
  const result = await run(
    helm,
    ['install', tool, './chart', '--set=secrets=true', '--post-renderer=remit', ...args],
    options,
  );
  expect(result.code, result.stderr).toBe(0);

  await expectConfined(account(tool));
  expect(await cluster.can(account('hook'), 'get', 'secrets', 'default')).toBe(!(cutsHooks && isPlugin));
  expect(await cluster.can(account('crds'), 'get', 'services', 'default')).toBe(true);
});

test('as a kustomize function', async () => {
  await cluster.namespaces('team');
  const cwd = folderWith({
    'kustomization.yaml': 'resources: [rbac.yaml]\ntransformers: [remit.yaml]',
    'rbac.yaml': yaml(operator([rule('get', 'secrets nodes')], 'built')),
    'remit.sh': '#!/bin/sh\nexec remit render\n',
    'remit.yaml': yaml({
      apiVersion: 'kube-remit.io/v1alpha1',
      kind: 'Profile',
      metadata: { name: 'remit', annotations: { 'config.kubernetes.io/function': 'exec: {path: ./remit.sh}' } },
      confine: { namespaces: ['team'] },
    }),
  });
  chmodSync(join(cwd, 'remit.sh'), 0o755);
  const built = await run(await findTool('kustomize'), ['build', '--enable-alpha-plugins', '--enable-exec', '.'], {
    cwd,
    env: { PATH: pathWithRemit() },
  });
  expect(built.code, built.stderr).toBe(0);
  await cluster.apply(built.stdout);
  await expectConfined(account('built'));
  expect(await cluster.can(account('built'), 'get', 'nodes')).toBe(true);
});
