import { GROUP } from '../../api/names.js';
import { typeMetaOf, type KubeObject } from '../../api/objects.js';
import { STAMP_KEYS } from '../approvals/stamp.js';
import { controllerUser, NAMES, WEBHOOK_KINDS } from './names.js';

const differs = (path: string): string => `object.${path} != oldObject.${path}`;

export function webhookConfigurations(namespace: string, url: string | undefined): KubeObject[] {
  const webhook = (name: string, path: string, resources: string[], onUpdateIf?: string): object => ({
    name: `${name}.${GROUP}`,
    admissionReviewVersions: ['v1'],
    clientConfig: url ? { url: url + path } : { service: { name: NAMES.service, namespace, path } },
    failurePolicy: 'Fail',
    sideEffects: 'None',
    timeoutSeconds: 10,
    rules: [
      { apiGroups: [GROUP], apiVersions: ['*'], operations: onUpdateIf ? ['CREATE', 'UPDATE'] : ['CREATE'], resources },
    ],
    // Deletes, status and finalizers never get here, so an outage cannot block a repair.
    matchConditions: [
      { name: 'not-the-controller', expression: `request.userInfo.username != '${controllerUser(namespace)}'` },
      ...(onUpdateIf
        ? [{ name: 'changes-something', expression: `request.operation == 'CREATE' || ${onUpdateIf}` }]
        : []),
    ],
  });
  const stampChanges = STAMP_KEYS.map((key) => differs(`metadata.?annotations[?'${key}']`)).join(' || ');
  const tenancy = [
    'organizations',
    'projects',
    ...['organization', 'project'].flatMap((level) =>
      ['roletemplates', 'roles', 'rolebindings'].map((kind) => level + kind),
    ),
  ];
  const [mutating, validating] = WEBHOOK_KINDS.map((kind) => ({
    ...typeMetaOf(kind),
    metadata: { name: NAMES.webhooks },
  })) as [KubeObject, KubeObject];
  const configurations = [
    {
      ...mutating,
      webhooks: [
        webhook('approvals', '/mutate', ['permissionapprovals'], stampChanges),
        webhook('owners', '/mutate', ['organizations', 'projects']),
      ],
    },
    {
      ...validating,
      webhooks: [webhook('tenancy', '/validate', tenancy, `${differs('spec')} || ${differs('metadata.?labels')}`)],
    },
  ];
  return configurations;
}
