// Installs or upgrades Remit itself.
import { checkNamespaces } from '../analysis/package.js';
import type { KubeObject } from '../api/objects.js';
import { applyObjects, kindFinder, requireKind } from '../cluster/apply.js';
import {
  refuseHelmRelease,
  removeOwnConsole,
  removeOwnMonitor,
  takeOverFromKubectl,
} from '../deploy/earlier-install.js';
import { awaitEnforcement } from '../deploy/enforcement.js';
import { installObjects, type InstallOptions } from '../deploy/manifests.js';
import { NAMES } from '../deploy/names.js';
import { awaitRollout } from '../deploy/rollout.js';
import { valuesSchema, type Values } from '../deploy/values.js';
import { mergeValues } from '../sources/repo/helm/values.js';
import { DEPLOYMENT, SERVICE_MONITOR } from '../deploy/workload.js';
import type { KubeClient } from '../kube/client.js';
import { readTextFile } from '../sources/files.js';
import { validate } from '../sources/validate.js';
import { parseDocument } from '../sources/yaml/parse.js';
import { splitDocuments } from '../sources/yaml/split.js';
import { RemitError } from '../util/errors.js';

export interface InitRequest {
  namespace: string;
  /** Files of the chart's values. Later ones win. */
  valuesFiles: readonly string[];
  /** These win over the files. */
  overrides: Values;
}

export interface InitPreview {
  objects: KubeObject[];
  warnings: 'no-deployment'[];
}

export interface InitResult {
  namespace: string;
  /** `ready`: the new pods run and the webhooks answer. `applied`: nobody has looked. */
  state: 'ready' | 'applied';
}

export interface InitWait {
  timeoutMs: number;
  onApplied?: () => void;
}

async function readValues(file: string): Promise<Values[]> {
  return splitDocuments(await readTextFile(file), file).map((chunk) => {
    const { value, locate } = parseDocument(chunk, file);
    return validate(valuesSchema, value ?? {}, locate);
  });
}

export async function loadInitOptions({ namespace, valuesFiles, overrides }: InitRequest): Promise<InstallOptions> {
  checkNamespaces([namespace]);
  const layers = (await Promise.all(valuesFiles.map(readValues))).flat();
  layers.push(validate(valuesSchema, overrides, () => ({ file: 'the command line' })));
  return { namespace, ...layers.reduce(mergeValues) };
}

export const previewInit = (options: InstallOptions): InitPreview => ({
  objects: installObjects(options),
  warnings: options.image || options.webhookUrl ? [] : ['no-deployment'],
});

export async function initCluster(client: KubeClient, options: InstallOptions, wait?: InitWait): Promise<InitResult> {
  const { namespace, image, webhookUrl, replicas } = options;
  // No image is published, and a guessed name could be anyone's.
  if (!image && !webhookUrl)
    throw new RemitError('name the controller image with --image', {
      hint: "build it from Remit's Dockerfile and push it where the cluster can pull it",
    });
  const earlier = await client.get(DEPLOYMENT, { name: NAMES.deployment, namespace });
  if (earlier) refuseHelmRelease(earlier);
  const { gitVersion: serverVersion } = await client.request<{ gitVersion: string }>('GET', '/version');
  const objects = installObjects({ ...options, serverVersion });
  const kindOf = await kindFinder(client);
  for (const object of objects) requireKind(kindOf, object);

  if (earlier && image) await takeOverFromKubectl(client, earlier);
  await applyObjects(client, objects, namespace, kindOf);
  if (!options.serviceMonitor?.enabled && kindOf(SERVICE_MONITOR)) await removeOwnMonitor(client, namespace);
  if (image && !options.console?.enabled) await removeOwnConsole(client, namespace);
  if (!wait || !image || replicas === 0) return { namespace, state: 'applied' };
  wait.onApplied?.();
  await awaitReady(client, namespace, wait.timeoutMs);
  return { namespace, state: 'ready' };
}

async function awaitReady(client: KubeClient, namespace: string, timeoutMs: number): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  const awaitWebhooks = (): Promise<void> =>
    awaitEnforcement(client, namespace, undefined, { timeoutMs: deadline - Date.now(), intervalMs: 500 });
  // A Deployment has no status at first, and on an upgrade the old pods answer; so the webhooks are asked twice.
  await awaitWebhooks();
  await awaitRollout(client, namespace, deadline - Date.now());
  await awaitWebhooks();
}
