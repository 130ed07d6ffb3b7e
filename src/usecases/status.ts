import {
  isInGrantMode,
  PERMISSION_PLAN,
  PERMISSION_REQUEST,
  type PermissionPlan,
  type PermissionRequest,
} from '../api/approval-kinds.js';
import { ANNOTATIONS } from '../api/names.js';
import type { PermissionSet } from '../api/permission-schema.js';
import type { KubeClient } from '../kube/client.js';
import type { Application } from '../model/application.js';
import { conditionOf } from '../model/conditions.js';
import type { ApplicationStatus, RequestList } from '../model/decision.js';
import { INSTALL_ANNOTATIONS, isHalfInstalled } from '../model/installation.js';
import { guardNameBeside } from '../model/origin.js';
import type { Warning } from '../model/warning.js';
import { uniqueBy } from '../util/collections.js';
import { listOwn, readApplication, type AppRef } from './application.js';
import { awaitEach } from './await-each.js';
import { gateMessages } from './olm.js';
import { accessElsewhere, gitOpsManager } from './warnings.js';

const FIRST_STATUS_MS = 8000;

/** An application whose request an installer has deleted goes on under the one that stands in for it. */
export async function requestFor(client: KubeClient, ref: AppRef): Promise<AppRef> {
  if (await client.get(PERMISSION_REQUEST, ref)) return ref;
  const beside = { ...ref, name: guardNameBeside(ref.name) };
  return (await client.get(PERMISSION_REQUEST, beside))?.spec.mode === 'Guard' ? beside : ref;
}

/** Reads again while a request that was made moments ago, as by `adopt`, has no status yet. */
function onceReported<Found>(
  client: KubeClient,
  read: () => Promise<Found>,
  objectsIn: (found: Found) => PermissionRequest[],
): Promise<Found> {
  const deadline = Date.now() + FIRST_STATUS_MS;
  const isPending = (request: PermissionRequest): boolean =>
    !conditionOf(request) &&
    client.serverTime() - Date.parse(request.metadata.creationTimestamp!) < FIRST_STATUS_MS &&
    Date.now() < deadline;
  return awaitEach(client, { what: 'a status', kind: PERMISSION_REQUEST, read, objectsIn, isPending });
}

export async function statusOf(client: KubeClient, named: AppRef): Promise<ApplicationStatus> {
  const ref = await requestFor(client, named);
  const application = await onceReported(
    client,
    () => readApplication(client, ref),
    ({ request }) => [request],
  );
  const { request, approvals, roles } = application;
  const managed = [request, ...approvals].flatMap((object): Warning[] => {
    const manager = gitOpsManager(object);
    return manager ? [{ type: 'gitops-manages', manager, kind: object.kind, name: object.metadata.name }] : [];
  });
  const elsewhere = await Promise.all([
    accessElsewhere(client, ref, withheldFrom(application), roles),
    accessElsewhere(
      client,
      ref,
      installedBy(application),
      roles,
      ({ metadata }) => !metadata.name.startsWith('system:'),
    ),
  ]);
  const isCurrent = request.status?.observedGeneration === request.metadata.generation;
  return {
    application,
    ready: isCurrent && conditionOf(request)?.status === 'True' && !isHalfInstalled(request),
    warnings: [...uniqueBy(elsewhere.flat(), (warning) => JSON.stringify(warning)), ...managed],
  };
}

/** What Remit does not grant: it awaits approval, lies over a ceiling, or is declined. */
function withheldFrom({ request: { spec }, plans }: Application): PermissionSet[] {
  if (!isInGrantMode(spec)) return [];
  const declined = (spec.features ?? []).filter(({ name }) => spec.declinedFeatures?.includes(name));
  return [...plans.flatMap((plan) => [plan.spec.missing ?? {}, plan.spec.removed ?? {}]), ...declined];
}

/** What `remit install` meant this request alone to give, though a take-over can leave a package's own bindings. */
function installedBy({ request: { metadata, spec } }: Application): PermissionSet[] {
  const isInstalled = [ANNOTATIONS.inventory, INSTALL_ANNOTATIONS.helmRevision].some(
    (key) => metadata.annotations?.[key],
  );
  return isInstalled && spec.mode !== 'Verify' ? [spec, ...(spec.features ?? [])] : [];
}

/** In one namespace, or else in all. */
export async function listRequests(client: KubeClient, namespace: string | undefined): Promise<RequestList> {
  const read = (): Promise<[PermissionRequest[], PermissionPlan[]]> =>
    Promise.all([listOwn(client, PERMISSION_REQUEST, { namespace }), listOwn(client, PERMISSION_PLAN, { namespace })]);
  const [[requests, plans], installPlans] = await Promise.all([
    onceReported(client, read, ([listed]) => listed),
    gateMessages(client, namespace),
  ]);
  return { requests, plans, installPlans };
}
