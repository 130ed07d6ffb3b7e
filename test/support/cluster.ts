import { dirname } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { NAMESPACE } from '../../src/api/objects.js';
import { reviewAccess } from '../../src/kube/access-review.js';
import { ignoring, KubeClient } from '../../src/kube/client.js';
import { userInfoOf } from '../../src/rbac/subject.js';
import { accountToken } from '../../src/sandbox/accounts.js';
import { startControlPlane } from '../../src/sandbox/control-plane.js';
import { findTool } from '../../src/sandbox/tools.js';
import { remit, run } from './cli.js';
import { clusterBinding, clusterRole, binding, request, user, yaml } from './manifests.js';

/** A PATH on which the commands find these tools. */
export const pathWith = async (...tools) =>
  [...(await Promise.all(tools.map(findTool))).map(dirname), process.env.PATH].join(':');

export async function helpersFor(plane) {
  const kubectlPath = await findTool('kubectl');
  const kubectl = (args, input = '') =>
    run(kubectlPath, [`--kubeconfig=${plane.kubeconfig}`, `--cache-dir=${plane.folder}/cache`, ...args], { input });
  const apply = async (objects, ...flags) => {
    const result = await kubectl(['apply', '-f', '-', ...flags], typeof objects === 'string' ? objects : yaml(objects));
    if (result.code !== 0) throw new Error(result.stderr);
    return result.stdout;
  };
  const ask = async (subject, question, namespace = null) => {
    const { user: username, groups } = userInfoOf(typeof subject === 'string' ? user(subject) : subject);
    return (await reviewAccess(plane.admin, question, namespace, { username, groups })).allowed;
  };
  let roles = 0;
  return {
    ...plane,
    kubectl,
    apply,
    ask,
    /** A client with a real token of the account. */
    async clientOf(subject) {
      const client = new KubeClient(plane.endpointFor(await accountToken(plane.admin, subject)));
      onTestFinished(() => client.close());
      return client;
    },
    /** The authorizer's answer: `can(account(), 'get', 'secrets', 'team-a')`. */
    can: (subject, verb, target, namespace = null, name = undefined) =>
      ask(subject, request(verb, target, name), namespace),
    remit: (args, options = {}) => remit(args, { ...options, env: { KUBECONFIG: plane.kubeconfig, ...options.env } }),
    namespaces: (...names) =>
      Promise.all(names.map((name) => plane.admin.create(NAMESPACE, { metadata: { name } }).catch(ignoring(409)))),
    /** Gives a user rules through plain RBAC, cluster-wide unless a namespace is named. */
    async give(name, rules, namespace = undefined) {
      const roleName = `given-${roles++}`;
      const subjects = [typeof name === 'string' ? user(name) : name];
      await apply([
        clusterRole(roleName, rules),
        namespace ? binding('ClusterRole', roleName, subjects, namespace) : clusterBinding(roleName, subjects),
      ]);
      return roleName;
    },
  };
}

/** A control plane of this file's own. The object is filled in before the first test. */
export function useCluster(options = () => ({})) {
  const cluster = {};
  beforeAll(async () => void Object.assign(cluster, await helpersFor(await startControlPlane(options()))));
  afterAll(() => cluster.stop?.());
  return cluster;
}
