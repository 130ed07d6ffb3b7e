import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLUSTER_ROLE, NAMESPACE, ROLE, ROLE_BINDING } from '../src/api/objects.js';
import { ORGANIZATION, PROJECT } from '../src/api/tenancy-kinds.js';
import { KINDS } from '../src/controller/runtime/caches.js';
import { controllerUser, DEFAULT_NAMESPACE } from '../src/deploy/names.js';
import { pinnedTool } from '../src/sandbox/tools.js';
import { here } from '../test/support/installed.js';
import { binding, clusterRole, role, rule, user, yaml } from '../test/support/manifests.js';
import { tenantObjects } from '../test/support/tenants.js';
import { barePuts, megabytesOf, withRemit } from './cluster.js';
import {
  compare,
  compareMemory,
  inParallel,
  median,
  medianOf,
  processTimes,
  range,
  remit,
  scratch,
  timed,
  until,
} from './measure.js';

const PODS = rule('get', 'pods');
const SECRETS = rule('get', 'secrets');
const projects = (count) => `${count.toLocaleString('en')} projects`;

/** The writes that onboarding takes, made directly: a Project, its namespace, two bindings and its status. */
async function bareOnboarding(cluster, count) {
  const { admin } = cluster;
  await admin.create(CLUSTER_ROLE, clusterRole('bare', [PODS]));
  await cluster.namespaces('bare');
  let ms;
  // No webhook and no controller, so that this is the API server's cost alone.
  await cluster.withoutWebhooks(() =>
    cluster.controller.whileDown(async () => {
      const owners = [user('bare')];
      ms = await timed(() =>
        inParallel(range(count), async (n) => {
          const [ref, namespace] = [{ name: `p${n}`, namespace: 'bare' }, `bare-${n}`];
          await admin.create(PROJECT, { metadata: ref, spec: { owners } });
          await admin.create(NAMESPACE, { metadata: { name: namespace } });
          for (const name of ['one', 'two'])
            await admin.create(ROLE_BINDING, {
              ...binding('ClusterRole', 'bare', owners),
              metadata: { name, namespace },
            });
          const conditions = [
            {
              type: 'Ready',
              status: 'True',
              reason: 'Ready',
              message: 'Ready.',
              lastTransitionTime: '2027-01-01T00:00:00Z',
            },
          ];
          await admin.patch(
            PROJECT,
            ref,
            { status: { namespace, members: owners, memberCount: 1, conditions } },
            'status',
          );
        }),
      );
    }),
  );
  return ms;
}

async function oneOrganization(cluster, bare) {
  const { admin } = cluster;
  const { template, putRole, bind } = tenantObjects(cluster);
  const org = await cluster.organization('big');
  const { apiVersion, kind, spec } = await template(org, [PODS, SECRETS]);
  const narrower = join(scratch, 'narrower.yaml');
  writeFileSync(narrower, yaml({ apiVersion, kind, metadata: { name: org.name }, spec: { ...spec, rules: [PODS] } }));
  const kubectl = await pinnedTool('kubectl');
  const settle = () => cluster.controller.settle(500);
  let made = 0;
  const onboard = async (count) => {
    await inParallel(range(count, made), (n) =>
      org.owner.create(PROJECT, {
        metadata: { name: `p${n}`, namespace: org.namespace },
        spec: { owners: [user(org.ownerName)] },
      }),
    );
    made += count;
    await cluster.ready(PROJECT, `p${made - 1}`, org.namespace);
    await until(async () => (await cluster.metric('remit_queue_depth')) === 0, 20);
  };
  const narrowing = () =>
    medianOf(15, async () => {
      const holds = () => cluster.can('dev', 'get', 'secrets', org.project(`p${made - 1}`));
      await putRole(org.owner, org.namespace, 'dev', [PODS, SECRETS]);
      await until(holds);
      await cluster.controller.settle(100);
      return timed(
        async () => (await putRole(org.owner, org.namespace, 'dev', [PODS]), until(async () => !(await holds()))),
      );
    });

  const approved = await inParallel(range(5), async () => {
    const app = await cluster.application(here(PODS));
    const approval = await app.approve(here(PODS));
    await app.ready();
    return { app, approval };
  });
  await settle();
  const revocations = approved.map(async ({ app, approval }, turn) => {
    await sleep(1000 + 750 * turn);
    return timed(async () => (await app.revoke(approval), until(async () => !(await app.can('get', 'pods')), 5)));
  });
  compare(
    'onboarding, until all are Ready',
    projects(1000),
    await timed(() => onboard(1000)),
    ['the same writes, bare', bare.onboarding],
    1.5,
  );
  const revoking = median(await Promise.all(revocations));
  compare('a revocation during that', projects(1000), revoking, ['1,000 bare PUTs', bare.puts], { ms: 1000 });

  const spreading = await medianOf(3, async (run) => {
    const name = run === 2 ? 'dev' : `trial${run}`;
    await settle();
    const before = await cluster.metric('remit_rbac_writes_total');
    const ms = await timed(async () => {
      await putRole(org.owner, org.namespace, name, [PODS]);
      await bind(org.owner, org.namespace, name, ['dev']);
      await until(() => cluster.can('dev', 'get', 'pods', org.project(`p${made - 1}`)), 20);
      await until(async () => (await cluster.metric('remit_rbac_writes_total')) >= before + made + 3, 5);
    });
    if (name !== 'dev') await bind(org.owner, org.namespace, name, []);
    return ms;
  });
  compare('a new role and binding reach them', projects(1000), spreading, ['1,000 bare PUTs', bare.puts], 1.5);

  let first;
  for (const count of [1000, 10_000]) {
    if (count > made) await onboard(count - made);
    await cluster.controller.settle(3500);
    const ms = await narrowing();
    compare(
      'narrowing a role, until enforced',
      projects(count),
      ms,
      first ? ['the same at 1,000', first] : ['1,000 bare PUTs', bare.puts],
      first ? 2 : 0.04,
    );
    first = ms;
    compareMemory('controller memory', projects(count), await megabytesOf(cluster), count === 1000 ? 150 : 400);

    const listing = await medianOf(5, () =>
      timed(() => Promise.all(Object.values(KINDS).map((kind) => admin.list(kind)))),
    );
    const restart = await medianOf(5, async () => {
      await cluster.controller.kill();
      const readyIn = await timed(() => cluster.controller.start());
      await settle();
      if ((await cluster.metric('remit_rbac_writes_total')) > 0) throw new Error('a restart wrote RBAC');
      return readyIn;
    });
    compare('restart, until ready', projects(count), restart, ['listing the same objects', listing], 2);

    const [theirs, ...ours] = processTimes(
      [
        [kubectl, 'get', 'projects', '-n', org.namespace],
        remit('project', 'list', '--all'),
        remit('org', 'describe', org.name),
        remit('org', 'impact', narrower),
      ],
      3,
      { KUBECONFIG: cluster.kubeconfig },
    );
    compare('the slowest of `project list`, `org describe` and `org impact`', projects(count), Math.max(...ours), [
      'kubectl lists them',
      theirs,
    ]);
  }
}

async function manyOrganizations(cluster) {
  const { admin } = cluster;
  const template = (rules) => tenantObjects(cluster).template({ name: 'shared' }, rules, { scopes: ['Organization'] });
  await template([PODS, SECRETS]);
  await inParallel(range(1000), (n) =>
    admin.create(ORGANIZATION, { metadata: { name: `o${n}` }, spec: { owners: [user(`owner-${n}`)] } }),
  );
  await cluster.controller.settle(1000);
  await inParallel(range(1000), (n) => admin.create(ROLE, role('bare', [], `org-o${n}`)));
  const bareBy = (client, mark) =>
    medianOf(3, (run) =>
      timed(() =>
        inParallel(range(1000), (n) => client.replace(ROLE, role('bare', [rule('get', `${mark}${run}`)], `org-o${n}`))),
      ),
    );
  // The admin is in system:masters, so the API server skips RBAC for it; no controller is spared that.
  const byAdmin = await bareBy(admin, 'a');
  const byAccount = await bareBy(admin.as(controllerUser(DEFAULT_NAMESPACE)), 'b');
  const ms = await medianOf(3, async () => {
    await template([PODS, SECRETS]);
    await cluster.controller.settle(1000);
    const before = await cluster.metric('remit_rbac_writes_total');
    return timed(async () => {
      await template([PODS]);
      await until(async () => !(await cluster.can('owner-999', 'get', 'secrets', 'org-o999')), 20);
      await until(async () => (await cluster.metric('remit_rbac_writes_total')) >= before + 1000, 20);
    });
  });
  for (const baseline of [
    ["the same Role writes, bare, by Remit's account", byAccount],
    ['the same by `system:masters`', byAdmin],
  ])
    compare('narrowing a template, until enforced', '1,000 organizations', ms, baseline, 1.5);
}

export async function tenancy() {
  const bare = {};
  await withRemit(async (cluster) =>
    Object.assign(bare, { onboarding: await bareOnboarding(cluster, 1000), puts: await barePuts(cluster, 1000) }),
  );
  await withRemit((cluster) => oneOrganization(cluster, bare));
}

export const organizations = () => withRemit(manyOrganizations);
