// Access can always be taken away, whatever anyone has stored, and nobody's objects hold up anybody else's.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PERMISSION_APPROVAL, PERMISSION_PLAN, PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import { CONFIG_MAP, kindOf, NAMESPACE, ROLE_BINDING } from '../../src/api/objects.js';
import * as kinds from '../../src/api/tenancy-kinds.js';
import { conditionOf } from '../../src/model/conditions.js';
import { bulkyRules, swellingRules, tangledRules, times } from '../support/awkward-rules.js';
import { useRemit } from '../support/cluster.js';
import { guardHelpers } from '../support/guard.js';
import { here, persistently, within } from '../support/installed.js';
import { binding, role, rule, user } from '../support/manifests.js';

const cluster = useRemit();
const PODS = rule('get', 'pods');
const SECRETS = rule('get', 'secrets');
const soon = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
const readiness = async (kind, name, namespace) => {
  const object = await cluster.admin.get(kind, { name, namespace });
  return object.status?.observedGeneration === object.metadata.generation ? conditionOf(object) : undefined;
};

/** The requests' webhook fails open, so whatever it would refuse can be stored while the controller is down. */
const unchecked = (write) => cluster.controller.whileDown(write);

/** A client for someone who may write requests in one namespace, as the role `edit` allows, and holds nothing else. */
async function editorOf({ namespace }) {
  const name = `editor-of-${namespace}`;
  await cluster.give(name, [rule('create patch delete', 'permissionrequests', 'kube-remit.io')], namespace);
  return cluster.admin.as(name);
}

/** Has the API server refuse the writes for which `condition` holds, until the test lifts that. */
async function refuseWrites(name, group, resource, condition, probe) {
  const api = 'admissionregistration.k8s.io/v1';
  const policy = kindOf(api, 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies', false);
  const binding = kindOf(api, 'ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings', false);
  const resourceRules = [
    { apiGroups: [group], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: [resource] },
  ];
  await cluster.admin.create(policy, {
    metadata: { name },
    spec: { matchConstraints: { resourceRules }, validations: [{ expression: `!(${condition})` }] },
  });
  await cluster.admin.create(binding, { metadata: { name }, spec: { policyName: name, validationActions: ['Deny'] } });
  await expect.poll(() => probe().catch((error) => error.message)).toContain(name);
  return () => cluster.admin.delete(binding, { name });
}

const dryRun = (kind, object) => () => cluster.admin.create(kind, object, { dryRun: 'All' });

describe('a request that is edited into a tangle', () => {
  const OWN = { apiGroups: ['*'], resources: ['*'], verbs: ['v0'] };
  const features = ['expiring', 'revoked', 'declined'].map((name) => ({ name, ...here(rule('get', `${name}s`)) }));

  test.for([
    { what: 'too dear to compare', rules: tangledRules() },
    { what: 'too large to store', rules: swellingRules() },
  ])('$what is refused, and if stored all the same keeps nothing that is taken away', async ({ rules }) => {
    const app = await cluster.application({ ...here(OWN), features });
    const editor = await editorOf(app);
    const required = await app.approve(here(OWN));
    const revoked = await app.approve({ feature: 'revoked', ...features[1], name: undefined });
    await app.approve({ feature: 'declined', ...features[2], name: undefined });
    await app.ready();
    const edit = () => editor.patch(PERMISSION_REQUEST, app.ref, { spec: here(...rules) });
    // The webhook fails open, so on a busy machine it may take a second try.
    const tryEdit = () =>
      cluster.admin.apply(PERMISSION_REQUEST, { metadata: app.ref, spec: here(...rules) }, { dryRun: 'All' });
    await expect
      .poll(() =>
        tryEdit().then(
          () => '',
          (error) => error.message,
        ),
      )
      .toContain('Remit cannot serve this PermissionRequest');

    await unchecked(edit);
    await expect.poll(app.condition).toMatchObject({ status: 'False', reason: 'Blocked' });
    await app.approve({ feature: 'expiring', ...features[0], name: undefined, expiresAt: soon(4) });
    await expect.poll(() => app.can('get', 'expirings')).toBe(true);
    expect([await app.can('v0', 'pods'), await app.can('get', 'revokeds'), await app.can('get', 'declineds')]).toEqual([
      true,
      true,
      true,
    ]);

    await app.revoke(revoked);
    await expect.poll(() => app.can('get', 'revokeds')).toBe(false);
    await editor.patch(PERMISSION_REQUEST, app.ref, { spec: { declinedFeatures: ['declined'] } });
    await expect.poll(() => app.can('get', 'declineds')).toBe(false);
    await expect.poll(() => app.can('get', 'expirings')).toBe(false);
    await app.revoke(required);
    await expect.poll(() => app.can('v0', 'pods')).toBe(false);
    await cluster.admin.delete(PERMISSION_REQUEST, app.ref);
  });
});

test("an owner's role that no longer fits into etcd loses what the ceiling loses, and says why", async () => {
  const org = await cluster.organization('shop', ['web']);
  const template = (...rules) =>
    cluster.admin.apply(kinds.ORGANIZATION_ROLE_TEMPLATE, {
      metadata: { name: 'shop-work' },
      spec: { scopes: ['Project'], bindTo: ['Owners'], organizationSelector: org.selector, rules },
    });
  const metadata = { name: 'support', namespace: org.namespace };
  const role = (rules) => org.owner.apply(kinds.ORGANIZATION_ROLE, { metadata, spec: { scopes: ['Project'], rules } });
  const canRead = (who) => cluster.can(who, 'get', 'secrets', org.project('web'));
  await template(rule('*', 'configmaps'), SECRETS);
  await persistently(() => role([rule('*', 'configmaps'), SECRETS]));
  await org.owner.create(kinds.ORGANIZATION_ROLE_BINDING, {
    metadata,
    spec: { roleRef: { kind: 'OrganizationRole', name: 'support' }, subjects: [user('friend')] },
  });
  await expect.poll(() => canRead('friend')).toBe(true);

  await expect(role([SECRETS, ...swellingRules()])).rejects.toThrow('Remit cannot serve this OrganizationRole');
  await cluster.withoutWebhooks(() => role([SECRETS, ...swellingRules()]));
  await template(rule('*', 'configmaps'));
  await expect.poll(async () => [await canRead('friend'), await canRead(org.ownerName)]).toEqual([false, false]);
  await expect
    .poll(() => readiness(kinds.ORGANIZATION_ROLE, 'support', org.namespace))
    .toMatchObject({ status: 'False', reason: 'Blocked' });
  expect(await cluster.can(org.ownerName, 'get', 'configmaps', org.project('web'))).toBe(true);
});

test('a role whose narrowing the API server refuses is deleted, and the status says so', async () => {
  const app = await cluster.application(here(PODS, SECRETS));
  await app.approve(here(PODS));
  const secrets = await app.approve(here(SECRETS));
  await app.ready();
  const roles = kindOf('rbac.authorization.k8s.io/v1', 'Role', 'roles', true);
  const lift = await refuseWrites(
    'frozen-roles',
    roles.group,
    'roles',
    `request.namespace == '${app.namespace}'`,
    dryRun(roles, { metadata: app.ref }),
  );
  await app.revoke(secrets);
  await expect.poll(() => app.can('get', 'secrets')).toBe(false);
  await app.update(here(PODS));
  await expect
    .poll(app.condition)
    .toMatchObject({ reason: 'NotApplied', message: expect.stringContaining('frozen-roles') });
  await lift();
  await expect.poll(() => app.can('get', 'pods')).toBe(true);
});

describe('a previous revision ends on time', () => {
  const version = (...rules) => ({ ...here(...rules), keepPreviousFor: '3s' });

  test('when two revisions together are more than a plan can hold', async () => {
    const app = await cluster.application(version(SECRETS, ...bulkyRules(4)));
    await app.approve(here(rule('get', 'configmaps secrets')));
    await app.ready();
    await app.update(version(...bulkyRules(4)));
    await app.ready();
    await expect.poll(() => app.can('get', 'secrets')).toBe(false);
    await cluster.admin.delete(PERMISSION_REQUEST, app.ref);
  });

  test('when its plan cannot be written at all', async () => {
    const app = await cluster.application(version(PODS, SECRETS));
    await app.approve(here(PODS, SECRETS));
    await app.ready();
    const probe = dryRun(PERMISSION_PLAN, {
      metadata: { ...app.ref, name: 'probe' },
      spec: { request: 'probe', requestGeneration: 1 },
    });
    const lift = await refuseWrites(
      'frozen-plans',
      'kube-remit.io',
      'permissionplans',
      `request.namespace == '${app.namespace}'`,
      probe,
    );
    await app.update(version(PODS));
    await expect
      .poll(app.condition)
      .toMatchObject({ reason: 'NotApplied', message: expect.stringContaining('frozen-plans') });
    await expect.poll(() => app.can('get', 'secrets')).toBe(false);
    expect(await app.can('get', 'pods')).toBe(true);
    await lift();
  });
});

test('what is held through an expiring approval cannot be made permanent by deleting that approval first', async () => {
  const app = await cluster.application(undefined);
  const ann = await cluster.approver();
  const onCall = { permissions: [{ subject: user(ann.name), rules: [SECRETS] }] };
  await app.update(onCall);
  for (let attempt = 0; attempt < 5; attempt++) {
    const hour = await app.approve({ ...onCall, expiresAt: soon(3600) });
    await expect.poll(() => cluster.can(ann.name, 'get', 'secrets', app.namespace)).toBe(true);
    await ann.delete(PERMISSION_APPROVAL, { ...app.ref, name: hour.metadata.name });
    await expect(app.approve(onCall, ann)).rejects.toThrow('does not hold all that this approval lists');
  }
  await app.approve(onCall);
  await expect.poll(() => cluster.can(ann.name, 'get', 'secrets', app.namespace)).toBe(true);
  await expect(app.approve(onCall, ann)).resolves.toBeDefined();
});

test('a namespace that is made again counts only for an approver who held the rules cluster-wide', async () => {
  await cluster.namespaces('staging');
  const asked = within(['staging'], SECRETS);
  const [local, wide] = [await cluster.application(asked), await cluster.application(asked)];
  await local.approve(asked, await cluster.approver([SECRETS], 'staging'));
  await wide.approve(asked, await cluster.approver([SECRETS]));
  const answers = () => Promise.all([local, wide].map((app) => app.can('get', 'secrets', 'staging')));
  await expect.poll(answers).toEqual([true, true]);

  await cluster.admin.delete(NAMESPACE, { name: 'staging' });
  await expect.poll(() => cluster.admin.get(NAMESPACE, { name: 'staging' }), { timeout: 120_000 }).toBeUndefined();
  await cluster.namespaces('staging');
  await expect.poll(local.condition).toMatchObject({ reason: 'AwaitingApproval' });
  await expect.poll(answers).toEqual([false, true]);
});

test("a revocation goes ahead of another namespace's tangled requests, and the Lease is kept", async () => {
  const victim = await cluster.application(here(SECRETS));
  const approval = await victim.approve(here(SECRETS));
  await victim.ready();
  const { namespace } = await cluster.application(undefined);
  const editor = await editorOf({ namespace });
  const tangle = (n) => ({
    features: times(12, (f) => ({ name: `f${f}`, ...here(...tangledRules(24, 1 + 12 * n + f)) })),
  });
  await unchecked(() =>
    Promise.all(
      times(8, (n) => editor.create(PERMISSION_REQUEST, { metadata: { name: `t${n}`, namespace }, spec: tangle(n) })),
    ),
  );

  await victim.revoke(approval);
  await expect.poll(() => victim.can('get', 'secrets')).toBe(false);
  const blocked = async () =>
    (await cluster.admin.list(PERMISSION_PLAN, { namespace })).filter(({ status }) => status.phase === 'Blocked')
      .length;
  await expect.poll(blocked, { timeout: 120_000, interval: 500 }).toBe(8 * 12);
  expect(readFileSync(cluster.controller.current().log, 'utf8')).not.toContain('not leading');
  await cluster.admin.delete(NAMESPACE, { name: namespace });
});

test('the search for unapproved access ends with its budget, however many accounts share the bindings', async () => {
  const app = await cluster.application(undefined);
  const { namespace } = app;
  const subjects = [{ kind: 'Group', name: `system:serviceaccounts:${namespace}` }];
  // With no rules to compare, all the work lies in pairing accounts with bindings.
  const roleRef = { kind: 'Role', name: 'absent' };
  const bind = (n) => cluster.admin.create(ROLE_BINDING, { metadata: { name: `b${n}`, namespace }, roleRef, subjects });
  await Promise.all(times(100, bind));
  await app.update({ permissions: times(700, (n) => ({ serviceAccountName: `a${n}`, rules: [] })) });
  await expect.poll(() => app.condition('Unapproved')).toMatchObject({ reason: 'NotChecked' });
  await cluster.admin.delete(NAMESPACE, { name: namespace });
});

test('Verify requests starve no other namespace, and their reviews end when they are deleted', async () => {
  const { namespace } = await cluster.application(undefined);
  const editor = await editorOf({ namespace });
  const kindsAsked = rule(
    'get list watch create update patch delete',
    times(6, (n) => `kind${n}`).join(' '),
    'example.com',
  );
  const spec = {
    mode: 'Verify',
    permissions: times(400, (n) => ({ serviceAccountName: `app${n}`, rules: [kindsAsked] })),
  };
  const refs = times(8, (n) => ({ name: `v${n}`, namespace }));
  const reviews = async () => {
    const { stdout } = await cluster.kubectl(['get', '--raw', '/metrics']);
    const lines = stdout.split('\n').filter((line) => /^apiserver_request_total.*"subjectaccessreviews"/.test(line));
    return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  };
  const before = await reviews();
  await Promise.all(refs.map((metadata) => editor.create(PERMISSION_REQUEST, { metadata, spec })));

  const [asking, verifying] = [
    await cluster.application(here(PODS)),
    await cluster.application({ mode: 'Verify', ...here(PODS) }),
  ];
  await expect.poll(asking.condition).toMatchObject({ reason: 'AwaitingApproval' });
  await expect.poll(verifying.condition).toMatchObject({ reason: 'NotHeld' });
  await Promise.all(refs.map((ref) => editor.delete(PERMISSION_REQUEST, ref)));
  await cluster.controller.settle();
  expect((await reviews()) - before).toBeLessThan(20_000);
});

describe("a namespace's share of the controller's memory", () => {
  test('bounds what it keeps of ConfigMaps with its label, through a restart too', async () => {
    const { namespace } = await cluster.application(undefined);
    await cluster.controller.whileDown(async () => {
      for (let n = 0; n < 150; n++)
        await cluster.admin.create(CONFIG_MAP, {
          metadata: { name: `c${n}`, namespace, labels: { 'kube-remit.io/request': 'app' } },
          data: { a: 'x'.repeat(1e6) },
        });
    });
    await expect.poll(() => cluster.metric('remit_objects_over_budget')).toBeGreaterThan(130);
    await cluster.admin.request('DELETE', `/api/v1/namespaces/${namespace}/configmaps`, {
      headers: { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' },
    });
    await expect.poll(() => cluster.metric('remit_objects_over_budget')).toBe(0);
  });

  test('refuses a request beyond it, gives nothing for one that is stored anyway, and serves that once there is room', async () => {
    const app = await cluster.application(here(PODS));
    await app.approve(here(PODS, rule('get', 'configmaps')));
    const editor = await editorOf(app);
    const filler = (n) => ({
      metadata: { name: `filler${n}`, namespace: app.namespace },
      spec: { mode: 'OLM', features: [{ name: 'f', ...here(...bulkyRules(4)) }], declinedFeatures: ['f'] },
    });
    for (let n = 0; n < 18; n++) await editor.create(PERMISSION_REQUEST, filler(n));
    const large = here(PODS, ...bulkyRules(4));
    await expect(app.update(large)).rejects.toThrow('as much as Remit keeps');
    expect(await app.can('get', 'pods')).toBe(true);

    await cluster.withoutWebhooks(() => app.update(large));
    await expect.poll(app.condition).toMatchObject({ status: 'False', reason: 'OverBudget' });
    await expect.poll(() => app.can('get', 'pods')).toBe(false);

    // Remit cannot read what such a request declines, so the guard counts none of its features.
    const { label, put } = guardHelpers(cluster);
    const services = rule('get', 'services');
    await app.approve({ feature: 'f', ...here(services) });
    await label(app.namespace, 'enforce');
    const native = [role('f', [services], app.namespace), binding('Role', 'f', [app.subject], app.namespace)];
    expect(await put(native)).toContain('Remit holds');
    await label(app.namespace, null);

    await editor.delete(PERMISSION_REQUEST, filler(0).metadata);
    await app.ready();
    expect(await app.can('get', 'pods')).toBe(true);
    await cluster.admin.delete(NAMESPACE, { name: app.namespace });
  });
});

describe("one project's binding", () => {
  const bindingOf = (namespace, name, subject) => ({
    metadata: { name, namespace },
    spec: { roleRef: { kind: 'OrganizationRole', name: 'look' }, subjects: [subject] },
  });
  async function organizationWithRole(name) {
    const org = await cluster.organization(name, ['a', 'b']);
    await cluster.admin.create(kinds.ORGANIZATION_ROLE_TEMPLATE, {
      metadata: { name },
      spec: { scopes: ['Project'], bindTo: ['Owners'], organizationSelector: org.selector, rules: [PODS] },
    });
    await persistently(() =>
      org.owner.create(kinds.ORGANIZATION_ROLE, {
        metadata: { name: 'look', namespace: org.namespace },
        spec: { scopes: ['Project'], rules: [PODS] },
      }),
    );
    await cluster.ready(kinds.ORGANIZATION_ROLE, 'look', org.namespace);
    return org;
  }

  test('with a name that no account can have is refused, and if stored holds up nobody else', async () => {
    const org = await organizationWithRole('typo');
    const bindTypo = (subject) =>
      org.owner.create(kinds.PROJECT_ROLE_BINDING, bindingOf(org.project('a'), 'ci', subject));
    const typo = { kind: 'ServiceAccount', name: 'CI_bot' };
    for (const subject of [typo, user('system:serviceaccount:ci:CI_bot')])
      await expect(bindTypo(subject)).rejects.toThrow('no ServiceAccount can be named "CI_bot"');
    await expect(
      cluster.application({ permissions: [{ serviceAccountName: 'CI_bot', rules: [PODS] }] }),
    ).rejects.toThrow('CI_bot');

    await cluster.withoutWebhooks(() => bindTypo(typo));
    await org.owner.create(kinds.PROJECT_ROLE_BINDING, bindingOf(org.project('b'), 'bea', user('bea')));
    await org.owner.create(kinds.ORGANIZATION_ROLE_BINDING, bindingOf(org.namespace, 'sre', user('sre')));
    await expect.poll(() => cluster.can('bea', 'get', 'organizations.kube-remit.io', null, 'typo')).toBe(true);
    await expect.poll(() => cluster.can('sre', 'get', 'pods', org.project('a'))).toBe(true);
    await expect
      .poll(() => readiness(kinds.PROJECT_ROLE_BINDING, 'ci', org.project('a')))
      .toMatchObject({ status: 'False', reason: 'InvalidSubject' });
  });

  test('that cannot be written shows in the status of the binding, the project and the organization until it can', async () => {
    const org = await organizationWithRole('stuck');
    const bindings = kindOf('rbac.authorization.k8s.io/v1', 'RoleBinding', 'rolebindings', true);
    const namespace = org.project('a');
    const probe = dryRun(bindings, {
      metadata: { name: 'probe', namespace },
      roleRef: { kind: 'Role', name: 'probe' },
    });
    const lift = await refuseWrites(
      'frozen-bindings',
      bindings.group,
      'rolebindings',
      `request.namespace == '${namespace}'`,
      probe,
    );
    await org.owner.create(kinds.PROJECT_ROLE_BINDING, bindingOf(namespace, 'dev', user('dev')));
    const reasons = async () =>
      (
        await Promise.all([
          readiness(kinds.PROJECT_ROLE_BINDING, 'dev', namespace),
          readiness(kinds.PROJECT, 'a', org.namespace),
          readiness(kinds.ORGANIZATION, 'stuck'),
          readiness(kinds.PROJECT, 'b', org.namespace),
        ])
      ).map((ready) => ready?.reason);
    await expect.poll(reasons).toEqual(['NotApplied', 'NotApplied', 'NotApplied', 'Ready']);
    await lift();
    await expect.poll(reasons).toEqual(['InEffect', 'Ready', 'Ready', 'Ready']);
    expect(await cluster.can('dev', 'get', 'pods', namespace)).toBe(true);
  });
});
