import { risksOf } from '../../analysis/risks.js';
import type { PermissionApproval } from '../../api/approval-kinds.js';
import { BUDGETS } from '../../api/limits.js';
import { ANNOTATIONS } from '../../api/names.js';
import { keyOf } from '../../api/objects.js';
import { APPROVAL_POLICY, type ApprovalPolicy } from '../../api/people-kinds.js';
import type { PermissionSet } from '../../api/permission-schema.js';
import type { Informer } from '../../kube/informer.js';
import { expiryOf } from '../../model/approval.js';
import { entriesOf, shownPermissions } from '../../model/entries.js';
import { bearingsOn, violationOf, type Bearing, type PolicyViolation } from '../../model/policy.js';
import type { ScopedGrant } from '../../model/scoped-grant.js';
import { NOBODY_YET } from '../../model/seconding.js';
import { newBudget, StepBudget, unlessTooComplex, withOwnSteps } from '../../rbac/budget.js';
import { rankOf } from '../../rbac/level.js';
import { holdersFor, subjectKey } from '../../rbac/subject.js';
import { stampFields, wasChecked } from '../approvals/stamp-checks.js';
import type { ClusterView } from '../runtime/cluster-view.js';
import type { Context } from '../runtime/context.js';
import { reportInEffect } from '../runtime/in-effect.js';
import { Index, untracked } from '../runtime/tracking.js';

export interface Verdict {
  violation?: PolicyViolation;
  needsSecond?: true;
  countsAs?: string;
}

const subjectsIn = ({ metadata, spec }: PermissionApproval): ReturnType<typeof holdersFor> =>
  entriesOf(spec, metadata.namespace!).map(({ subject }) => subject);

/** Judges each new approval once by the ApprovalPolicies. After that its status decides, so a later policy takes nothing away. */
export class Policies {
  readonly #context: Context;
  readonly #cluster: ClusterView;
  readonly #policies: Informer<ApprovalPolicy>;
  /** By namespace, and by subject. */
  readonly #related: Index<PermissionApproval, PermissionApproval>;
  /** By uid. It bridges the time until the status has the verdict. */
  readonly #verdicts = new Map<string, Verdict>();

  constructor(context: Context, cluster: ClusterView) {
    const { approvals } = context.caches;
    this.#context = context;
    this.#cluster = cluster;
    const policies = (this.#policies = context.informerFor(APPROVAL_POLICY, { optional: true }));
    const keysOf = (approval: PermissionApproval): string[] => [
      ...new Set([approval.metadata.namespace!, ...subjectsIn(approval).map(subjectKey)]),
    ];
    this.#related = new Index(approvals, keysOf, (approval) => approval, { isSame: Object.is });
    approvals.subscribe((before, after) => {
      if (before && (before.metadata.uid !== after?.metadata.uid || wasChecked(after!)))
        this.#verdicts.delete(before.metadata.uid!);
    });
    reportInEffect(context, policies, { name: 'policies', concurrency: 2 });
  }

  /** Whether a verdict may be kept: without the policies or the namespace's labels, it could be wrong. */
  canJudge({ metadata }: PermissionApproval): boolean {
    return this.#policies.cutOffAt === undefined && this.#cluster.namespace(metadata.namespace!) !== undefined;
  }

  bearingOn(set: PermissionSet, home: string): Bearing[] {
    return untracked(() => bearingsOn(set, home, [...this.#policies.values()], this.#cluster));
  }

  /** For an approval whose stamp is valid. `effort` is told the steps that it takes. */
  verdictOn(approval: PermissionApproval, effort = new StepBudget(Infinity)): Verdict {
    const known = this.#knownVerdictOn(approval);
    if (known) return known;
    const steps = new StepBudget(BUDGETS.stepsPerObject);
    const verdict = untracked(() => this.#judge(approval, steps));
    effort.spent += steps.spent;
    if (this.canJudge(approval)) this.#verdicts.set(approval.metadata.uid!, verdict);
    return verdict;
  }

  /** Judging a burst of approvals at once would hold up revocations, so the rest wait until their status is written. */
  verdictWithin(effort: StepBudget, approval: PermissionApproval): Verdict | undefined {
    if (!effort.isExhausted) return this.verdictOn(approval, effort);
    const known = this.#knownVerdictOn(approval);
    // This read is tracked, so the status wakes whoever asked.
    if (!known) this.#context.caches.approvals.get(keyOf(approval.metadata));
    return known;
  }

  #knownVerdictOn(approval: PermissionApproval): Verdict | undefined {
    const { uid } = approval.metadata;
    // An index keeps the copy from before the status, if that changed nothing.
    const latest = untracked(() => this.#context.caches.approvals.get(keyOf(approval.metadata)));
    const status = [approval, latest].find((each) => each && each.metadata.uid === uid && wasChecked(each))?.status;
    return status
      ? { needsSecond: status.needsSecond || undefined, countsAs: status.countsAs }
      : this.#verdicts.get(uid!);
  }

  #judge(approval: PermissionApproval, steps: StepBudget): Verdict {
    const { metadata, spec } = approval;
    const { approvedBy = '', approvedAt = '' } = stampFields(approval);
    const bearings = this.bearingOn(spec, metadata.namespace!).filter(
      ({ policy }) => policy.metadata.creationTimestamp! <= metadata.creationTimestamp!,
    );
    const violation = violationOf(bearings, approvedBy, expiryOf(spec) - Date.parse(approvedAt));
    if (violation) return { violation };
    if (metadata.annotations?.[ANNOTATIONS.needsSecond]) return { needsSecond: true, countsAs: NOBODY_YET };
    // What is too tangled to rank may hold anything.
    const needsSecond = withOwnSteps(
      steps,
      () => unlessTooComplex(() => bearings.some((bearing) => this.#isRisky(approval, bearing))) ?? true,
    );
    return needsSecond ? { needsSecond } : {};
  }

  /** Other approvals count as context, or a risk of two parts could be approved alone in halves. */
  #isRisky(approval: PermissionApproval, { policy, set }: Bearing): boolean {
    const level = policy.spec.twoApproversFrom;
    if (level === undefined || level === 'low') return level === 'low';
    const home = approval.metadata.namespace!;
    const isUnknown = (name: string | undefined): boolean =>
      name !== undefined && !this.#cluster.clusterRoleRules(name);
    if (entriesOf(set, home).some(({ entry }) => isUnknown(entry.clusterRole))) return true;
    const grants = this.#grantsOf(set, home);
    const reaches = (context: ScopedGrant[]): boolean =>
      risksOf(grants, [...grants, ...context]).some((finding) => rankOf(finding.level) <= rankOf(level));
    return reaches([]) || reaches(this.#othersBeside(approval));
  }

  #othersBeside(approval: PermissionApproval): ScopedGrant[] {
    const spend = newBudget();
    const now = this.#context.client.serverTime();
    const keys = new Set([approval.metadata.namespace!, ...subjectsIn(approval).flatMap(holdersFor).map(subjectKey)]);
    const others = new Set([...keys].flatMap((key) => this.#related.all(key)));
    return [...others].flatMap(({ metadata, spec }) => {
      spend(100);
      const counts = metadata.uid !== approval.metadata.uid && expiryOf(spec) > now;
      return counts ? this.#grantsOf(spec, metadata.namespace!) : [];
    });
  }

  #grantsOf(set: PermissionSet, home: string): ScopedGrant[] {
    return shownPermissions(set, home, (name) => this.#cluster.clusterRoleRules(name)).grants;
  }
}
