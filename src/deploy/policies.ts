// ValidatingAdmissionPolicies run inside the API server, so they hold while the controller is down.
import { GROUP, LABELS, RBAC_PREFIX } from '../api/names.js';
import type { KubeObject } from '../api/objects.js';
import { RBAC_GROUP } from '../rbac/verbs.js';
import { ADMISSION_API, controllerUser } from './names.js';
import { PEOPLE_POLICIES } from './people-policies.js';

interface Policy {
  name: string;
  group: string;
  resources: string[];
  /** Which requests it is about. */
  when?: string;
  /** What is allowed among those. */
  unless: string;
  message: string;
  /** It covers deleting too. */
  coversDeletes?: boolean;
  inGatedNamespaces?: boolean;
  /** It is only about objects with this label, and covers deleting them too. */
  freezesLabelled?: string;
}

const IS_CLUSTER_ADMIN = "authorizer.group('*').resource('*').check('*').allowed()";

/** OLM itself is no cluster admin by verbs, but whoever may escalate could make themselves one. */
const IS_OLM_OR_ADMIN = `authorizer.group('${RBAC_GROUP}').resource('clusterroles').check('escalate').allowed()`;

const unchanged = (...paths: string[]): string =>
  paths.map((path) => `object.${path} == oldObject.${path}`).join(' && ');

/** The garbage collector does this to whatever is deleted in the foreground or orphaned. */
const onlyRemovesFinalizers = (...content: string[]): string =>
  `oldObject != null && has(oldObject.metadata.deletionTimestamp) && ${unchanged('metadata.?labels', 'metadata.?annotations', ...content)}`;

const protectedLabelsOf = (a: string, b: string): string =>
  `${a}.metadata.?labels.orValue({}).exists(k, k.startsWith('${GROUP}/') && (${b} == null || ${b}.metadata.?labels[?k] != ${a}.metadata.?labels[?k]))`;

export const CHANGES_REMIT_LABELS = `${protectedLabelsOf('object', 'oldObject')} || (oldObject != null && ${protectedLabelsOf('oldObject', 'object')})`;

const OLM = 'operators.coreos.com';

/** OLM subscribes to a dependency as the OperatorGroup's account, if it names one, and always as Automatic. */
const IS_NEW_DEPENDENCY = "oldObject == null && object.metadata.?annotations[?'olm.generated-by'].hasValue()";

/** An unpack Job that runs again writes the same files, as an account of its own, and replaces the annotations. */
const KEEPS_BUNDLE = `object != null && oldObject != null && ${unchanged('?data', '?binaryData', 'metadata.?labels', "metadata.?annotations[?'olm.contentEncoding']")}`;

const POLICIES: Policy[] = [
  {
    name: 'rbac',
    group: RBAC_GROUP,
    resources: ['roles', 'clusterroles', 'rolebindings', 'clusterrolebindings'],
    when: `object.metadata.name.startsWith('${RBAC_PREFIX}') || (has(object.roleRef) && object.roleRef.name.startsWith('${RBAC_PREFIX}'))`,
    unless: `(${onlyRemovesFinalizers('?rules', '?aggregationRule', '?subjects')}) || ${IS_CLUSTER_ADMIN}`,
    message: `only Remit and cluster admins may create, change or bind to ${RBAC_PREFIX} roles and bindings`,
  },
  {
    name: 'status',
    group: GROUP,
    resources: ['permissionplans', '*/status'],
    unless: `(${onlyRemovesFinalizers('?spec', '?status')}) || ${IS_CLUSTER_ADMIN}`,
    message: 'only Remit and cluster admins may write plans and status',
  },
  {
    name: 'namespaces',
    group: '',
    resources: ['namespaces', 'namespaces/status', 'namespaces/finalize'],
    when: CHANGES_REMIT_LABELS,
    unless: IS_CLUSTER_ADMIN,
    message: `only Remit and cluster admins may set or remove ${GROUP}/ labels on namespaces`,
  },
  {
    name: 'attempts',
    group: GROUP,
    resources: ['permissionrequests'],
    when: `object.?spec.?attempt.hasValue() && (oldObject == null || !(${unchanged('?spec.?attempt')}))`,
    unless: IS_CLUSTER_ADMIN,
    message: 'only Remit and cluster admins may say who tried a write',
  },
  {
    name: 'records',
    group: GROUP,
    resources: ['permissionrecords'],
    coversDeletes: true,
    unless: `request.operation == 'DELETE' && ${IS_CLUSTER_ADMIN}`,
    message: 'only Remit may write PermissionRecords, and only cluster admins may delete them',
  },
  ...PEOPLE_POLICIES,
  {
    name: 'olm-plans',
    group: OLM,
    resources: ['installplans', 'installplans/status'],
    inGatedNamespaces: true,
    when: `oldObject == null ? object.spec.approved || object.spec.approval != 'Manual' : !(${unchanged('spec', '?status')})`,
    unless: IS_OLM_OR_ADMIN,
    message:
      'this namespace is gated: Remit approves an InstallPlan once its permissions are approved. Run: remit status',
  },
  {
    // This binds OLM too, which tries again once the controller has made the Subscriptions Manual.
    name: 'olm-automatic-plans',
    group: OLM,
    resources: ['installplans'],
    inGatedNamespaces: true,
    when: 'oldObject == null',
    unless: "object.spec.approval == 'Manual'",
    message: 'this namespace is gated, so its InstallPlans must be Manual',
  },
  {
    name: 'olm-subscriptions',
    group: OLM,
    resources: ['subscriptions'],
    inGatedNamespaces: true,
    when: `object.spec.?installPlanApproval.orValue('') != 'Manual' && (oldObject == null || !(${unchanged('spec')}))`,
    unless: `(${IS_NEW_DEPENDENCY}) || ${IS_OLM_OR_ADMIN}`,
    message: 'this namespace is gated, so a Subscription needs installPlanApproval: Manual',
  },
  {
    name: 'olm-groups',
    group: OLM,
    resources: ['operatorgroups', 'operatorgroups/status'],
    inGatedNamespaces: true,
    when: `oldObject == null || !(${unchanged('?spec', '?status')})`,
    unless: IS_OLM_OR_ADMIN,
    message:
      "this namespace is gated, and an OperatorGroup decides how far its operators' permissions reach, so only cluster admins may write it",
  },
  {
    name: 'olm-bundles',
    group: '',
    resources: ['configmaps'],
    freezesLabelled: LABELS.held,
    unless: `(${KEEPS_BUNDLE}) || ${IS_OLM_OR_ADMIN}`,
    message: 'Remit approved an InstallPlan for this bundle as it is, so it cannot change until OLM has finished',
  },
];

const GUARD_LABEL = `metadata.?labels[?'${LABELS.guard}']`;

const guardLabelPolicy = (namespace: string): Policy => ({
  name: 'guard-label',
  group: '',
  resources: ['namespaces', 'namespaces/status', 'namespaces/finalize'],
  when: `object.${GUARD_LABEL}.hasValue() && (oldObject == null || !(${unchanged(GUARD_LABEL)}))`,
  unless: `object.${GUARD_LABEL}.value() in (object.metadata.name == '${namespace}' ? ['warn'] : ['enforce', 'warn'])`,
  message: `the label ${LABELS.guard} must be enforce or warn, and Remit's own namespace cannot be enforced`,
});

const hasLabel = (key: string): object => ({ matchExpressions: [{ key, operator: 'Exists' }] });

export function admissionPolicies(namespace: string): KubeObject[] {
  return [...POLICIES, guardLabelPolicy(namespace)].flatMap(
    ({ name: suffix, group, resources, when, unless, message, coversDeletes, inGatedNamespaces, freezesLabelled }) => {
      const operations = ['CREATE', 'UPDATE', ...(coversDeletes || freezesLabelled ? ['DELETE'] : [])];
      const metadata = { name: `remit-${suffix}` };
      const spec = {
        failurePolicy: 'Fail',
        matchConstraints: {
          resourceRules: [{ apiGroups: [group], apiVersions: ['*'], operations, resources }],
          namespaceSelector: inGatedNamespaces ? hasLabel(LABELS.olmGate) : undefined,
          objectSelector: freezesLabelled && hasLabel(freezesLabelled),
        },
        matchConditions: [
          { name: 'not-the-controller', expression: `request.userInfo.username != '${controllerUser(namespace)}'` },
          ...(when ? [{ name: 'concerns-remit', expression: when }] : []),
        ],
        validations: [{ expression: unless, message, reason: 'Forbidden' }],
      };
      return [
        { apiVersion: ADMISSION_API, kind: 'ValidatingAdmissionPolicy', metadata, spec },
        {
          apiVersion: ADMISSION_API,
          kind: 'ValidatingAdmissionPolicyBinding',
          metadata,
          spec: { policyName: metadata.name, validationActions: ['Deny'] },
        },
      ];
    },
  );
}
