import { expect, test } from 'vitest';
import { kindOf } from '../../src/api/objects.js';
import { loadPackage } from '../../src/index.js';
import { rulesOf } from '../../src/rbac/grant.js';
import { folderWith, remit } from '../support/cli.js';
import { useRemit } from '../support/cluster.js';
import { corpus } from '../support/corpus.js';
import { MAY_APPROVE } from '../support/installed.js';
import { account, RBAC, rule } from '../support/manifests.js';

const cluster = useRemit();
const kuberay = (version) => corpus('kuberay', `${version}.yaml`);

test('KubeRay asks once, upgrades unattended, waits for a gain, and installs without it', async () => {
  const namespace = 'ray-system';
  await cluster.namespaces(namespace);
  const approver = await cluster.approver(rulesOf((await loadPackage(kuberay('v1.3.2'), { namespace })).grants));
  // The package ships unbound roles on its own resources, and RBAC has whoever writes a role hold it.
  await cluster.give('deployer', [
    MAY_APPROVE,
    rule('*', 'customresourcedefinitions', 'apiextensions.k8s.io'),
    rule('get create patch', 'clusterroles', RBAC),
    rule('*', '*', 'ray.io'),
  ]);
  await cluster.give('deployer', [rule('*', 'services serviceaccounts'), rule('*', 'deployments', 'apps')], namespace);
  const install = (version, ...args) =>
    cluster.remit(['install', 'ray', kuberay(version), '-n', namespace, '--as', 'deployer', '--timeout', '0', ...args]);
  const approve = () => cluster.remit(['approve', 'ray', '-n', namespace, '--as', approver.name, '--yes']);
  const image = async () =>
    (
      await cluster.admin.get(kindOf('apps/v1', 'Deployment', 'deployments', true), {
        name: 'kuberay-operator',
        namespace,
      })
    )?.spec.template.spec.containers[0].image;
  const can = (verb, resource) => cluster.can(account('kuberay-operator', namespace), verb, resource);

  expect([(await install('v1.3.2')).code, await image(), await can('create', 'pods')]).toEqual([1, undefined, false]);
  expect((await approve()).code).toBe(0);
  expect(await install('v1.3.2')).toMatchObject({ code: 0 });
  expect(await install('v1.4.2')).toMatchObject({ code: 0 });
  const running = await image();

  const waiting = await install('v1.7.0');
  expect(waiting).toMatchObject({ code: 1, stderr: expect.stringContaining('can read every Secret in the cluster') });
  expect(waiting.stderr).not.toContain('run pods as');
  expect(await approve()).toMatchObject({ code: 1, stderr: expect.stringContaining('secrets in the cluster') });
  expect([await image(), await can('get', 'endpoints'), await can('get', 'secrets')]).toEqual([running, true, false]);

  const profile = (await remit(['diff', kuberay('v1.4.2'), kuberay('v1.7.0'), '-n', namespace, '-o', 'profile']))
    .stdout;
  expect(await install('v1.7.0', '--profile', `${folderWith({ 'remit.yaml': profile })}/remit.yaml`)).toMatchObject({
    code: 0,
  });
  expect(await image()).not.toBe(running);
  expect([await can('create', 'pods'), await can('get', 'secrets')]).toEqual([true, false]);
});
