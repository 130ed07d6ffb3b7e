// The permissions that steps are made of, and which of them a list of rules gives.
import { resourceAxis } from '../../rbac/axes.js';
import { newBudget, type Spend } from '../../rbac/budget.js';
import { BUILTIN_ROLES } from '../../rbac/builtins.js';
import { GRANTERS, INSTALLER_SOURCES, INSTALLERS, POD_RUNNERS, POLICIES, rulesOn } from '../../rbac/controllers.js';
import { on, type PolicyRule, type ResourceRequest, type Rules } from '../../rbac/rule.js';
import { RBAC_GROUP, READ_VERBS } from '../../rbac/verbs.js';
import { append, groupBy, weakCache } from '../../util/collections.js';
import type { World } from './world.js';

const CHANGE = ['update', 'patch'];
const PUT = ['create', ...CHANGE];
const CERTIFICATES = 'certificates.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';

/** Any one request of a power is enough for it. Its first is the one to show. */
const BUILT_IN = {
  everything: [on('*', ['*'], ['*'])],
  impersonateUser: [on('', ['users'], ['impersonate'])],
  impersonateGroup: [on('', ['groups'], ['impersonate'])],
  impersonateAccount: [on('', ['serviceaccounts'], ['impersonate'])],
  mintToken: [on('', ['serviceaccounts/token'], ['create'])],
  createAccount: [on('', ['serviceaccounts'], ['create'])],
  createSecret: [on('', ['secrets'], ['create'])],
  // A patch that changes nothing answers with the whole Secret.
  readSecret: [on('', ['secrets'], [...READ_VERBS, 'patch'])],
  deleteSecret: [on('', ['secrets'], ['delete'])],
  createWorkload: [
    on('', ['pods', 'replicationcontrollers'], ['create']),
    on('apps', ['deployments', 'daemonsets', 'statefulsets', 'replicasets'], ['create']),
    on('batch', ['jobs', 'cronjobs'], ['create']),
  ],
  // A Job's pods cannot be changed.
  changeDeployment: [on('apps', ['deployments'], CHANGE)],
  changeDaemonSet: [on('apps', ['daemonsets'], CHANGE)],
  changeStatefulSet: [on('apps', ['statefulsets'], CHANGE)],
  changeReplicaSet: [on('apps', ['replicasets'], CHANGE)],
  changeReplicationController: [on('', ['replicationcontrollers'], CHANGE)],
  changeCronJob: [on('batch', ['cronjobs'], CHANGE)],
  enterPod: [on('', ['pods/exec'], ['create', 'get']), on('', ['pods/ephemeralcontainers', 'pods'], CHANGE)],
  nodeProxy: [on('', ['nodes/proxy'], ['get', 'create'])],
  relabelNamespace: [on('', ['namespaces', 'namespaces/status'], CHANGE), on('', ['namespaces/finalize'], ['update'])],
  createVolume: [on('', ['persistentvolumes'], ['create'])],
  createClaim: [on('', ['persistentvolumeclaims'], ['create'])],
  bindClusterRole: [on(RBAC_GROUP, ['clusterroles'], ['bind'])],
  bindRole: [on(RBAC_GROUP, ['roles'], ['bind'])],
  createClusterBinding: [on(RBAC_GROUP, ['clusterrolebindings'], ['create'])],
  changeClusterBinding: [on(RBAC_GROUP, ['clusterrolebindings'], CHANGE)],
  createBinding: [on(RBAC_GROUP, ['rolebindings'], ['create'])],
  changeBinding: [on(RBAC_GROUP, ['rolebindings'], CHANGE)],
  escalateClusterRole: [on(RBAC_GROUP, ['clusterroles'], ['escalate'])],
  createClusterRole: [on(RBAC_GROUP, ['clusterroles'], ['create'])],
  changeClusterRole: [on(RBAC_GROUP, ['clusterroles'], CHANGE)],
  deleteClusterRole: [on(RBAC_GROUP, ['clusterroles'], ['delete'])],
  escalateRole: [on(RBAC_GROUP, ['roles'], ['escalate'])],
  createRole: [on(RBAC_GROUP, ['roles'], ['create'])],
  changeRole: [on(RBAC_GROUP, ['roles'], CHANGE)],
  deleteRole: [on(RBAC_GROUP, ['roles'], ['delete'])],
  requestCertificate: [on(CERTIFICATES, ['certificatesigningrequests'], ['create'])],
  approveCertificate: [on(CERTIFICATES, ['certificatesigningrequests/approval'], CHANGE)],
  approveForSigner: [on(CERTIFICATES, ['signers'], ['approve'])],
  writeWebhook: [on(ADMISSION, ['mutatingwebhookconfigurations'], PUT)],
  changeConfigMap: [on('', ['configmaps'], CHANGE)],
};

/** These count only where their API is served. */
const WHERE_SERVED = {
  writeMutatingPolicy: [on(ADMISSION, ['mutatingadmissionpolicies'], PUT)],
  createPolicyBinding: [on(ADMISSION, ['mutatingadmissionpolicybindings'], ['create'])],
  useConstraint: [on('security.openshift.io', ['securitycontextconstraints'], ['use'])],
  runThroughController: [...rulesOn(PUT, POD_RUNNERS), on('apps.openshift.io', ['deploymentconfigs'], PUT)],
  install: [
    ...rulesOn(PUT, INSTALLERS),
    on('operators.coreos.com', ['subscriptions'], PUT),
    on('olm.operatorframework.io', ['clusterextensions'], PUT),
  ],
  // A new source does nothing until something names it.
  changeSource: rulesOn(CHANGE, INSTALLER_SOURCES),
  grantThroughController: rulesOn(PUT, GRANTERS, POLICIES),
};

export type Power = keyof typeof BUILT_IN | keyof typeof WHERE_SERVED;

/** The requests of one power that a role allows, on one name or on any. */
export interface Ability {
  requests: ResourceRequest[];
  name?: string;
}

/** By power, and then by the name that it is limited to, if any. */
export type Powers = ReadonlyMap<Power, ReadonlyMap<string | undefined, Ability>>;

interface Probe extends ResourceRequest {
  power: Power;
}

export const servedKey = ({ resource, apiGroup }: Omit<ResourceRequest, 'verb'>): string => `${resource}.${apiGroup}`;

const probesOf = (table: Record<string, PolicyRule[]>): Probe[] =>
  Object.entries(table).flatMap(([power, rules]) =>
    rules.flatMap(({ apiGroups, resources, verbs }) =>
      resources!.flatMap((resource) =>
        verbs.map((verb) => ({ power: power as Power, verb, apiGroup: apiGroups![0]!, resource })),
      ),
    ),
  );

/** A plain create carries no name, but a server-side apply, which takes `patch` too, does. The empty name is no limit. */
function namesAllowed(
  { resourceNames, verbs }: PolicyRule,
  { verb, resource }: Probe,
): readonly (string | undefined)[] {
  const isCreate = verb === 'create' && !resource.includes('/');
  const isNameless = isCreate || verb === 'list' || verb === 'watch';
  if (!resourceNames?.length || (isNameless && resourceNames.includes(''))) return [undefined];
  return isCreate && !verbs.includes('patch') && !verbs.includes('*') ? [] : resourceNames;
}

/** The probes that count on one cluster. */
interface ProbeTable {
  inAnyGroup: Probe[];
  byGroup: Map<string, Probe[]>;
  order: Map<Probe, number>;
}

function tableFor(served: World['served']): ProbeTable {
  const builtIn = probesOf(BUILT_IN);
  const probes = [...builtIn, ...probesOf(WHERE_SERVED).filter((it) => served?.has(servedKey(it)) ?? true)];
  return {
    // Where the APIs are not known, a rule that names a controller's suggests that it is there. A wildcard does not.
    inAnyGroup: served ? probes : builtIn,
    byGroup: groupBy(probes, ({ apiGroup }) => apiGroup),
    order: new Map(probes.map((probe, at) => [probe, at])),
  };
}

let anyCluster: ProbeTable | undefined;
const BUILTIN_RULES = new Set<Rules>(BUILTIN_ROLES.map(({ rules }) => rules));
/** Every package is judged beside Kubernetes' own roles, which are most of the work for a small one. */
const builtinPowers = weakCache<Powers>();

/** A function that reads the powers of a list of rules, once for each list. */
export function powerReader(served: World['served'], spend = newBudget()): (rules: Rules) => Powers {
  const table = served ? tableFor(served) : (anyCluster ??= tableFor(undefined));
  const known = new Map<Rules, Powers>();
  const read = (rules: Rules): Powers =>
    !served && BUILTIN_RULES.has(rules)
      ? builtinPowers([rules], () => powersIn(rules, table, () => {}))
      : powersIn(rules, table, spend);
  return (rules) => known.get(rules) ?? known.set(rules, read(rules)).get(rules)!;
}

function powersIn(rules: Rules, { inAnyGroup, byGroup, order }: ProbeTable, spend: Spend): Powers {
  const byName = new Map<string | undefined, Probe[]>();
  for (const rule of rules) {
    const { apiGroups = [], resources = [], verbs } = rule;
    const near = apiGroups.includes('*') ? inAnyGroup : [...new Set(apiGroups)].flatMap((it) => byGroup.get(it) ?? []);
    spend((near.length * (resources.length + verbs.length)) >> 6);
    const hasEveryVerb = verbs.includes('*');
    for (const probe of near)
      if (
        (hasEveryVerb || verbs.includes(probe.verb)) &&
        resources.some((resource) => resourceAxis.includes(resource, probe.resource))
      ) {
        const names = namesAllowed(rule, probe);
        spend(2 * names.length);
        for (const name of names) append(byName, name, probe);
      }
  }
  const powers = new Map<Power, Map<string | undefined, Ability>>();
  for (const [name, allowed] of byName) {
    const inOrder = [...new Set(allowed)].sort((a, b) => order.get(a)! - order.get(b)!);
    for (const [power, requests] of groupBy(inOrder, (probe) => probe.power))
      (powers.get(power) ?? powers.set(power, new Map()).get(power)!).set(name, { requests, name });
  }
  return powers;
}
