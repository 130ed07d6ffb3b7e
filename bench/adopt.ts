// Adopting a whole cluster, beside the least that a script would have to do: ask Helm for each release's manifest.
import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { PERMISSION_APPROVAL } from '../src/api/approval-kinds.js';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, SECRET, SERVICE_ACCOUNT } from '../src/api/objects.js';
import { pinnedTool } from '../src/sandbox/tools.js';
import { asHook } from '../test/support/helm.js';
import { account, binding, operator, role, rule, yaml } from '../test/support/manifests.js';
import { rulesWith, withRemit } from './cluster.js';
import { compare, inParallel, processTimes, range, remit } from './measure.js';

const RELEASES = 200;
const PER_NAMESPACE = 4;

/** Stores what Helm would have, since installing them all takes minutes. A record is about as large as a typical chart's. */
async function install({ admin }, name, namespace) {
  const annotations = { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace };
  const objects = operator([rule('get list', `secrets ${name}`), ...rulesWith(150)], name, namespace);
  for (const [index, kind] of [SERVICE_ACCOUNT, CLUSTER_ROLE, CLUSTER_ROLE_BINDING].entries())
    await admin.create(kind, { ...objects[index], metadata: { ...objects[index].metadata, annotations } });
  const job = `${name}-job`;
  const hooks = [role(job, [rule('create', 'secrets')]), binding('Role', job, [account(job, namespace)])];
  const release = {
    name,
    namespace,
    version: 1,
    info: { status: 'deployed' },
    chart: {
      metadata: { apiVersion: 'v2', name, version: '1.0.0' },
      templates: range(30).map((n) => ({ name: `t${n}.yaml`, data: randomBytes(60).toString('base64').repeat(60) })),
    },
    manifest: yaml(objects),
    hooks: hooks.map((hook) => ({ manifest: yaml(asHook(hook, 'pre-upgrade')), events: ['pre-upgrade'] })),
  };
  const labels = { owner: 'helm', name, status: 'deployed', version: '1' };
  await admin.create(SECRET, {
    metadata: { name: `sh.helm.release.v1.${name}.v1`, namespace, labels },
    type: 'helm.sh/release.v1',
    data: { release: Buffer.from(gzipSync(JSON.stringify(release)).toString('base64')).toString('base64') },
  });
}

export const adopt = () =>
  withRemit(async (cluster) => {
    const releases = range(RELEASES).map((n) => [`app-${n}`, `team-${Math.floor(n / PER_NAMESPACE)}`]);
    await cluster.namespaces(...new Set(releases.map(([, namespace]) => namespace)));
    await inParallel(releases, ([name, namespace]) => install(cluster, name, namespace));

    const env = { KUBECONFIG: cluster.kubeconfig };
    const helm = await pinnedTool('helm');
    const gets = releases.map(([name, namespace]) => [helm, 'get', 'manifest', name, '-n', namespace]);
    const baseline = ['`helm get manifest` for each', processTimes(gets, 1, env).reduce((sum, ms) => sum + ms)];
    const [ms, statusMs] = processTimes([remit('adopt', '-A', '--yes'), remit('status', '-A')], 1, env);
    const approvals = await cluster.admin.list(PERMISSION_APPROVAL);
    if (approvals.length < RELEASES) throw new Error(`only ${approvals.length} releases were adopted`);
    compare('`adopt -A`', `${RELEASES} releases with hooks`, ms, baseline, 0.5);
    compare('`adopt -A`, and then `status -A`', `${RELEASES} releases with hooks`, ms + statusMs, baseline);
  });
