// What an application holds, what it asks for besides, and what it holds without approval. No two of these are the same thing.
import { isInGrantMode, type PermissionApproval, type PermissionPlan } from '../api/approval-kinds.js';
import type { PermissionSet } from '../api/permission-schema.js';
import { sortedUnique } from '../rbac/rule.js';
import type { Subject } from '../rbac/subject.js';
import { sameJson } from '../util/collections.js';
import { planFor, roleLookup, type Application } from './application.js';
import { entriesOf, isEmptySet, joinSets } from './entries.js';
import { grantedBy } from './granted.js';
import { scopeAt } from './scope.js';
import type { ScopedGrant } from './scoped-grant.js';

/** In every other mode someone else writes the RBAC, and only that RBAC says what is held. */
export const isGrantedByRemit = ({ request }: Application): boolean => isInGrantMode(request.spec);

export const grantedNow = (application: Application): PermissionSet =>
  joinSets(application.plans.map((plan) => grantedBy(application, plan)));

/** Whether a feature gives access at this moment, by its current revision or an earlier one. */
export const isOn = (application: Application, plan: PermissionPlan | undefined): boolean =>
  plan !== undefined && (plan.status?.phase === 'Approved' || !isEmptySet(grantedBy(application, plan)));

/** A sample of what is held without approval. */
export const unapprovedGrants = ({ request }: Application): ScopedGrant[] =>
  (request.status?.unapproved?.sample ?? []).map(({ subject, binding, rules }) => ({
    subject: subject as Subject,
    scope: scopeAt(binding.namespace ?? null),
    rules,
  }));

export interface Withheld {
  why: 'pending' | 'rejected' | 'blocked' | 'cut' | 'declined' | 'not-held';
  plan: PermissionPlan;
  set: PermissionSet;
}

/** What is asked for and not given, by part and by cause. */
export function withheldFrom({ request, plans }: Application): Withheld[] {
  return plans.flatMap((plan) => {
    const { feature, missing, removed } = plan.spec;
    const phase = plan.status?.phase;
    const whole = request.spec.features?.find(({ name }) => name === feature);
    const causes: [Withheld['why'], PermissionSet | undefined | false][] = [
      ['pending', phase === 'Pending' && missing],
      ['rejected', phase === 'Rejected' && missing],
      ['blocked', phase === 'Blocked' && (whole ?? missing ?? request.spec)],
      ['not-held', phase === 'NotHeld' && missing],
      ['declined', phase === 'Declined' && whole],
      ['cut', removed],
    ];
    return causes.flatMap(([why, set]) => (set && !isEmptySet(set) ? [{ why, plan, set }] : []));
  });
}

/** The approvals in force that were given for one part. */
export const approvalsFor = ({ approvals }: Application, feature?: string): PermissionApproval[] =>
  approvals.filter(({ spec, status }) => status?.phase === 'InForce' && spec.feature === feature);

/** A rejected plan can still be approved. */
export function pendingIn(application: Application, feature?: string): PermissionSet | undefined {
  const plan = planFor(application, feature);
  return plan?.status?.phase === 'Pending' || plan?.status?.phase === 'Rejected' ? plan.spec.missing : undefined;
}

export const approvalUids = ({ approvals }: Application): string[] => approvals.map(({ metadata }) => metadata.uid!);

/** The approvals that count for a part and are not among `known`, by UID. One that is not checked yet soon will be. */
export function approvalsBeyond(
  application: Application,
  known: readonly string[],
  feature?: string,
): PermissionApproval[] {
  // The first of two approvals overtakes nobody: it waits for this very one.
  const awaitsSecond = planFor(application, feature)?.status?.firstApprovers !== undefined;
  return application.approvals.filter(
    ({ metadata, spec, status }) =>
      spec.feature === feature &&
      (status?.phase ?? 'InForce') === 'InForce' &&
      !known.includes(metadata.uid!) &&
      !(awaitsSecond && status?.needsSecond),
  );
}

export type Change =
  | { type: 'approved'; approvals: PermissionApproval[] }
  | { type: 'settled' }
  | { type: 'terms' }
  | { type: 'followed'; roles: string[] }
  | { type: 'rules' };

/** What has become of a pending plan since someone began to read it. */
export function changeSince(shown: Application, latest: Application, feature?: string): Change | undefined {
  const approvals = approvalsBeyond(latest, approvalUids(shown), feature);
  if (approvals.length > 0) return { type: 'approved', approvals };
  const [before, after] = [pendingIn(shown, feature), pendingIn(latest, feature)];
  const [was, is] = [planFor(shown, feature)?.status, planFor(latest, feature)?.status];
  if (!after || (is?.phase === 'Rejected' && was?.phase !== 'Rejected')) return { type: 'settled' };
  // For how long, and for whom, is part of what a person asks.
  if (shown.request.metadata.uid !== latest.request.metadata.uid) return { type: 'terms' };
  const isSameSet = sameJson(before, after);
  // Of a role that the reader may not read, only the controller's summary shows a change.
  const isRatedAnew = isSameSet && (was?.risk !== is?.risk || was?.summary !== is?.summary);
  const roles = sortedUnique(entriesOf(before ?? {}, '').flatMap(({ entry }) => entry.clusterRole ?? [])).filter(
    (name) => {
      const rules = roleLookup(shown.roles)(name);
      return rules ? !sameJson(rules, roleLookup(latest.roles)(name)) : isRatedAnew;
    },
  );
  if (roles.length > 0) return { type: 'followed', roles };
  return isSameSet ? undefined : { type: 'rules' };
}
