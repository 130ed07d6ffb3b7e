// A person's request for timed access: it runs from its approval, and it is granted only once.
import type { PermissionRequest } from '../api/approval-kinds.js';
import { parseDuration } from '../api/duration.js';
import { existedAt, expiryOf, type Approval } from './approval.js';
import type { Evaluation, PartResult } from './evaluation.js';
import { approverOf } from './seconding.js';

export type Access = NonNullable<PermissionRequest['spec']['access']>;

/** An approver's clock and the webhook's both only estimate the API server's. */
export const SPAN_SLACK_MS = 5000;

/** Whether an approval that was given then ends within `span`. */
export const endsWithin = (span: string, approval: Pick<Approval, 'approvedAt' | 'expiresAt'>): boolean =>
  expiryOf(approval) <= Date.parse(approval.approvedAt!) + parseDuration(span) + SPAN_SLACK_MS;

export interface Asking {
  uid?: string;
  createdAt?: string;
  access?: Access;
  /** Its plan has fixed when the access ends. */
  wasGranted: boolean;
}

/** An earlier release tied no approval to its request. Such a one can keep access going, but never start it. */
const wasGivenFor = ({ uid, createdAt, wasGranted }: Asking, { requestUID, approvedAt }: Approval): boolean =>
  requestUID === undefined ? wasGranted && existedAt(approvedAt!, createdAt!) : requestUID === uid;

/** Timed access takes an approval that was given for that very request, and no other request can use it. */
export function countsFor(asking: Asking, approval: Approval): boolean {
  const { access } = asking;
  if (!access) return approval.requestUID === undefined;
  return wasGivenFor(asking, approval) && approverOf(approval) !== access.requester && endsWithin(access.for, approval);
}

export interface AccessClock {
  /** As the plan has it, once the access was granted. */
  endsAt?: string;
  now: number;
  /** Only access that lasts beyond this is wanted. */
  horizon: number;
}

const ended = (endsAt: number): PartResult => ({
  phase: 'Ended',
  outcomes: [],
  unresolved: [],
  granting: [],
  history: { endsAt: new Date(endsAt).toISOString() },
});

/** Fixes the end when the access is first granted. No later approval moves it, and a revocation brings it forward. */
export function grantedOnce(evaluation: Evaluation, approvals: readonly Approval[], clock: AccessClock): Evaluation {
  const { now, horizon } = clock;
  const part = evaluation.parts[0]!;
  if (clock.endsAt === undefined && (part.phase !== 'Approved' || approvals.length === 0)) return evaluation;
  const endsAt = clock.endsAt ? Date.parse(clock.endsAt) : Math.min(...approvals.map(expiryOf));
  if (endsAt <= Math.max(now, horizon) || part.phase === 'Pending')
    return { ...evaluation, parts: [ended(Math.min(endsAt, now))], changesAt: undefined };
  const history = { ...part.history, endsAt: new Date(endsAt).toISOString() };
  return {
    ...evaluation,
    parts: [{ ...part, history }],
    changesAt: Math.min(endsAt, evaluation.changesAt ?? Infinity),
  };
}
