// Everything that installs Remit. `remit init` applies it, and the Helm chart is generated from it.
import { crdOf } from '../api/definition.js';
import { DEFINITIONS } from '../api/definitions.js';
import { NAMESPACE, SERVICE_ACCOUNT, typeMetaOf, type KubeObject } from '../api/objects.js';
import type { KubeClient } from '../kube/client.js';
import { NAME_LABEL } from '../model/scope.js';
import { applyObjects } from '../cluster/apply.js';
import { consoleSettings, consoleWorkload } from './console.js';
import { NAMES } from './names.js';
import { controllerRbac } from './permissions.js';
import { USER_ROLES } from './user-roles.js';
import { podSettings } from './pod-settings.js';
import { admissionPolicies } from './policies.js';
import { withDefaults, type Values } from './values.js';
import { webhookConfigurations } from './webhooks.js';
import { serviceMonitor, workload } from './workload.js';

/** Without an image there is no Deployment, for a controller that runs elsewhere. */
export interface InstallOptions extends Values {
  namespace: string;
  /** The API server's, which tells the platform. */
  serverVersion?: string;
}

/** What the controller needs wherever it runs: by file name in the chart, in the order of applying. */
export const foundations = (namespace: string): Record<string, KubeObject[]> => ({
  crds: DEFINITIONS.map(crdOf),
  rbac: [
    { ...typeMetaOf(SERVICE_ACCOUNT), metadata: { name: NAMES.account, namespace } },
    ...controllerRbac(namespace),
    ...USER_ROLES,
  ],
  policies: admissionPolicies(namespace),
});

export function withLabels(object: KubeObject, more: Record<string, string> = {}): KubeObject {
  const labels = { ...more, ...object.metadata.labels };
  return Object.keys(labels).length === 0 ? object : { ...object, metadata: { ...object.metadata, labels } };
}

export function installObjects({ namespace, serverVersion, ...given }: InstallOptions): KubeObject[] {
  const values = withDefaults(given);
  const settings = podSettings(values, serverVersion);
  const objects = [
    ...Object.values(foundations(namespace)).flat(),
    ...webhookConfigurations(
      namespace,
      values.webhookUrl?.replace(/\/$/, ''),
      JSON.stringify(values.guard?.exemptUsers ?? []),
    ),
    ...(values.image ? workload(namespace, settings) : []),
    ...(values.image && values.console?.enabled ? consoleWorkload(namespace, settings, consoleSettings(values)) : []),
    ...(values.image && values.serviceMonitor?.enabled ? [serviceMonitor(namespace, settings)] : []),
  ];
  return [
    // The API server would add this label. Stating it lets kubectl leave the namespace out when it removes the rest.
    { ...typeMetaOf(NAMESPACE), metadata: { name: namespace, labels: { [NAME_LABEL]: namespace } } },
    ...objects.map((object) => withLabels(object, values.commonLabels)),
  ];
}

export const install = (client: KubeClient, options: InstallOptions): Promise<void> =>
  applyObjects(client, installObjects(options), options.namespace);
