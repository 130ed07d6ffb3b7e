// What deserves a record, read from the state of objects. Whatever replica looks, and whenever, finds the same facts.
import type { PermissionApproval, PermissionPlan, PermissionRequest } from '../../api/approval-kinds.js';
import { hashOf, planName } from '../../api/names.js';
import { keyOf, type KubeObject } from '../../api/objects.js';
import type { RecordAction } from '../../api/people-kinds.js';
import type { SubjectRef } from '../../api/permission-schema.js';
import { declineOf, rejectionOf } from '../../model/answers.js';
import type { RecordSpec } from '../../model/history.js';
import { revisionOf } from '../../model/revisions.js';
import { describeAccess } from '../../report/guard-report.js';
import { stampFields, wasChecked } from '../approvals/stamp-checks.js';
import { stampProblem } from '../approvals/stamp.js';
import type { Caches } from '../runtime/caches.js';
import { isOverBudget } from '../runtime/storage-budgets.js';

export interface Surroundings {
  caches: Caches;
  stampKey: () => string | undefined;
  /** The object is gone, so no more will be learnt of it. */
  isFinal: boolean;
}

/** Without a time, the record says when the fact was first seen. */
export type Draft = Omit<RecordSpec, 'action' | 'namespace' | 'time'> & { time?: string };

export interface Fact {
  /** The same for as long as the fact lasts. */
  key: string;
  /** With the time and the action, it names the record. By default, the key. */
  identity?: string;
  action: RecordAction;
  source: KubeObject;
  /** The feature that is declined. */
  feature?: string;
  /** Only the webhook can tell who did it and when. What the object says of that may be old, or someone else's. */
  needsWitness?: boolean;
  /** How long the rest of what the record says may take to arrive. */
  settlesMs?: number;
  /** Undefined while there is nothing to record. */
  draft(surroundings: Surroundings): Draft | undefined;
}

const PLAN_SETTLES_MS = 1000;
/** Access is unapproved for a moment whenever `remit revoke` goes on to cut it. */
const UNAPPROVED_SETTLES_MS = 3000;

export const approvedKey = ({ metadata }: KubeObject): string => hashOf(['Approved', metadata.uid]);

/** A stated time, unless it lies before its object was there. */
const stated = (time: string, { metadata }: KubeObject): string =>
  new Date(Math.max(Date.parse(time) || 0, Date.parse(metadata.creationTimestamp ?? '') || 0)).toISOString();

function isGenuine(approval: PermissionApproval, { stampKey, isFinal }: Surroundings): boolean {
  if (isOverBudget(approval)) return false;
  if (wasChecked(approval)) return approval.status!.phase !== 'Invalid';
  // One that was deleted before it got its status may have granted for a moment.
  const key = stampKey();
  return isFinal && key !== undefined && !stampProblem(key, approval);
}

export function factsOfApproval(approval: PermissionApproval): Fact[] {
  const { metadata, spec, status } = approval;
  const { request, feature, expiresAt, reason } = spec;
  const about = { request, feature, approval: metadata.name, expiresAt, ...revisionOf(spec) };
  const key = approvedKey(approval);
  const given: Fact = {
    key,
    action: 'Approved',
    source: approval,
    draft(surroundings) {
      const { approvedBy: actor, approvedAt: time } = stampFields(approval);
      const details = { actor, time, reason, needsSecond: status?.needsSecond };
      return isGenuine(approval, surroundings) ? { ...about, ...details } : undefined;
    },
  };
  if (status?.phase !== 'Expired') return [given];
  const expired: Fact = {
    key: hashOf(['Expired', metadata.uid]),
    identity: key,
    action: 'Expired',
    source: approval,
    draft: (surroundings) =>
      isGenuine(approval, surroundings) ? { ...about, time: expiryTime(expiresAt!, status.approvedAt!) } : undefined,
  };
  return [given, expired];
}

/** One that was given too late expired when it was given. */
export const expiryTime = (expiresAt: string, approvedAt: string): string =>
  new Date(Math.max(Date.parse(expiresAt) || 0, Date.parse(approvedAt))).toISOString();

export function declinesOf(request: PermissionRequest): Fact[] {
  const { metadata, spec } = request;
  const declined = (spec.features ?? []).filter(({ name }) => spec.declinedFeatures?.includes(name));
  return declined.map((part): Fact => {
    const answer = declineOf(spec, part.name);
    const details = answer && { actor: answer.by, reason: answer.reason };
    return {
      key: hashOf(['Declined', metadata.uid, part.name, answer?.at]),
      action: 'Declined',
      source: request,
      feature: part.name,
      needsWitness: true,
      draft: () => ({
        request: metadata.name,
        feature: part.name,
        version: spec.version,
        ...details,
        ...revisionOf(part),
      }),
    };
  });
}

function askedAccess(request: PermissionRequest): Fact[] {
  const { metadata, spec } = request;
  if (!spec.access) return [];
  const { requester: actor, reason, for: duration } = spec.access;
  const draft = {
    request: metadata.name,
    actor,
    reason,
    duration,
    time: metadata.creationTimestamp,
    ...revisionOf(spec),
  };
  return [{ key: hashOf(['Requested', metadata.uid]), action: 'Requested', source: request, draft: () => draft }];
}

/** An installer that tries the same again changes only the attempt, and so leaves no further record. */
function heldGain(request: PermissionRequest): Fact[] {
  const { metadata, spec } = request;
  const { attempt, version } = spec;
  if (!attempt || (spec.mode !== 'Guard' && spec.mode !== 'OLM')) return [];
  const draft = ({ caches }: Surroundings): Draft => {
    const plan = caches.plans.get(`${metadata.namespace}/${planName(metadata.name)}`)?.spec;
    const gain = plan && plan.requestGeneration === metadata.generation ? (plan.missing ?? plan.removed) : undefined;
    const details = { actor: attempt.by, time: stated(attempt.at, request), admitted: attempt.admitted };
    return { request: metadata.name, version, ...details, ...revisionOf(gain ?? spec) };
  };
  const key = hashOf(['Held', metadata.uid, spec.permissions, spec.clusterPermissions]);
  // What one InstallPlan gains can change while it waits, and its time stays the same.
  const identity = spec.mode === 'OLM' ? key : metadata.uid;
  return [{ key, identity, action: 'Held', source: request, settlesMs: PLAN_SETTLES_MS, draft }];
}

/** One for each binding of the sample, so that one which goes does not make news of the others. */
function unapprovedAccess(request: PermissionRequest): Fact[] {
  const { metadata, status } = request;
  return (status?.unapproved?.sample ?? []).map((found): Fact => {
    const { subject, binding, risk, rules } = found;
    const entry = { subject: subject as SubjectRef, rules };
    const set = binding.namespace
      ? { permissions: [{ ...entry, namespaces: [binding.namespace] }] }
      : { clusterPermissions: [entry] };
    const draft = { request: metadata.name, risk, summary: describeAccess(found), ...set };
    const key = hashOf(['Unapproved', metadata.uid, subject.name, keyOf(binding), found.summary]);
    return {
      key,
      action: 'Unapproved',
      source: request,
      settlesMs: UNAPPROVED_SETTLES_MS,
      draft: ({ isFinal }) => (isFinal ? undefined : draft),
    };
  });
}

export const factsOfRequest = (request: PermissionRequest): Fact[] =>
  [askedAccess, declinesOf, heldGain, unapprovedAccess].flatMap((factsOf) => factsOf(request));

export function factsOfPlan(plan: PermissionPlan): Fact[] {
  const rejection = rejectionOf(plan);
  if (!rejection) return [];
  const { request, feature, version, missing = {} } = plan.spec;
  const { by: actor, at, reason } = rejection;
  const draft = { request, feature, version, actor, reason, ...revisionOf(missing) };
  const key = hashOf(['Rejected', plan.metadata.namespace, plan.metadata.name, actor, at]);
  return [{ key, action: 'Rejected', source: plan, draft: () => draft }];
}
