import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PERMISSION_APPROVAL, PERMISSION_REQUEST } from '../src/api/approval-kinds.js';
import { ROLE, ROLE_BINDING } from '../src/api/objects.js';
import { atoms } from '../src/rbac/rule.js';
import { startControlPlane } from '../src/sandbox/control-plane.js';
import { startReplica } from '../src/sandbox/remit.js';
import { pinnedTool } from '../src/sandbox/tools.js';
import { everywhere, here, within } from '../test/support/installed.js';
import { account, binding, operator, role, rule, user, yaml } from '../test/support/manifests.js';
import { runSandbox } from '../test/support/sandbox.js';
import { IMAGE_ENTRYPOINT, rulesWith, withRemit } from './cluster.js';
import { compare, inParallel, median, medianOf, processTimes, range, remit, scratch, timed, until } from './measure.js';

const PODS = rule('get', 'pods');

async function enforcement(cluster) {
  const { admin } = cluster;
  await admin.create(ROLE, role('bare', [], 'default'));
  await admin.create(ROLE_BINDING, binding('Role', 'bare', [user('bare')], 'default'));
  const bare = async (run) => {
    await admin.replace(ROLE, role('bare', run % 2 ? [] : [PODS], 'default'));
    await until(async () => (await cluster.can('bare', 'get', 'pods', 'default')) === !(run % 2));
  };
  const approver = await cluster.approver([PODS]);
  const app = await cluster.application(here(PODS));
  const times = { bare: [], approval: [], revocation: [] };
  for (const run of range(41)) {
    let approval;
    await cluster.controller.settle(30);
    times.bare.push(await timed(() => bare(run)));
    times.approval.push(
      await timed(
        async () => ((approval = await app.approve(here(PODS), approver)), until(() => app.can('get', 'pods'))),
      ),
    );
    await cluster.controller.settle(30);
    times.revocation.push(
      await timed(async () => (await app.revoke(approval), until(async () => !(await app.can('get', 'pods'))))),
    );
  }
  for (const what of ['approval', 'revocation'])
    compare(
      `${what}, until enforced`,
      'one namespace',
      median(times[what]),
      ['one Role write and its review', median(times.bare)],
      10,
    );
}

async function webhook(cluster) {
  for (const count of [130, 1300, 13_000]) {
    const rules = rulesWith(count);
    const approver = await cluster.approver(rules);
    const approval = { metadata: { name: 'a', namespace: 'default' }, spec: { request: 'a', ...everywhere(...rules) } };
    const ms = await medianOf(3, () =>
      timed(() => approver.create(PERMISSION_APPROVAL, approval, { dryRun: 'All' })).catch(() => Infinity),
    );
    const reviews = await timed(() =>
      inParallel([...atoms(rules)], ({ verbs, resources, apiGroups }) =>
        cluster.can(approver.name, verbs[0], `${resources[0]}.${apiGroups[0]}`),
      ),
    );
    compare(
      'webhook, for an exact holder',
      `${count.toLocaleString('en')} atoms`,
      ms,
      ['one review an atom', reviews],
      count === 1300 ? { ms: 2000 } : undefined,
    );
  }
}

async function commands(cluster, kubectl) {
  const env = { KUBECONFIG: cluster.kubeconfig };
  for (const count of [15, 150, 1500]) {
    const name = `size-${count}`;
    const source = join(scratch, `${name}.yaml`);
    const [sa, ...rbac] = operator([...rulesWith(count), PODS], name);
    sa.metadata.annotations = { 'kube-remit.io/features': yaml({ features: [{ name: 'pods', match: [PODS] }] }) };
    writeFileSync(source, yaml(sa, rbac));
    const steps = {
      'install, asking': ['install', name, source, '--timeout=0'],
      approve: ['approve', name, '--yes'],
      install: ['install', name, source],
      status: ['status', name],
      verify: ['verify', source],
      access: ['access', `sa:${name}`],
      ceiling: ['ceiling', '--from-service-account', name],
      decline: ['decline', name, '--feature=pods'],
      revoke: ['revoke', name],
      uninstall: ['uninstall', name],
    };
    const [baseline, ...times] = processTimes(
      [[kubectl, 'apply', '--dry-run=server', '-f', source], ...Object.values(steps).map((args) => remit(...args))],
      3,
      env,
    );
    const slowest = Math.max(...times);
    const title = `\`${Object.keys(steps)[times.indexOf(slowest)]}\`, the slowest of the ${times.length} approval and query steps`;
    compare(title, `${count.toLocaleString('en')} atoms`, slowest, ['kubectl applies it', baseline]);
  }
}

async function failover(cluster) {
  const namespaces = range(1000).map((n) => `spread-${n}`);
  await inParallel(namespaces, (name) => cluster.namespaces(name));
  const spread = async (name, interrupt) => {
    const set = within(namespaces, rule('get', name));
    await cluster.admin.create(PERMISSION_APPROVAL, {
      metadata: { name, namespace: 'default' },
      spec: { request: name, ...set },
    });
    await cluster.admin.create(PERMISSION_REQUEST, { metadata: { name, namespace: 'default' }, spec: set });
    await until(() => cluster.can(account(), 'get', name, namespaces[0]));
    await interrupt();
    return timed(() => cluster.ready(PERMISSION_REQUEST, name, 'default'));
  };
  const undisturbed = await spread('pods', async () => {});
  const standby = await startReplica(cluster, { name: 'standby', entrypoint: IMAGE_ENTRYPOINT });
  await until(
    () =>
      fetch(`${standby.healthUrl}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    50,
  );
  compare(
    'the leader is killed, until the other finishes',
    '1,000 bindings',
    await spread('services', () => cluster.controller.kill()),
    ['no kill', undisturbed],
    { ms: 20_000 },
  );
  await standby.stop();
}

async function whoCan(cluster, kubectl) {
  let made = 0;
  for (const count of [400, 4000, 40_000]) {
    const roleBinding = (n) => ({
      ...binding('ClusterRole', ['view', 'edit'][n % 2], [user(`u${n}`)]),
      metadata: { name: `b${n}`, namespace: `spread-${n % 1000}` },
    });
    await inParallel(range(count - made, made), (n) => cluster.admin.create(ROLE_BINDING, roleBinding(n)));
    made = count;
    const [ours, theirs] = processTimes(
      [remit('who-can', 'get', 'secrets', '-A'), [kubectl, 'get', 'rolebindings', '-A', '-o', 'json']],
      count > 4000 ? 1 : 3,
      { KUBECONFIG: cluster.kubeconfig },
    );
    compare(
      '`who-can`',
      `${count.toLocaleString('en')} more bindings`,
      ours,
      ['kubectl lists them', theirs],
      count > 4000 ? 1 : undefined,
    );
  }
}

async function startUp() {
  const stoppedAfter = async (start) => {
    let running;
    const ms = await timed(async () => (running = await start()));
    await (running.dispose ?? running.stop)();
    return ms;
  };
  compare(
    '`sandbox`, until ready',
    'the examples',
    await stoppedAfter(runSandbox),
    ['a bare control plane', await stoppedAfter(startControlPlane)],
    { ms: 15_000 },
  );
}

export async function approvals() {
  await startUp();
  await withRemit(async (cluster) => {
    const kubectl = await pinnedTool('kubectl');
    for (const suite of [enforcement, webhook, commands, failover, whoCan]) await suite(cluster, kubectl);
  });
}
