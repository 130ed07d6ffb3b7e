// The guard's webhooks. The controller registers them, and only while a namespace is guarded.
import { GROUP, LABELS, type GuardMode } from '../api/names.js';
import { typeMetaOf, type KubeObject } from '../api/objects.js';
import { FLUX_HELM_MANAGER } from '../model/origin.js';
import { NAME_LABEL } from '../model/scope.js';
import { RBAC_GROUP } from '../rbac/verbs.js';
import { ARGO_RECONCILE } from './argo-reconcile.js';
import {
  AKS_OPT_OUT,
  controllerUser,
  NAMES,
  WEBHOOK_CONFIGURATIONS,
  type Webhook,
  type WebhookConfiguration,
} from './names.js';
import { USER_ROLES } from './user-roles.js';
import { CHANGES_REMIT_LABELS } from './policies.js';

export const GUARD_TIMEOUT_SECONDS = 10;

/** A dry run of a ClusterRoleBinding with this name is refused, with its first subject's mode as the cause. */
export const GUARD_PROBE = 'remit-guard-probe';
export const probeCause = (mode: GuardMode | undefined): string => `Guard/${mode ?? 'off'}`;

type Namespaces = 'enforced' | 'warned' | 'other';

interface GuardWebhook {
  name: string;
  door: 'rbac' | 'release' | 'image' | 'reconcile' | 'policy';
  /** Absent for cluster-scoped objects. */
  namespaces?: Namespaces;
  /** It is about the roles and the binding that install Remit, which an outage must not keep from being repaired. */
  isForOwn?: boolean;
}

/** A selector cannot say "or", so each group of namespaces has a webhook of its own. */
export const GUARD_WEBHOOKS: readonly GuardWebhook[] = [
  { name: 'roles.guard', door: 'rbac', namespaces: 'enforced' },
  { name: 'warned-roles.guard', door: 'rbac', namespaces: 'warned' },
  { name: 'other-roles.guard', door: 'rbac', namespaces: 'other' },
  { name: 'cluster-roles.guard', door: 'rbac' },
  { name: 'own-roles.guard', door: 'rbac', isForOwn: true },
  { name: 'releases.guard', door: 'release', namespaces: 'enforced' },
  { name: 'warned-releases.guard', door: 'release', namespaces: 'warned' },
  { name: 'other-releases.guard', door: 'release', namespaces: 'other' },
  { name: 'argo-cd.guard', door: 'reconcile' },
  { name: 'images.guard', door: 'image', namespaces: 'enforced' },
  { name: 'helm-policies.guard', door: 'policy' },
];

/** Kubernetes keeps its own roles up, and OLM v0 has a gate of its own. */
const ALWAYS_EXEMPT = [
  'system:apiserver',
  'system:kube-controller-manager',
  'system:serviceaccount:kube-system:clusterrole-aggregation-controller',
  'system:serviceaccount:olm:olm-operator-serviceaccount',
  'system:serviceaccount:openshift-operator-lifecycle-manager:olm-operator-serviceaccount',
];

const listAt = (path: string): string => `(has(${path}) && ${path} != null ? ${path} : [])`;

/** Long lists go to the webhook uncompared: an expression that runs out of budget skips a webhook that fails open. */
function addsTo(field: string, matters = 'true'): string {
  const [now, before] = [listAt(`object.${field}`), `(oldObject == null ? [] : ${listAt(`oldObject.${field}`)})`];
  const isNew = `${now}.exists(each, ${matters} && !(each in ${before}))`;
  return `${now} != ${before} && (size(${now}) > 200 || size(${before}) > 200 || ${isNew})`;
}

const changes = (path: string): string => `object.${path} != oldObject.${path}`;

/** Taking away, and binding people, never meet the guard, so they go on in an outage. */
const MAY_GAIN = [
  `has(object.roleRef) ? ${addsTo('subjects', "(each.kind == 'ServiceAccount' || each.name.startsWith('system:'))")}`,
  `: (${addsTo('rules')}) || (request.kind.kind == 'ClusterRole' &&`,
  `(oldObject == null || ${changes('?aggregationRule')} || ${changes('metadata.?labels')}))`,
].join(' ');

function imagesOf(object: string): string {
  const pod = `(has(${object}.spec.jobTemplate) ? ${object}.spec.jobTemplate.spec : ${object}.spec).template.spec`;
  return `(${pod}.containers + ${pod}.?initContainers.orValue([])).map(each, each.image)`;
}

const rule = (apiGroups: string[], operations: string[], ...resources: string[]): object => ({
  apiGroups,
  apiVersions: ['v1'],
  operations,
  resources,
  scope: '*',
});

const isEnforced = (object: string): string =>
  `${object}.metadata.?labels[?'${LABELS.guard}'].orValue('warn') != 'warn'`;

/** Helm and Flux name themselves in each write, and a chart has no say in that. */
const HELMS_POLICIES = {
  rules: [
    {
      ...rule(
        [GROUP],
        ['CREATE', 'UPDATE'],
        'permissionapprovals',
        'permissionrequests',
        'permissionceilings',
        'approvalpolicies',
        'organizationroletemplates',
        'projectroletemplates',
      ),
      apiVersions: ['*'],
    },
    rule([''], ['UPDATE'], 'namespaces'),
  ],
  conditions: {
    'by-helm': `has(request.options.fieldManager) && request.options.fieldManager in ['helm', '${FLUX_HELM_MANAGER}']`,
    decides: [
      `request.kind.kind == 'Namespace' ? ${isEnforced('oldObject')} && (${CHANGES_REMIT_LABELS})`,
      `: oldObject == null || ${changes('?spec')}`,
    ].join(' '),
  },
};

const PENDING_RELEASE = {
  matchLabels: { owner: 'helm' },
  matchExpressions: [
    { key: 'status', operator: 'In', values: ['pending-install', 'pending-upgrade', 'pending-rollback'] },
  ],
};

function selectorOf(namespaces: Namespaces | undefined, own: string): object {
  const key = LABELS.guard;
  if (namespaces === 'warned') return { matchLabels: { [key]: 'warn' } };
  if (namespaces === 'other') return { matchExpressions: [{ key, operator: 'DoesNotExist' }] };
  const matchExpressions = [
    { key, operator: 'Exists' },
    { key, operator: 'NotIn', values: ['warn'] },
    { key: NAME_LABEL, operator: 'NotIn', values: [own] },
  ];
  return namespaces ? { matchExpressions } : {};
}

function matchOf({ door, namespaces, isForOwn }: GuardWebhook): { rules: object[]; conditions: object } {
  if (door === 'release') return { rules: [rule([''], ['CREATE'], 'secrets', 'configmaps')], conditions: {} };
  if (door === 'policy') return HELMS_POLICIES;
  if (door === 'reconcile')
    return {
      rules: [rule([RBAC_GROUP], ['CREATE', 'UPDATE'], 'rolebindings', 'clusterrolebindings')],
      conditions: { ...ARGO_RECONCILE, 'may-gain': MAY_GAIN },
    };
  if (door === 'image')
    return {
      rules: [rule(['apps', 'batch'], ['UPDATE'], 'deployments', 'statefulsets', 'daemonsets', 'cronjobs')],
      conditions: { 'changes-an-image': `${imagesOf('object')} != ${imagesOf('oldObject')}` },
    };
  const resources = ['roles', 'rolebindings'].map((plural) => (namespaces ? plural : `cluster${plural}`));
  const ownRoles = JSON.stringify([NAMES.role, ...USER_ROLES.map(({ metadata }) => metadata.name)]);
  const isOwn = `object.metadata.name in ${ownRoles} && (!has(object.roleRef) || object.metadata.name == '${NAMES.role}')`;
  return {
    rules: [rule([RBAC_GROUP], ['CREATE', 'UPDATE'], ...resources)],
    conditions: { ...(!namespaces && { whose: isForOwn ? isOwn : `!(${isOwn})` }), 'may-gain': MAY_GAIN },
  };
}

export interface GuardSettings {
  /** Remit's namespace. */
  namespace: string;
  /** The strictest of any namespace. */
  mode: GuardMode;
  exemptUsers: readonly string[];
  owner: KubeObject;
  /** Of one of Remit's other webhooks. The guard's are called below its secret path. */
  clientConfig: Webhook['clientConfig'];
}

function webhookOf(spec: GuardWebhook, { namespace, mode, exemptUsers, clientConfig }: GuardSettings): Webhook {
  const { name, door, namespaces, isForOwn } = spec;
  const { url, service } = clientConfig;
  const { rules, conditions } = matchOf(spec);
  const exempt = JSON.stringify([controllerUser(namespace), ...ALWAYS_EXEMPT, ...exemptUsers]);
  const failsClosed =
    (door === 'rbac' || door === 'release') &&
    (namespaces ? namespaces === 'enforced' : mode === 'enforce' && !isForOwn);
  const webhook = {
    name: `${name}.${GROUP}`,
    admissionReviewVersions: ['v1'],
    clientConfig: {
      ...clientConfig,
      ...(url ? { url: `${url}/${name}` } : { service: { ...service, path: `${service!.path}/${name}` } }),
    },
    failurePolicy: failsClosed ? 'Fail' : 'Ignore',
    sideEffects: 'NoneOnDryRun',
    timeoutSeconds: door === 'image' ? 3 : GUARD_TIMEOUT_SECONDS,
    matchPolicy: 'Equivalent',
    rules,
    namespaceSelector: selectorOf(namespaces, namespace),
    objectSelector: door === 'release' ? PENDING_RELEASE : {},
    matchConditions: Object.entries({ 'not-exempt': `!(request.userInfo.username in ${exempt})`, ...conditions }).map(
      ([condition, expression]) => ({ name: condition, expression }),
    ),
  };
  return webhook;
}

export type GuardRole = 'mutating' | 'validating';

const roleOf = ({ door }: GuardWebhook): GuardRole => (door === 'reconcile' ? 'mutating' : 'validating');

export function guardConfiguration(role: GuardRole, settings: GuardSettings): WebhookConfiguration {
  const { apiVersion, kind, metadata } = settings.owner;
  return {
    ...typeMetaOf(WEBHOOK_CONFIGURATIONS[role].kind),
    metadata: {
      name: NAMES.guard,
      annotations: { [AKS_OPT_OUT]: 'true' },
      ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid! }],
    },
    webhooks: GUARD_WEBHOOKS.filter((spec) => roleOf(spec) === role).map((spec) => webhookOf(spec, settings)),
  };
}
