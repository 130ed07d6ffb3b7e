// These restart the controller and remove CRDs, so they come last.
import { describe, expect, test } from 'vitest';
import { PERMISSION_APPROVAL } from '../../../src/api/approval-kinds.js';
import { crdOf } from '../../../src/api/definition.js';
import { CRD } from '../../../src/api/objects.js';
import { APPROVAL_POLICY_DEFINITION, PERMISSION_RECORD_DEFINITION } from '../../../src/api/people-definitions.js';
import { PERMISSION_RECORD } from '../../../src/api/people-kinds.js';
import { controllerUser } from '../../../src/deploy/names.js';
import { recordObject } from '../../../src/model/records.js';
import { takeBackup } from '../../../src/usecases/backup/take.js';
import { here, persistently } from '../../support/installed.js';
import { cluster, expectHistory, PODS, recordsOf, SECRETS } from './shared.js';

const DAY_MS = 86_400_000;

describe('over the years', () => {
  test('a tenant that floods the history loses only its own records, and what still holds keeps its record', async () => {
    const controller = cluster.admin.as(controllerUser('remit-system'));
    const seed = (namespace, ageMs) => {
      const time = new Date(Date.now() - ageMs).toISOString();
      return controller.create(
        PERMISSION_RECORD,
        recordObject(`${namespace} ${ageMs}`, { action: 'Revoked', time, namespace, request: 'app' }),
      );
    };
    const noisy = await cluster.application(here(PODS), 'org-noisy--one');
    await persistently(() => noisy.approve(here(PODS)));
    await expectHistory(noisy.namespace, [['Approved', 'admin', null]]);
    await Promise.all([seed('quiet', 300 * DAY_MS), seed('quiet', 401 * DAY_MS)]);
    // The flood is newer than everything else, and spread over an organization's projects.
    await Promise.all(Array.from({ length: 110 }, (_, n) => seed(`org-noisy--p${n}`, -1000 - n)));
    const others = async () =>
      (await recordsOf(undefined)).filter(({ namespace }) => !/^org-noisy--p|^quiet$|^trigger$/.test(namespace));
    const before = await others();

    await cluster.controller.kill();
    await cluster.controller.start({ args: [`--max-records=${before.length + 20}`] });
    const trigger = await cluster.application(here(PODS), 'trigger');
    for (let n = 0; n < 1 + (before.length + 20) / 20; n++) await persistently(() => trigger.approve(here(PODS)));
    await expect.poll(async () => (await recordsOf('quiet')).length).toBe(1);
    expect(
      (await recordsOf(undefined)).filter(({ namespace }) => namespace.startsWith('org-noisy--p')).length,
    ).toBeLessThan(100);
    expect(await others()).toEqual(expect.arrayContaining(before));
  });

  test('without the newer CRDs access is given and taken as before, and is recorded once they arrive', async () => {
    const crds = [APPROVAL_POLICY_DEFINITION, PERMISSION_RECORD_DEFINITION].map(crdOf);
    const app = await cluster.application(here(PODS, SECRETS));
    await app.approve({ ...here(PODS), reason: 'from before' });
    await cluster.controller.whileDown(async () => {
      for (const { metadata } of crds) await cluster.admin.delete(CRD, metadata);
      await expect
        .poll(() => Promise.all(crds.map(({ metadata }) => cluster.admin.get(CRD, metadata))))
        .toEqual([undefined, undefined]);
    });

    await persistently(() => app.approve({ ...here(SECRETS), reason: 'meanwhile' }, undefined, { name: 'meanwhile' }));
    await expect.poll(() => app.can('get', 'secrets')).toBe(true);
    await cluster.admin.delete(PERMISSION_APPROVAL, { name: 'meanwhile', namespace: app.namespace });
    await expect.poll(() => app.can('get', 'secrets')).toBe(false);
    expect(await app.can('get', 'pods')).toBe(true);
    expect((await takeBackup(cluster.admin)).backup.objects.length).toBeGreaterThan(0);

    for (const crd of crds) await cluster.admin.create(CRD, crd);
    await expectHistory(app.namespace, [
      ['Approved', 'admin', 'from before'],
      ['Approved', 'admin', 'meanwhile'],
      ['Revoked', 'admin', null],
    ]);
  });
});
