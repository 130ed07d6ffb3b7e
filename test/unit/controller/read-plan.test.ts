import { expect, test } from 'vitest';
import { placementIn, readInstallPlan } from '../../../src/controller/olm/read-plan.js';
import {
  account,
  clusterBinding,
  clusterRole,
  csv,
  grantsAllow,
  RBAC,
  request,
  rule,
} from '../../support/manifests.js';

const step = (kind, object) => ({
  resolving: 'demo.v1.0.0',
  resource: {
    group: kind.includes('Role') ? RBAC : 'operators.coreos.com',
    version: 'v1',
    kind,
    name: object.metadata.name,
    manifest: JSON.stringify(object),
  },
});
const CSV_STEP = step('ClusterServiceVersion', csv({}));
// Inline steps need no API server.
const read = (plan, clusterServiceVersionNames = ['demo.v1.0.0']) =>
  readInstallPlan(undefined, { spec: { clusterServiceVersionNames }, status: { plan } }, { namespace: 'default' });

test("a step counts as the step's kind, whatever its manifest claims to be", async () => {
  const disguised = { ...clusterRole('r', [rule('get', 'secrets')]), apiVersion: 'v1', kind: 'ConfigMap' };
  const [pkg] = await read([
    CSV_STEP,
    step('ClusterRole', disguised),
    step('ClusterRoleBinding', clusterBinding('r', [account()])),
  ]);
  expect(grantsAllow(pkg.grants, account(), request('get', 'secrets'))).toBe(true);
});

test('a plan is unreadable until each of its CSVs has steps', async () => {
  await expect(read([CSV_STEP])).resolves.toHaveLength(1);
  await expect(read([CSV_STEP], ['demo.v1.0.0', 'other.v1'])).rejects.toThrow('no steps for other.v1');
});

test('the install mode comes from exactly one OperatorGroup', () => {
  const own = { spec: { targetNamespaces: ['n'] } };
  expect(placementIn('n', [own]).installMode).toBe('OwnNamespace');
  expect(placementIn('n', [{ spec: { selector: { matchLabels: { a: 'b' } } } }]).installMode).toBe('AllNamespaces');
  for (const groups of [[], [own, {}]]) expect(() => placementIn('n', groups)).toThrow('exactly one');
});
