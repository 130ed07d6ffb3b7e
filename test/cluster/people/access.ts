import { describe, expect, test } from 'vitest';
import { PERMISSION_APPROVAL, PERMISSION_CEILING, PERMISSION_REQUEST } from '../../../src/api/approval-kinds.js';
import { NAMESPACE, ROLE_BINDING, SECRET } from '../../../src/api/objects.js';
import { stampOf } from '../../../src/controller/approvals/stamp.js';
import { digestOf } from '../../../src/model/plan-digest.js';
import { takeBackup } from '../../../src/usecases/backup/take.js';
import { requestAccess } from '../../../src/usecases/people/request-access.js';
import { approve } from '../../../src/usecases/decisions.js';
import { rejectPart } from '../../../src/usecases/people/reject.js';
import { here, persistently, REMIT_GROUP } from '../../support/installed.js';
import { account, binding, role, rule, user, yaml } from '../../support/manifests.js';
import { cluster, editor, expectHistory, expectPhase, MAY_BIND_EDIT, PODS, recordsOf, SECRETS } from './shared.js';

const editFor = (name) => ({ permissions: [{ subject: user(name), clusterRole: 'edit' }] });

describe('timed access', () => {
  test('runs from its approval, ends for good, and is on record after its namespace is gone', async () => {
    const app = await cluster.application(undefined);
    const [dev, lead] = [await editor('dev', app.namespace), await cluster.approver([MAY_BIND_EDIT])];
    const ask = (...more) => app.remit('request', '--as=dev', '--role=edit', '--for=4s', '--reason=an outage', ...more);
    const canEdit = () => cluster.can('dev', 'delete', 'pods', app.namespace);

    const asked = await ask('--timeout=0');
    expect([asked.code, asked.stderr]).toEqual([1, expect.stringContaining(`remit approve ${app.name}`)]);
    expect(await canEdit()).toBe(false);

    // The approver states no end, and the webhook sets it.
    const approval = await app.approve({ ...editFor('dev'), reason: 'go ahead' }, lead);
    const lasts =
      Date.parse(approval.spec.expiresAt) - Date.parse(approval.metadata.annotations['kube-remit.io/approved-at']);
    expect(lasts).toBeGreaterThan(2500);
    expect(lasts).toBeLessThanOrEqual(4000);
    await expect.poll(canEdit).toBe(true);
    await expectPhase(app, 'Ended');
    await expect.poll(canEdit).toBe(false);

    await app.revoke(approval);
    await expect(app.approve(editFor('dev'), lead)).rejects.toThrow('ended for good');
    await expect(dev.patch(PERMISSION_REQUEST, app.ref, { spec: { access: null } })).rejects.toThrow(
      'cannot be changed',
    );

    await cluster.admin.delete(NAMESPACE, { name: app.namespace });
    await expect.poll(app.request).toBeUndefined();
    await expectHistory(app.namespace, [
      ['Requested', 'dev', 'an outage'],
      ['Approved', lead.name, 'go ahead'],
      ['Expired', null, null],
    ]);
    expect((await recordsOf(app.namespace))[1]).toMatchObject({ ...editFor('dev'), risk: expect.any(String) });
  });

  test('is stamped with its requester, who cannot approve it, not even ahead of asking', async () => {
    const app = await cluster.application(undefined);
    const self = await cluster.approver([MAY_BIND_EDIT]);
    const create = (access, name) =>
      self.create(PERMISSION_REQUEST, { metadata: app.ref, spec: { access, ...editFor(name) } });
    const soon = () => new Date(Date.now() + 600_000).toISOString();
    // Only someone who holds a role can approve it for themselves.
    const held = binding('ClusterRole', 'edit', [user(self.name)], app.namespace);
    await cluster.admin.create(ROLE_BINDING, held);
    await persistently(() => app.approve({ ...editFor(self.name), expiresAt: soon() }, self));
    await cluster.admin.delete(ROLE_BINDING, held.metadata);
    await app.approve(editFor(self.name));

    await expect(create({ for: '1h', requester: 'other' }, 'other')).rejects.toThrow('no other subject');
    expect((await create({ for: '1h', requester: 'other' }, self.name)).spec.access.requester).toBe(self.name);
    await expectPhase(app, 'Pending');
    await expect(app.approve(editFor(self.name), self)).rejects.toThrow('someone else has to approve');
    expect(await cluster.can(self.name, 'delete', 'pods', app.namespace)).toBe(false);

    const approval = await app.approve({ ...editFor(self.name), expiresAt: soon() });
    await app.ready();
    await app.revoke(approval);
    await expectPhase(app, 'Ended');
    expect(await cluster.can(self.name, 'delete', 'pods', app.namespace)).toBe(false);
  });

  test('cannot be had by an ordinary request that its author approves', async () => {
    const self = await cluster.approver([MAY_BIND_EDIT]);
    const app = await cluster.application(editFor(self.name));
    const forOwnGroup = {
      permissions: [{ subject: { kind: 'Group', name: 'system:authenticated' }, clusterRole: 'edit' }],
    };
    const forViewers = { clusterPermissions: [{ aggregateTo: 'view', clusterRole: 'edit' }] };
    for (const content of [editFor(self.name), forOwnGroup, forViewers])
      await expect(app.approve(content, self)).rejects.toThrow('someone else has to approve');
    await app.approve(editFor('colleague'), self);
    expect(await cluster.can(self.name, 'delete', 'pods', app.namespace)).toBe(false);
  });

  test('keeps the role that was asked for', async () => {
    const app = await cluster.application(undefined);
    const [dev, lead] = [await editor('modest', app.namespace), await cluster.approver([MAY_BIND_EDIT])];
    await requestAccess(dev, app.ref, { role: 'view', for: '1h', reason: 'to look' });
    for (const who of [dev, lead])
      await expect(who.patch(PERMISSION_REQUEST, app.ref, { spec: editFor(dev.name) })).rejects.toThrow(
        'cannot be changed',
      );
  });

  test('keeps its limit if the request is gone by the time that the approval arrives', async () => {
    const [app, lead] = [await cluster.application(undefined), await cluster.approver([MAY_BIND_EDIT])];
    for (const span of [undefined, '8h']) {
      const { spec } = await approve(lead, app.ref, { permissions: editFor('sly'), askedFor: '1h', for: span });
      expect(Date.parse(spec.expiresAt) - Date.now()).toBeLessThan(3_605_000);
    }
  });

  test('cannot be swapped for an ordinary request under an approval that states no end', async () => {
    const app = await cluster.application(undefined);
    const [dev, lead] = [await editor('swift', app.namespace), await cluster.approver([MAY_BIND_EDIT])];
    await requestAccess(dev, app.ref, { role: 'edit', for: '1h', reason: 'an outage' });
    await expectHistory(app.namespace, [['Requested', dev.name, 'an outage']]);
    await dev.delete(PERMISSION_REQUEST, app.ref);
    await cluster.controller.settle();
    await expect(app.approve(editFor(dev.name), lead)).rejects.toThrow('for 1h only');
    await dev.create(PERMISSION_REQUEST, { metadata: app.ref, spec: editFor(dev.name) });
    for (const expiresAt of [undefined, '2099-01-01T00:00:00Z'])
      await expect(app.approve({ ...editFor(dev.name), expiresAt }, lead)).rejects.toThrow('for 1h only');
    await app.approve(editFor('colleague'), lead);
    await app.approve({ ...editFor(dev.name), request: 'lasting' }, lead);
    await approve(lead, app.ref, { permissions: editFor(dev.name), for: '1h' });
    await app.ready();
  });

  test('is approved for that one request, and for no other that takes its name', async () => {
    const app = await cluster.application(undefined);
    const [dev, lead] = [await editor('thrifty', app.namespace), await cluster.approver([MAY_BIND_EDIT])];
    const canEdit = () => cluster.can(dev.name, 'delete', 'pods', app.namespace);
    const access = { for: '1h', reason: 'an outage' };
    await requestAccess(dev, app.ref, { role: 'edit', ...access });
    await app.approve(editFor(dev.name), lead);
    await expect.poll(canEdit).toBe(true);

    const borrowing = { name: 'borrower', namespace: app.namespace };
    await dev.create(PERMISSION_REQUEST, { metadata: borrowing, spec: { approvedAs: app.name, ...editFor(dev.name) } });
    for (const terms of [{}, { access }]) {
      await dev.delete(PERMISSION_REQUEST, app.ref);
      await dev.create(PERMISSION_REQUEST, { metadata: app.ref, spec: { ...terms, ...editFor(dev.name) } });
      await cluster.controller.settle();
      expect([(await app.plan()).status.phase, await canEdit()]).toEqual(['Pending', false]);
    }
    expect((await app.remit('approve', `--as=${lead.name}`, '--yes')).code).toBe(0);
    await expect.poll(canEdit).toBe(true);
  });

  test('goes on under an approval of an earlier release, which cannot start it', async () => {
    const app = await cluster.application(undefined);
    const dev = await editor('early', app.namespace);
    const canEdit = () => cluster.can(dev.name, 'delete', 'pods', app.namespace);
    const ask = () => requestAccess(dev, app.ref, { role: 'edit', for: '1h', reason: 'an outage' });
    await ask();
    const tied = await app.approve(editFor(dev.name));
    await expectPhase(app, 'Approved');

    const { data } = await cluster.admin.get(SECRET, { name: 'remit-keys', namespace: 'remit-system' });
    const earlier = {
      metadata: { name: 'earlier', namespace: app.namespace },
      spec: { ...tied.spec, requestUID: undefined },
    };
    await cluster.withoutWebhooks(() => {
      const admitted = { by: 'lead', time: cluster.admin.serverTime(), localEntries: [] };
      earlier.metadata.annotations = stampOf(atob(data['stamp.key']), earlier, admitted);
      return cluster.admin.create(PERMISSION_APPROVAL, earlier);
    });
    await cluster.controller.settle();
    await app.revoke(tied);
    await cluster.controller.settle();
    expect([(await app.plan()).status.phase, await canEdit()]).toEqual(['Approved', true]);
    const saved = (await takeBackup(cluster.admin)).backup.objects.find(({ metadata }) => metadata.name === 'earlier');
    expect(saved.spec.requestUID).toBe(tied.spec.requestUID);

    await dev.delete(PERMISSION_REQUEST, app.ref);
    await ask();
    await cluster.controller.settle();
    expect([(await app.plan()).status.phase, await canEdit()]).toEqual(['Pending', false]);
  });

  test('tells whoever waits who said no, and can be asked for anew', async () => {
    const app = await cluster.application(undefined);
    const [dev, lead] = [await editor('hasty', app.namespace), await cluster.approver()];
    const waiting = app.remit('request', '--as=hasty', '--role=edit', '--for=1h', '--reason=curious');
    await expectPhase(app, 'Pending');
    await rejectPart(lead, app.ref, { reason: 'use staging' });
    const { code, stderr } = await waiting;
    expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`Rejected by ${lead.name} .*use staging`))]);

    await requestAccess(dev, app.ref, { role: 'edit', for: '1h', reason: 'staging is down' });
    await expectPhase(app, 'Pending');
  });

  test('is not called granted when a ceiling leaves nothing of it', async () => {
    const app = await cluster.application(undefined);
    await cluster.ceiling(app.namespace, {});
    await cluster.ready(PERMISSION_CEILING, app.namespace);
    const { code, stderr } = await app.remit('request', '--role=edit', '--for=1h', '--reason=why not');
    expect([code, stderr]).toEqual([1, expect.stringContaining('There is nothing to grant. Because of')]);
  });
});

describe('a rejection', () => {
  test('ends the wait of an install, and does not keep the request from being replaced', async () => {
    const app = await cluster.application(undefined);
    const installing = cluster.remit(['install', app.name, '-', '-n', app.namespace], {
      input: yaml([role('app', [SECRETS]), binding('Role', 'app', [account('app', app.namespace)])]),
    });
    await expectPhase(app, 'Pending');
    await rejectPart(cluster.admin, app.ref, { reason: 'not this version' });
    expect(await installing).toMatchObject({ code: 1, stderr: expect.stringContaining('not this version') });

    const dev = cluster.admin.as('replacer');
    await cluster.give('replacer', [rule('update', 'permissionrequests', REMIT_GROUP)]);
    await dev.replace(PERMISSION_REQUEST, { ...(await app.request()), spec: here(PODS) });
    await expectPhase(app, 'Pending');
  });

  test('is taken even by a request that has no room to grow', async () => {
    const names = (at) => Array.from({ length: 1000 }, (_, index) => `${at}-${index}`.padEnd(300, 'x'));
    const rules = [0, 1, 2, 3].map((at) => ({ ...SECRETS, resourceNames: names(at) }));
    const app = await cluster.application({ mode: 'Guard', ...here(...rules) });
    const lead = await cluster.approver();
    const rejection = { by: lead.name, at: new Date().toISOString(), digest: digestOf(here(SECRETS)) };
    const { spec } = await lead.patch(PERMISSION_REQUEST, app.ref, { spec: { rejections: [rejection] } });
    expect(spec.rejections).toEqual([rejection]);
    await cluster.admin.delete(PERMISSION_REQUEST, app.ref);
  });

  test('cannot be backdated, and is on record as of when it was written', async () => {
    const app = await cluster.application(here(SECRETS));
    await expectPhase(app, 'Pending');
    const digest = digestOf((await app.plan()).spec.missing);
    const backdate = (client, by) =>
      client.patch(PERMISSION_REQUEST, app.ref, { spec: { rejections: [{ by, at: '2020-01-01T00:00:00Z', digest }] } });
    const lead = await cluster.approver();
    await expect.soft(backdate(lead, lead.name)).rejects.toThrow('the present time');
    await lead.patch(PERMISSION_REQUEST, app.ref, { spec: { rejections: null } });

    // A restore writes earlier rejections in this way.
    const before = cluster.admin.serverTime();
    await backdate(cluster.admin, 'earlier');
    const recorded = async () => (await recordsOf(app.namespace)).find(({ actor }) => actor === 'earlier');
    await expect.poll(recorded).toBeDefined();
    const { creationTimestamp } = (await app.plan()).metadata;
    expect(Date.parse((await recorded()).time)).toBeGreaterThan(Math.max(Date.parse(creationTimestamp), before - 1000));
  });

  test('is an approver’s, in their own name, and holds until the plan changes', async () => {
    const app = await cluster.application(here(SECRETS));
    const [dev, lead] = [await editor('author', app.namespace), await cluster.approver()];
    await expect(rejectPart(dev, app.ref, { reason: 'no' })).rejects.toThrow('only someone who may create');
    const forged = [{ by: 'the-boss', at: new Date().toISOString(), digest: 'x' }];
    await expect(lead.patch(PERMISSION_REQUEST, app.ref, { spec: { rejections: forged } })).rejects.toThrow('own name');

    const rejected = await app.remit('reject', `--as=${lead.name}`, '--reason=no Secrets');
    expect(rejected.code, rejected.stderr).toBe(0);
    expect(await app.condition()).toMatchObject({ reason: 'Rejected', message: expect.stringContaining('no Secrets') });
    await expect(dev.patch(PERMISSION_REQUEST, app.ref, { spec: { rejections: null } })).rejects.toThrow(
      'only someone',
    );

    await dev.patch(PERMISSION_REQUEST, app.ref, { spec: { version: '2' } });
    await expect.poll(async () => (await app.condition())?.reason).toBe('Rejected');
    await dev.patch(PERMISSION_REQUEST, app.ref, { spec: here(PODS) });
    await expectPhase(app, 'Pending');
    await expect.poll(async () => (await app.request()).spec.rejections).toBeUndefined();
    await expectHistory(app.namespace, [['Rejected', lead.name, 'no Secrets']]);
    expect((await recordsOf(app.namespace))[0]).toMatchObject(here(SECRETS));
  });
});
