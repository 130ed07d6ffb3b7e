// The gate on published bundles, with OLM's real CRDs.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import { deriveRequest } from '../../src/controller/olm/derive.js';
import { GATE_LIMITS } from '../../src/controller/olm/limits.js';
import { placementIn } from '../../src/controller/olm/placement.js';
import { packageOfBundle } from '../../src/controller/olm/read-plan.js';
import { Unpacker } from '../../src/controller/olm/unpack.js';
import { waitFor } from '../../src/kube/wait.js';
import { allows } from '../../src/rbac/algebra.js';
import { withinSteps } from '../../src/rbac/budget.js';
import { useRemit } from '../support/cluster.js';
import { corpus } from '../support/corpus.js';
import { request } from '../support/manifests.js';
import { startOlm } from '../support/olm.js';

const cluster = useRemit();
let olm;
beforeAll(async () => void (olm = await startOlm(cluster, corpus('olm-crds'))));

function filesOf(name, version) {
  const folder = corpus('operators', name, version, 'manifests');
  return readdirSync(folder).map((file) => readFileSync(join(folder, file), 'utf8'));
}

test.for(['inline', 'plain', 'gzip'])(
  'verticadb-operator waits for its new rights on roles and bindings, from %s manifests',
  async (form) => {
    const namespace = await olm.namespaceWith({});
    const isCrd = (text) => /^kind: CustomResourceDefinition/m.test(text);
    const vertica = (version) => {
      const files = filesOf('verticadb-operator', version);
      return olm.plan(namespace, [form === 'gzip' ? files : files.filter((text) => !isCrd(text))], { form });
    };
    const first = await vertica('26.1.2-1');
    await expect.poll(first.message).toContain(`remit approve verticadb-operator -n ${namespace}`);
    await olm.approve('verticadb-operator', namespace);
    await expect.poll(first.approved).toBe(true);
    await expect.poll((await vertica('26.1.2-1')).approved).toBe(true);

    const upgrade = await vertica('26.2.0-0');
    await expect
      .poll(async () => (await cluster.remit(['status', 'verticadb-operator', '-n', namespace])).stdout)
      .toMatch(/OLM writes the RBAC itself[^]*lacks .*rolebindings and roles/);
    await cluster.controller.settle();
    expect(await upgrade.approved()).toBe(false);
    await olm.approve('verticadb-operator', namespace);
    await expect.poll(upgrade.approved).toBe(true);
    expect(await cluster.written('verticadb')).toEqual([]);
  },
);

test('the Windows operator waits when it widens a role that a version before last left bound', async () => {
  const name = 'community-windows-machine-config-operator';
  const namespace = await olm.namespaceWith();
  const rbacOf = (version) =>
    filesOf(name, version).filter((text) => /^kind: (\w*Role\w*|ClusterServiceVersion)$/m.test(text));
  await cluster.apply(rbacOf('6.0.0').filter((text) => /^kind: ClusterRoleBinding/m.test(text)));
  await cluster.apply(rbacOf('7.0.0').filter((text) => /^kind: ClusterRole$/m.test(text)));

  const upgrade = await olm.plan(namespace, [rbacOf('8.0.0')]);
  expect(await upgrade.verdict()).toContain('awaits approval');
  const { spec } = await waitFor('the request', () => cluster.admin.get(PERMISSION_REQUEST, { name, namespace }));
  const daemon = spec.clusterPermissions.find(({ subject }) => subject?.name === 'windows-instance-config-daemon');
  expect(allows(daemon.rules, request('delete', 'nodes'))).toBe(true);
});

test("every operator's last bundle is within the gate's limits, under a selector too", async () => {
  const placement = placementIn('operators', [{ spec: { selector: { matchLabels: { team: 'a' } } } }]);
  const problems = [];
  for (const name of readdirSync(corpus('operators'))) {
    const version = readdirSync(corpus('operators', name)).at(-1);
    try {
      const unpacker = new Unpacker();
      const manifests = [];
      for (const text of filesOf(name, version)) manifests.push(...(await unpacker.parse(text, name)));
      const pkg = packageOfBundle({ csvName: name, manifests }, placement);
      // The gate refuses a Role that has the name of the CSV.
      expect(pkg.roles.map((role) => role.name)).not.toContain(pkg.bundles[0].csv.object.metadata.name);
      const derived = withinSteps(GATE_LIMITS.steps / 4, () => deriveRequest(pkg, () => true));
      expect(JSON.stringify(derived).length).toBeLessThan(GATE_LIMITS.requestBytes / 4);
    } catch (error) {
      problems.push(`${name} ${version}: ${error.message}`);
    }
  }
  expect(problems).toEqual([]);
});
