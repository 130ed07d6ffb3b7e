import { isInGrantMode } from '../../api/approval-kinds.js';
import { BUDGETS } from '../../api/limits.js';
import { featuresConfigMap, LABELS } from '../../api/names.js';
import { keyOf } from '../../api/objects.js';
import { REQUEST_OWNER, requestKeyOf, requestOwner } from '../../api/owners.js';
import type { Urgency } from '../../kube/work-queue.js';
import { expiryOf } from '../../model/approval.js';
import { conditionOf } from '../../model/conditions.js';
import type { Evaluation } from '../../model/evaluation.js';
import { withOwnSteps } from '../../rbac/budget.js';
import { overBudget } from '../../report/controller-messages.js';
import { sameJson } from '../../util/collections.js';
import type { OlmStatus } from '../olm/start.js';
import { accountOfKey } from '../runtime/accounts.js';
import { ClusterView } from '../runtime/cluster-view.js';
import type { Context } from '../runtime/context.js';
import { reportInEffect } from '../runtime/in-effect.js';
import { ignoringGoneNamespace } from '../runtime/objects.js';
import { GONE, Reconciler, together, type Action } from '../runtime/reconciler.js';
import { isOverBudget } from '../runtime/storage-budgets.js';
import { tally } from '../runtime/tracking.js';
import { RbacWriter } from '../writer/writer.js';
import { reportApprovals } from './approval-status.js';
import { desiredRbac } from './desired.js';
import { ApprovalModel } from './model.js';
import { RequestReporter } from './request-status.js';
import { keepStandIns } from './stand-ins.js';
import { UnapprovedAccess } from './unapproved.js';
import { verifyRequests } from './verify/start.js';

export function startApprovals(
  context: Context,
  writer: RbacWriter,
  model: ApprovalModel,
  cluster: ClusterView,
  olm: OlmStatus,
): void {
  const { caches } = context;
  const access = new UnapprovedAccess(context, model);
  const reporter = new RequestReporter(context, cluster, access);
  keepStandIns(context, access);
  grantRequests(context, writer, model);
  reportRequests(context, { writer, model, cluster, reporter, olm });
  verifyRequests(context, cluster, model, reporter);
  reportApprovals(context, model);
  reportInEffect(context, context.caches.ceilings, { name: 'ceilings', concurrency: 4 });
  context.metrics.gauge(
    'remit_pending_plans',
    'Plans that await an approver.',
    tally(caches.plans, ({ status }) => status?.phase === 'Pending'),
  );
  context.metrics.gauge(
    'remit_unapproved_requests',
    'Requests whose accounts hold, or may hold, access that nobody approved.',
    tally(caches.requests, (request) => conditionOf(request, 'Unapproved')?.status === 'True'),
  );
}

function wakeWhenDue(
  { client }: Context,
  reconciler: Reconciler,
  key: string,
  { changesAt }: Evaluation,
  urgency: Urgency,
): void {
  if (changesAt !== undefined) reconciler.queue.addAfter(key, changesAt - client.serverTime() + 1, urgency);
}

function grantRequests(context: Context, writer: RbacWriter, model: ApprovalModel): void {
  writer.register(REQUEST_OWNER, {
    accountOf: accountOfKey,
    plan(key) {
      const request = model.request(key);
      if (!request) return undefined;
      const [home, name] = key.split('/') as [string, string];
      if (!isInGrantMode(request.spec)) return { roles: [], bindings: [] };
      const evaluation = model.evaluate(home, name, request);
      wakeWhenDue(context, writer.reconciler, requestOwner(key), evaluation, 'withdrawal');
      const granting = evaluation.parts.flatMap((part) => part.granting);
      return withOwnSteps(BUDGETS.stepsForTidying, () => desiredRbac(home, name, granting));
    },
  });
  const withdraw = (key: string): void => writer.reconciler.wake(requestOwner(key), 'withdrawal');
  // This only starts the tracking; from then on the owner is woken by what it has read.
  context.caches.requests.subscribe((before, after) => {
    const isNew = after && (before?.metadata.uid !== after.metadata.uid || isOverBudget(before!));
    if (isNew) writer.reconciler.wake(requestOwner(keyOf(after.metadata)));
    else if (!sameJson(before?.spec.declinedFeatures, after?.spec.declinedFeatures)) withdraw(keyOf(before!.metadata));
  });
  // After a start an owner may not have read anything yet, and its withdrawal must not wait until it has.
  context.caches.approvals.subscribe((before, after) => {
    const { metadata, spec } = (after ?? before)!;
    const key = `${metadata.namespace}/${spec.request}`;
    const left = expiryOf(spec) - context.client.serverTime();
    if (!after || metadata.deletionTimestamp) withdraw(key);
    else if (!before && left < Infinity) writer.reconciler.queue.addAfter(requestOwner(key), left + 1, 'withdrawal');
  });
}

interface Reporting {
  writer: RbacWriter;
  model: ApprovalModel;
  cluster: ClusterView;
  reporter: RequestReporter;
  olm: OlmStatus;
}

function reportRequests(context: Context, { writer, model, cluster, reporter, olm }: Reporting): void {
  const { caches } = context;
  const plan = (key: string): Action | typeof GONE | undefined => {
    const [home, name] = key.split('/') as [string, string];
    const request = caches.requests.get(key);
    if (!request || request.metadata.deletionTimestamp) return reporter.sweep(home, name) ?? GONE;
    if (cluster.namespace(home)?.terminating !== false) return undefined;
    const view = model.request(key);
    if (!view) return together([reporter.sweep(home, name), reporter.writeStatus(request, [overBudget()], {})]);
    // The writer wakes this again when it is done.
    if (view.spec.mode === 'Verify' || writer.isPending(requestOwner(key))) return undefined;

    const isOlm = view.spec.mode === 'OLM';
    const evaluation = model.evaluate(home, name, isOlm || view.spec.mode === 'Guard' ? { spec: view.spec } : view);
    wakeWhenDue(context, reports, key, evaluation, 'edit');
    const problem = isOlm ? olm.notInstalled(home, name, view.spec) : writer.failureOf(requestOwner(key));
    const report = withOwnSteps(BUDGETS.stepsForTidying, () => reporter.report(request, evaluation, problem));
    return report && (() => report().catch(ignoringGoneNamespace));
  };
  // Adopting makes requests by the hundred. Their approvals go first, since the guard needs only those.
  const isNewlyAdopted = (key: string): boolean => {
    const request = caches.requests.get(key);
    return request?.spec.mode === 'Guard' && !request.spec.attempt && !conditionOf(request);
  };
  const firstReports = new Reconciler(context, {
    name: 'adopted-requests',
    concurrency: 8,
    concurrencyPerAccount: 1,
    background: true,
    plan: (key) => (isNewlyAdopted(key) ? plan(key) : GONE),
  });
  const reports: Reconciler = new Reconciler(context, {
    name: 'requests',
    concurrency: 8,
    // Large plans and statuses keep the API server busy, and hold up the watch on which declines arrive.
    concurrencyPerAccount: 1,
    reportsOnly: true,
    plan: (key) => (isNewlyAdopted(key) ? void firstReports.wake(key) : plan(key)),
  })
    .follow(caches.requests)
    .follow(caches.plans, ({ metadata, spec }) => `${metadata.namespace}/${spec.request}`)
    .follow(caches.featureMaps, ({ metadata: { name, namespace, labels } }) => {
      const request = labels![LABELS.request]!;
      return name === featuresConfigMap(request) ? `${namespace}/${request}` : undefined;
    });
  writer.onSettled((owner) => {
    const key = requestKeyOf(owner);
    if (key) reports.wake(key);
  });
}
