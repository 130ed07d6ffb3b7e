// What GitOps tools see of a request while they wait for it.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LuaFactory } from 'wasmoon';
import { PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import { CONFIG_MAP, typeMetaOf } from '../../src/api/objects.js';
import { findTool } from '../../src/sandbox/tools.js';
import { folderWith, ROOT, run } from '../support/cli.js';
import { useRemit } from '../support/cluster.js';
import { here, persistently } from '../support/installed.js';
import { rule, yaml } from '../support/manifests.js';

const cluster = useRemit();
const set = here(rule('get', 'pods'));

// Helm 4 judges readiness with the same library as Flux.
test('helm --wait waits for a request, even one that the controller has not seen', async ({ skip }) => {
  const app = await cluster.application();
  const request = { ...typeMetaOf(PERMISSION_REQUEST), metadata: app.ref, spec: set };
  const cwd = folderWith({
    'Chart.yaml': 'apiVersion: v2\nname: demo\nversion: 1.0.0\n',
    'templates/request.yaml': yaml(request),
  });
  const helm = async (...args) =>
    run(await findTool('helm'), args, { cwd, env: { KUBECONFIG: cluster.kubeconfig, HOME: cwd } });
  if (!(await helm('version', '--short')).stdout.startsWith('v4')) skip();
  const install = (timeout) => helm('upgrade', '--install', 'demo', '.', '--wait', `--timeout=${timeout}`);

  await cluster.controller.whileDown(async () => expect((await install('3s')).stderr).toContain('InProgress'));
  await expect.poll(app.condition).toMatchObject({ reason: 'AwaitingApproval' });
  expect((await install('3s')).stderr).toContain('InProgress');
  await persistently(() => app.approve(set));
  expect((await install('60s')).code).toBe(0);
});

test("Argo CD's health check follows a request, and patching it in keeps the other settings", async () => {
  const ref = { name: 'argocd-cm', namespace: 'default' };
  await cluster.admin.create(CONFIG_MAP, { metadata: ref, data: { 'resource.exclusions': 'theirs' } });
  await cluster.kubectl(['patch', 'configmap', ref.name, '--patch-file', join(ROOT, 'deploy/gitops/argocd-cm.yaml')]);
  const { data } = await cluster.admin.get(CONFIG_MAP, ref);
  expect(data['resource.exclusions']).toBe('theirs');

  const lua = await new LuaFactory().createEngine({ enableProxy: false });
  const healthOf = async (object) => {
    lua.global.set('obj', object);
    return (await lua.doString(data[`resource.customizations.health.kube-remit.io_${object.kind}`])).status;
  };
  const app = await cluster.application(set);
  await expect.poll(app.condition).toMatchObject({ reason: 'AwaitingApproval' });
  expect(await healthOf(await app.request())).toBe('Progressing');
  await persistently(() => app.approve(set));
  await app.ready();
  expect(await healthOf(await app.request())).toBe('Healthy');
  const unresolvable = { permissions: [{ serviceAccountName: 'app', clusterRole: 'absent' }] };
  expect(await healthOf(await app.update(unresolvable))).toBe('Progressing');
  await expect.poll(async () => healthOf(await app.request())).toBe('Degraded');
});
