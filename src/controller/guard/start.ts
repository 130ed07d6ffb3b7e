import { GUARD_TIMEOUT_SECONDS, GUARD_WEBHOOKS } from '../../deploy/guard-webhooks.js';
import { ApiError, type KubeClient } from '../../kube/client.js';
import { describeUnchecked, TOO_BUSY } from '../../report/guard-refusals.js';
import { RemitError } from '../../util/errors.js';
import type { AdmissionRequest, Decision } from '../admission/decision.js';
import type { Registration } from '../admission/registration.js';
import type { ApprovalModel } from '../approvals/model.js';
import type { Context } from '../runtime/context.js';
import { objection, type Guard, type Knock } from './door.js';
import { GuardedNamespaces } from './guarded.js';
import { HeldRequests } from './held-requests.js';
import { admitImage } from './images.js';
import { Journal } from './journal.js';
import { Judge } from './judge.js';
import { admitRbac } from './rbac-door.js';
import { trimReconcile } from './reconcile-door.js';
import { registerGuard } from './registration.js';
import { admitRelease } from './release-door.js';
import { approvalsByRelease } from './self-approval.js';
import { admitHelmsPolicy } from './unrecorded.js';

/** It throws when Remit is as good as down, so that the webhook's failure policy decides. */
export type GuardHandler = (webhook: string, request: AdmissionRequest, signal: AbortSignal) => Promise<Decision>;

const DOORS = {
  rbac: admitRbac,
  release: admitRelease,
  image: admitImage,
  reconcile: trimReconcile,
  policy: admitHelmsPolicy,
};

/** A webhook that fails open must answer in time, or a write could get past by being slow to judge. */
const DEADLINE_MS = (GUARD_TIMEOUT_SECONDS - 2) * 1000;

const aborted = (signal: AbortSignal): Promise<never> =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason as Error), { once: true }));

/** `client` writes whether or not this replica leads, since every replica decides. */
export function startGuard(
  context: Context,
  client: KubeClient,
  model: ApprovalModel,
  registration: Registration,
): GuardHandler {
  const guarded = new GuardedNamespaces(context);
  const judge = new Judge(context, model, guarded, new Journal(client, context.caches, context.namespace));
  const requests = new HeldRequests(context, client, model, judge);
  const guard: Guard = {
    context,
    model,
    guarded,
    judge,
    requests,
    releasedApprovals: approvalsByRelease(context.caches),
  };
  registerGuard(context, registration, guarded);
  context.metrics.gauge(
    'remit_guarded_namespaces',
    'Namespaces in which the guard enforces or warns.',
    () => guarded.count,
  );

  return async (webhook, { object, oldObject, userInfo, options, dryRun = false }, abandoned) => {
    const { door, namespaces } = GUARD_WEBHOOKS.find(({ name }) => name === webhook)!;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), DEADLINE_MS);
    abandoned.addEventListener('abort', () => deadline.abort(), { once: true });
    const { signal } = deadline;
    const isInEnforced = namespaces === 'enforced';
    const knock: Knock = {
      object,
      old: oldObject ?? undefined,
      user: userInfo.username!,
      fieldManager: options?.fieldManager,
      dryRun,
      isInEnforced,
      stake: {},
      signal,
    };
    try {
      return await Promise.race([DOORS[door](guard, knock as never), aborted(signal)]);
    } catch (error) {
      if (error instanceof ApiError || (signal.aborted && context.cutOffAt() !== undefined)) throw error;
      if (!(error instanceof RemitError) && !signal.aborted)
        context.log.error({ kind: object.kind, error: (error as Error).stack }, 'webhook failed');
      const cause = error instanceof RemitError ? error.message : signal.aborted ? TOO_BUSY : undefined;
      return objection(knock.stake.mode, knock, describeUnchecked(door === 'release' ? door : object.kind, cause));
    } finally {
      clearTimeout(timer);
    }
  };
}
