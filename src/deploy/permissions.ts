import { PERMISSION_APPROVAL, PERMISSION_PLAN } from '../api/approval-kinds.js';
import { DEFINITIONS } from '../api/definitions.js';
import { GROUP } from '../api/names.js';
import type { KubeObject } from '../api/objects.js';
import { PERMISSION_RECORD } from '../api/people-kinds.js';
import { bindingObject, roleObject } from '../api/rbac-builders.js';
import { on } from '../rbac/rule.js';
import { serviceAccount } from '../rbac/subject.js';
import { RBAC_GROUP, READ_VERBS } from '../rbac/verbs.js';
import { NAMES, WEBHOOK_KINDS } from './names.js';

const FOLLOW = ['list', 'watch'];
const MANAGE = ['create', 'update', 'delete'];
const OLM = 'operators.coreos.com';

const CLUSTER_RULES = [
  on(
    GROUP,
    DEFINITIONS.map(({ plural }) => plural),
    FOLLOW,
  ),
  on(
    GROUP,
    DEFINITIONS.filter(({ status, controllerOwned }) => status && !controllerOwned).map(
      ({ plural }) => `${plural}/status`,
    ),
    ['patch'],
  ),
  on(GROUP, ['permissionplans', 'organizationroles', 'projectroles'], MANAGE),
  on(GROUP, [PERMISSION_PLAN.plural], ['patch']),
  on(GROUP, [PERMISSION_RECORD.plural], ['get', 'create', 'patch', 'delete']),
  // A record is closed only once the API server itself says that its approval is gone.
  on(GROUP, [PERMISSION_APPROVAL.plural], ['get']),
  // The OLM gate and the guard write requests; the default templates are created once; a finalizer serves deletionPolicy.
  // OpenShift lets only those who may delete an object change its owner, as the gate does with each new InstallPlan.
  on(GROUP, ['permissionrequests'], ['get', ...MANAGE]),
  on(GROUP, ['organizationroletemplates'], ['create']),
  on(GROUP, ['organizations', 'projects'], ['get', 'patch']),
  on(RBAC_GROUP, ['roles', 'clusterroles'], [...READ_VERBS, ...MANAGE, 'bind', 'escalate']),
  on(RBAC_GROUP, ['rolebindings', 'clusterrolebindings'], [...READ_VERBS, ...MANAGE]),
  on('', ['namespaces'], [...READ_VERBS, 'create', 'patch', 'delete']),
  on('', ['configmaps'], [...READ_VERBS, ...MANAGE]),
  on('', ['events'], ['create']),
  on('authorization.k8s.io', ['subjectaccessreviews'], ['create']),
  on('apiextensions.k8s.io', ['customresourcedefinitions'], ['list']),
  on(
    WEBHOOK_KINDS[0]!.group,
    WEBHOOK_KINDS.map(({ plural }) => plural),
    [...FOLLOW, 'patch'],
    NAMES.webhooks,
  ),
  on(WEBHOOK_KINDS[1]!.group, [WEBHOOK_KINDS[1]!.plural], [...FOLLOW, 'patch'], NAMES.advisoryWebhooks),
  on(
    WEBHOOK_KINDS[0]!.group,
    WEBHOOK_KINDS.map(({ plural }) => plural),
    [...FOLLOW, ...MANAGE, 'patch'],
    NAMES.guard,
  ),
  on(OLM, ['installplans'], [...READ_VERBS, 'patch']),
  on(OLM, ['subscriptions'], [...FOLLOW, 'patch']),
  on(OLM, ['clusterserviceversions', 'operatorgroups'], READ_VERBS),
];

const OWN_NAMESPACE_RULES = [
  on('', ['secrets'], ['create']),
  on('', ['secrets'], [...FOLLOW, 'update'], NAMES.secret),
  on('', ['secrets'], FOLLOW, NAMES.notifications),
  on('coordination.k8s.io', ['leases'], ['create']),
  on('coordination.k8s.io', ['leases'], ['get', 'update'], NAMES.lease, NAMES.guard),
];

export function controllerRbac(namespace: string): KubeObject[] {
  const name = NAMES.role;
  const subjects = [serviceAccount(namespace, NAMES.account)];
  return [
    roleObject({ name }, CLUSTER_RULES),
    bindingObject({ name }, { kind: 'ClusterRole', name }, subjects),
    roleObject({ name, namespace }, OWN_NAMESPACE_RULES),
    bindingObject({ name, namespace }, { kind: 'Role', name }, subjects),
  ];
}
