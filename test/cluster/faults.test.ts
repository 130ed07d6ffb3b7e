// The controller, with trouble between it and the real API server.
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { useRemit } from '../support/cluster.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { here, persistently } from '../support/installed.js';
import { rule } from '../support/manifests.js';

let proxy;
afterAll(() => proxy?.close());
const cluster = useRemit({ replicaOptions: async (plane) => ({ env: (proxy = await startFaultProxy(plane)).env }) });
const PODS = rule('get', 'pods');

/** A revocation made during the trouble is enforced after it, by the same process. */
async function expectToSurvive(begin, end = async () => {}) {
  const app = await cluster.application(here(PODS));
  await persistently(() => app.approve(here(PODS), cluster.admin, { name: 'only' }));
  await app.ready();
  await begin();
  await app.revoke({ metadata: { name: 'only' } });
  await end();
  await expect.poll(() => app.can('get', 'pods'), { timeout: 45_000 }).toBe(false);
  cluster.controller.current().assertRunning();
}

test('it survives 429', () => expectToSurvive(() => (proxy.faults.throttle = 3)));

test('it survives GOAWAY', () => expectToSurvive(proxy.goAway));

test('it survives a connection that falls silent', () => expectToSurvive(proxy.fallSilent));

test('it survives a watch that is never answered', () =>
  expectToSurvive(async () => {
    proxy.faults.lose = 'permissionapprovals?watch';
    proxy.cut();
    await expect.poll(() => proxy.faults.lose).toBeUndefined();
  }));

test('it survives an API server restart, after which its watches are too old', async () => {
  const { gone, lists } = proxy.seen;
  await expectToSurvive(
    () => {
      proxy.faults.down = true;
      proxy.cut();
    },
    async () => {
      await cluster.restartApiServer();
      proxy.faults.down = false;
    },
  );
  expect([proxy.seen.gone > gone, proxy.seen.lists > lists]).toEqual([true, true]);
});

test('looking for a kind that is not served holds up no grant', async () => {
  const { held, release } = proxy.hold('installplans');
  await held;
  const app = await cluster.application(here(PODS));
  await persistently(() => app.approve(here(PODS)));
  await app.ready().finally(release);
  expect(await app.can('get', 'pods')).toBe(true);
});

test('while one cache is cut off, it revokes, grants nothing, and says why', async () => {
  const both = here(PODS, rule('get', 'secrets'));
  const [standing, app] = [await cluster.application(here(PODS)), await cluster.application(both)];
  await persistently(() => standing.approve(here(PODS), cluster.admin, { name: 'only' }));
  await standing.ready();
  const { held, release } = proxy.hold('permissionceilings');
  onTestFinished(release);
  proxy.cut();
  await held;

  await cluster.ceiling(app.namespace, { maximumPermissions: [PODS] });
  await persistently(() => app.approve(both));
  await standing.revoke({ metadata: { name: 'only' } });
  await expect.poll(() => standing.can('get', 'pods')).toBe(false);
  await expect.poll(app.condition).toMatchObject({ message: expect.stringContaining('a cache is cut off') });
  expect(await app.can('get', 'secrets')).toBe(false);

  release();
  await expect.poll(async () => [await app.can('get', 'pods'), await app.can('get', 'secrets')]).toEqual([true, false]);
});

test('it writes nothing before every cache has synced', async () => {
  const app = await cluster.application(here(PODS));
  await persistently(() => app.approve(here(PODS)));
  await cluster.ceiling(app.namespace, {});
  await expect.poll(() => app.condition('Degraded')).toMatchObject({ status: 'True' });
  await cluster.controller.kill();

  const { release } = proxy.hold('permissionceilings');
  const { lists } = proxy.seen;
  const starting = cluster.controller.start();
  await expect.poll(() => proxy.seen.lists).toBeGreaterThan(lists);
  await new Promise((resolve) => setTimeout(resolve, 1500));
  expect(await app.can('get', 'pods')).toBe(false);
  release();
  await starting;
  await cluster.controller.settle();
  expect(await cluster.metric('remit_rbac_writes_total')).toBe(0);
});
