import { ANNOTATIONS, GROUP, STAMP_KEYS } from '../api/names.js';
import { typeMetaOf, type KubeObject } from '../api/objects.js';
import { AKS_OPT_OUT, controllerUser, NAMES, WEBHOOK_CONFIGURATIONS, WEBHOOK_TIMEOUT_SECONDS } from './names.js';
import { PROJECT_TRIGGERS, unlessIdleProject } from './project-triggers.js';

interface WebhookSpec {
  name: string;
  resources: string[];
  /** The fields whose change is checked. Without any, only creation is. */
  watches?: string[];
  /** In place of creating and updating. */
  operations?: string[];
  /** CEL that must hold too, for the webhook to be called. */
  onlyIf?: string;
  /** Fields of the webhook that differ from the usual. */
  overrides?: object;
}

const WITNESS = { failurePolicy: 'Ignore', timeoutSeconds: 1, sideEffects: 'NoneOnDryRun' };

const TENANTS = ['organizations', 'projects'];
const TENANT_ROLES = ['organization', 'project'].flatMap((level) =>
  ['roletemplates', 'roles', 'rolebindings'].map((kind) => level + kind),
);

const annotation = (key: string): string => `metadata.?annotations[?'${key}']`;

const TENANT_LABELS = ['metadata.?labels', annotation(ANNOTATIONS.unconfirmedLabels)];

/** A webhook that fails closed, or a new kind in one, can be added only once the previous release's pods answer for it. */
const WEBHOOKS: Record<keyof typeof WEBHOOK_CONFIGURATIONS, WebhookSpec[]> = {
  mutating: [
    { name: 'approvals', resources: ['permissionapprovals'], watches: STAMP_KEYS.map(annotation) },
    // The previous release has no such requests, so its pods are never asked.
    {
      name: 'requesters',
      resources: ['permissionrequests'],
      watches: ['spec.?permissions', 'spec.?clusterPermissions'],
      onlyIf: 'has(object.spec) && has(object.spec.access)',
    },
    {
      name: 'owners',
      resources: TENANTS,
      watches: TENANT_LABELS,
      onlyIf: unlessIdleProject(PROJECT_TRIGGERS.owners),
      overrides: { reinvocationPolicy: 'IfNeeded' },
    },
  ],
  validating: [
    {
      name: 'tenancy',
      resources: [...TENANTS, ...TENANT_ROLES],
      watches: ['spec', ...TENANT_LABELS],
      onlyIf: unlessIdleProject(PROJECT_TRIGGERS.tenancy),
    },
  ],
  advisory: [
    // This one only tells the author early. The controller grants nothing for a request that it cannot serve.
    {
      name: 'requests',
      resources: ['permissionrequests'],
      watches: ['spec.?permissions', 'spec.?clusterPermissions', 'spec.?features', 'spec.?mode'],
      // A request in Guard mode is granted nothing, and only repeats what an installer wrote.
      onlyIf: "object.spec.?mode.orValue('') != 'Guard'",
      overrides: { failurePolicy: 'Ignore', timeoutSeconds: 5 },
    },
    // This one keeps the time that a rejection shows truthful. Its record does not rely on that.
    {
      name: 'rejections',
      resources: ['permissionrequests'],
      watches: ['spec.?rejections'],
      onlyIf: 'has(object.spec.rejections)',
      overrides: { failurePolicy: 'Ignore', timeoutSeconds: 5 },
    },
    // These two only learn who is acting, for the record. They allow everything at once, and so does an outage.
    {
      name: 'revocations',
      resources: ['permissionapprovals'],
      operations: ['DELETE'],
      overrides: WITNESS,
    },
    {
      name: 'declines',
      resources: ['permissionrequests'],
      watches: ['spec.?declinedFeatures', 'spec.?declines'],
      onlyIf: 'oldObject != null || has(object.spec.declinedFeatures)',
      overrides: WITNESS,
    },
  ],
};

/** Status and finalizers never meet these, nor a delete one that fails closed, so an outage cannot block a repair. */
function matchConditions({ watches, onlyIf }: WebhookSpec, namespace: string): object[] {
  const changes = watches?.map((path) => `object.${path} != oldObject.${path}`);
  const conditions = {
    'not-the-controller': `request.userInfo.username != '${controllerUser(namespace)}'`,
    'changes-something': changes && ["request.operation == 'CREATE'", ...changes].join(' || '),
    'has-something-to-do': onlyIf,
  };
  return Object.entries(conditions).flatMap(([name, expression]) => (expression ? [{ name, expression }] : []));
}

function webhook(spec: WebhookSpec, namespace: string, url: string | undefined): object {
  const { name, resources, watches, operations = watches ? ['CREATE', 'UPDATE'] : ['CREATE'], overrides } = spec;
  return {
    name: `${name}.${GROUP}`,
    admissionReviewVersions: ['v1'],
    // The controller adds the CA bundle, and to a Service a secret path.
    clientConfig: url ? { url: `${url}/${name}` } : { service: { name: NAMES.service, namespace } },
    failurePolicy: 'Fail',
    sideEffects: 'None',
    timeoutSeconds: WEBHOOK_TIMEOUT_SECONDS,
    rules: [{ apiGroups: [GROUP], apiVersions: ['*'], operations, resources }],
    matchConditions: matchConditions(spec, namespace),
    ...overrides,
  };
}

/** `exemptUsers` is a list as JSON. The controller reads it from here, wherever it runs. */
export const webhookConfigurations = (namespace: string, url: string | undefined, exemptUsers = '[]'): KubeObject[] =>
  Object.entries(WEBHOOK_CONFIGURATIONS).map(([role, { kind, name }]) => ({
    ...typeMetaOf(kind),
    metadata: {
      name,
      annotations: { [AKS_OPT_OUT]: 'true', ...(role === 'validating' && { [ANNOTATIONS.exemptUsers]: exemptUsers }) },
    },
    webhooks: WEBHOOKS[role as keyof typeof WEBHOOKS].map((spec) => webhook(spec, namespace, url)),
  }));
