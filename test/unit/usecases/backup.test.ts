import { describe, expect, test } from 'vitest';
import { decodeText } from '../../../src/sources/files.js';
import { planRestore } from '../../../src/usecases/backup/compare.js';
import { backupText, parseBackup } from '../../../src/usecases/backup/file.js';
import { restoringInto } from '../../../src/usecases/backup/since.js';
import { backupOf } from '../../../src/usecases/backup/take.js';

const namespace = (name, labels, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels, ...more },
});
const own = (kind, metadata, more = {}) => ({
  apiVersion: 'kube-remit.io/v1alpha1',
  kind,
  metadata,
  spec: {},
  ...more,
});

describe('a backup file', () => {
  const backup = {
    takenAt: '2027-01-01T00:00:00.000Z',
    installation: 'abc',
    cluster: 'def',
    objects: [namespace('a', { x: 'é', y: '2' }), namespace('b', {})],
  };
  const text = backupText(backup);
  const reversed = (_key, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;

  test.each([
    ['with CRLF', text.replaceAll('\n', '\r\n')],
    ['as UTF-16', decodeText(Buffer.from(`\uFEFF${text}`, 'utf16le'))],
    ['reformatted', JSON.stringify(JSON.parse(text), reversed, 2)],
  ])('reads the same %s', (_how, saved) => expect(parseBackup(saved, 'b.json')).toMatchObject(backup));

  test.each([
    ['empty', '', 'not valid JSON'],
    ['cut short', text.slice(0, -4), 'not valid JSON'],
    ['short of an object', text.replace(/^.*"name":"a".*\n/m, ''), 'checksum'],
    ['edited', text.replace('"2"', '"3"'), 'checksum'],
    ['a list of manifests', '{"kind": "List", "items": []}', 'not a backup'],
    ['of a later format', text.replace('"remitBackup": 1', '"remitBackup": 2'), 'format 2'],
  ])('is refused when it is %s', (_how, saved, cause) =>
    expect(() => parseBackup(saved, 'b.json')).toThrow(new RegExp(`^b.json: .*${cause}`)),
  );
});

describe('a backup taken while the controller is behind', () => {
  const take = (...objects) => backupOf({ installation: 'abc', time: 0, objects });
  const deletionTimestamp = '2027-01-01T00:00:00Z';

  test("does not hand a deleted tenant's namespace to its namesake", () => {
    const claimed = (uid) => namespace('org-a', { 'kube-remit.io/claim': `abc.${uid}` });
    const labelsWith = (uid) =>
      take(claimed(uid), own('Organization', { name: 'a', uid: 'new' })).backup.objects[0].metadata.labels;
    expect(labelsWith('old')).toEqual({ 'kube-remit.io/released': 'true' });
    expect(labelsWith('new')).toEqual({ 'kube-remit.io/claim': 'restored' });
  });

  test('leaves out an approval that has not been checked, even with a copied status', () => {
    const status = { phase: 'InForce', checkedUID: 'other' };
    const { backup, omissions } = take(own('PermissionApproval', { name: 'a', namespace: 'n', uid: 'u' }, { status }));
    expect([backup.objects, omissions]).toMatchObject([[], [{ cause: 'unchecked' }]]);
  });

  test('leaves out what is being deleted, except a ceiling', () => {
    const { backup } = take(
      namespace('going', {}, { deletionTimestamp }),
      own('PermissionRequest', { name: 'inside', namespace: 'going' }),
      own('OrganizationRoleTemplate', { name: 'template', deletionTimestamp }),
      own('PermissionCeiling', { name: 'ceiling', deletionTimestamp }),
    );
    expect(backup.objects.map(({ metadata }) => metadata.name)).toEqual(['ceiling']);
  });
});

test("in the backup's own cluster, a local approval is not restored for a namespace that has been made again", () => {
  const entry = (...namespaces) => ({ serviceAccountName: 'app', namespaces, rules: [] });
  const spec = { permissions: [entry('old', 'young', 'gone'), entry('young')] };
  const approval = own('PermissionApproval', { name: 'a', namespace: 'old' }, { spec, status: { localEntries: [0] } });
  const backup = { takenAt: '2027-02-01T00:00:00Z', cluster: 'same', objects: [approval] };
  const objects = [
    namespace('old', {}, { creationTimestamp: '2027-01-01T00:00:00Z' }),
    namespace('young', {}, { creationTimestamp: '2027-03-01T00:00:00Z' }),
  ];
  const restoredIn = (cluster) =>
    restoringInto({ time: 0, cluster, objects }, backup).backup.objects[0].spec.permissions;
  expect(restoredIn('same')).toEqual([entry('old'), entry('young')]);
  expect(restoredIn('other')).toEqual(spec.permissions);
});

test("a backup leaves out a running hook's request", () => {
  const request = (name, annotations) =>
    own('PermissionRequest', { name, namespace: 'n', annotations }, { spec: { approvedAs: 'app' } });
  const passing = { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
  const { backup } = backupOf({ time: 0, objects: [request('passing', passing), request('lasting')] });
  expect(backup.objects.map(({ metadata }) => metadata.name)).toEqual(['lasting']);
});

test("in the backup's own cluster, an approval is not restored into a namespace that has been deleted since", () => {
  const approvals = ['old', 'young', 'gone'].map((name) => own('PermissionApproval', { name, namespace: name }));
  const backup = { takenAt: '2027-02-01T00:00:00Z', cluster: 'same', objects: approvals };
  const objects = [
    namespace('old', {}, { creationTimestamp: '2027-01-01T00:00:00Z' }),
    namespace('young', {}, { creationTimestamp: '2027-03-01T00:00:00Z' }),
  ];
  expect(restoringInto({ time: 0, cluster: 'same', objects }, backup)).toMatchObject({
    backup: { objects: [approvals[0]] },
    omissions: [{ cause: 'home' }, { cause: 'home' }],
  });
  expect(restoringInto({ time: 0, cluster: 'other', objects }, backup).backup.objects).toEqual(approvals);
});

test('a stand-in that the controller made during an interrupted restore is no obstacle', () => {
  const spec = { mode: 'Guard', approvedAs: 'app' };
  const objects = [own('PermissionRequest', { name: 'app-guard', namespace: 'n' }, { spec })];
  expect(planRestore({ objects: [] }, { time: 0, objects }).obstacles).toEqual([]);
});

describe('timed access', () => {
  const at = (minutes) => new Date(minutes * 60_000).toISOString();
  const access = { for: '1h', requester: 'dana' };
  const request = own('PermissionRequest', { name: 'fix', namespace: 'n', uid: 'this' }, { spec: { access } });

  test('is saved only with the approvals that count for it, since in a new name and time the others would', () => {
    const approval = (name, approvedBy, minutes, requestUID = 'this') =>
      own(
        'PermissionApproval',
        { name, namespace: 'n', uid: name },
        {
          spec: { request: 'fix', requestUID, expiresAt: at(minutes) },
          status: { phase: 'InForce', checkedUID: name, approvedBy, approvedAt: at(0) },
        },
      );
    const objects = [
      request,
      approval('good', 'lee', 60),
      approval('own', 'dana', 60),
      approval('long', 'lee', 90),
      approval('earlier', 'lee', 60, 'other'),
    ];
    const { backup, omissions } = backupOf({ time: 0, objects });
    expect(backup.objects.map(({ metadata }) => metadata.name)).toEqual(['fix', 'good']);
    expect(omissions).toMatchObject(Array(3).fill({ cause: 'uncounted' }));
  });

  test('is not restored once its end has passed', () => {
    const plan = own('PermissionPlan', request.metadata, { spec: { request: 'fix', endsAt: at(10) } });
    const planAt = (minutes) => planRestore({ objects: [request, plan] }, { time: minutes * 60_000, objects: [] });
    expect(planAt(9)).toMatchObject({ created: [request], expired: [] });
    expect(planAt(11)).toMatchObject({ created: [], expired: [request] });
  });
});
