// What each part of a request is due now. Pure, and total: whatever cannot be worked out grants nothing.
import { isInGrantMode, type PermissionRequest, type PlanPhase } from '../api/approval-kinds.js';
import type { History } from './revisions.js';
import { parseDuration } from '../api/duration.js';
import { API_LIMITS, BUDGETS } from '../api/limits.js';
import type { PermissionSet } from '../api/permission-schema.js';
import { StepBudget, withOwnSteps } from '../rbac/budget.js';
import { groupBy } from '../util/collections.js';
import { RemitError } from '../util/errors.js';
import { heapBytes } from '../util/size.js';
import type { Approval } from './approval.js';
import { isBindable, ruleCount } from './entries.js';
import { approvedBy, judge, TooLarge, type Approved, type Judgement, type Outcome, type World } from './formula.js';
import { keptRevisions, nextHistory, revisionOf, withoutDeclined } from './revisions.js';

/** Why a revision cannot be granted, whatever is approved. */
export type GrantFailure =
  { kind: 'too-many-rules' | 'too-complex' | 'too-large' } | { kind: 'invalid-account'; name: string };

interface RevisionResult extends Judgement {
  phase: PlanPhase;
  failure?: GrantFailure;
  /** What holds now. */
  granting: Outcome[];
}

/** Its `granting` comes from every revision that still counts, and the rest from the current one. */
export interface PartResult extends RevisionResult {
  feature?: string;
  description?: string;
  /** To be kept in the part's plan. */
  history: History;
}

export interface Evaluation {
  /** The required part comes first. */
  parts: PartResult[];
  /** When a previous revision next loses its access. */
  changesAt?: number;
  /** The steps that the dearer of the current and the kept revisions took. */
  steps: number;
  /** Who has approved a pending part, if only a second approver is lacking. It is worked out when asked for. */
  firstApproversOf?: (feature: string | undefined) => string[] | undefined;
}

export interface Circumstances {
  home: string;
  histories: readonly History[];
  approvals: readonly Approval[];
  world: World;
  now: number;
  /** The steps for the current revision. Kept ones have as many again, so that a tangled upgrade costs old pods nothing. */
  allowance?: number;
}

type Spec = PermissionRequest['spec'];
type Part = PermissionSet & { name?: string; description?: string };

const DEFAULT_KEEP = '10m';

const nothing = (phase: PlanPhase, failure?: GrantFailure): RevisionResult => ({
  phase,
  failure,
  outcomes: [],
  unresolved: [],
  granting: [],
});

export function evaluate(spec: Spec, circumstances: Circumstances): Evaluation {
  const { home, histories, world, now, allowance = BUDGETS.stepsPerObject } = circumstances;
  const { features = [], declinedFeatures = [] } = spec;
  const isDeclined = (name: string | undefined): boolean => name !== undefined && declinedFeatures.includes(name);
  const declined = features.filter(({ name }) => isDeclined(name));
  const clock = { now, keepMs: parseDuration(spec.keepPreviousFor ?? DEFAULT_KEEP) };
  const [currentSteps, keptSteps] = [new StepBudget(allowance), new StepBudget(allowance)];
  const judgeRevision = revisionJudge(circumstances, isInGrantMode(spec));

  const tooMany = ruleCount([spec, ...features]) > API_LIMITS.rules;
  const offered: Part[] = [spec, ...features.filter(({ name }) => !isDeclined(name))];
  const results = new Map(
    smallestFirst(offered).map((part) => [
      part.name,
      tooMany
        ? nothing('Blocked', { kind: 'too-many-rules' })
        : withOwnSteps(currentSteps, () => judgeRevision(part.name, 'current', () => part)),
    ]),
  );
  const upgradeWaits = results.get(undefined)!.phase !== 'Approved';

  const resultOf = (feature: string | undefined): PartResult => {
    const asked: Part | undefined = feature ? features.find(({ name }) => name === feature) : spec;
    const about = { feature, description: asked?.description };
    if (isDeclined(feature)) return { ...about, ...nothing('Declined'), history: { feature } };
    const result = results.get(feature) ?? nothing('Retiring');
    const stored = histories.find((history) => history.feature === feature) ?? { feature };
    const current = asked && revisionOf(asked);
    // A feature's new revision waits for the required part's, since the old pods are still the ones that run.
    const takesOver = asked ? result.phase === 'Approved' && (!upgradeWaits || !stored.lastApproved) : !upgradeWaits;
    const history = nextHistory(stored, current, takesOver, clock);
    const older = withOwnSteps(keptSteps, () =>
      keptRevisions(history, current).flatMap(
        (revision, age) =>
          judgeRevision(feature, `kept${age}`, () => withoutDeclined(revision, declined, home, world)).granting,
      ),
    );
    return { ...about, ...result, granting: [...result.granting, ...older], history };
  };

  const isAsked = new Set(features.map(({ name }) => name));
  const dropped = histories.flatMap(({ feature }) => (feature && !isAsked.has(feature) ? [feature] : []));
  const parts = [
    ...[undefined, ...isAsked].map(resultOf),
    ...dropped.map(resultOf).filter(({ history }) => history.lastApproved ?? history.previous),
  ];
  const ends = parts.flatMap(({ history }) => history.previous ?? []).map(({ until }) => Date.parse(until));
  return {
    parts,
    changesAt: ends.length > 0 ? Math.min(...ends) : undefined,
    steps: Math.max(currentSteps.spent, keptSteps.spent),
  };
}

/** So that one tangled part does not use up the steps before the plain ones have had their few. */
function smallestFirst(parts: readonly Part[]): readonly Part[] {
  if (parts.length === 1) return parts;
  const sizes = new Map(parts.map((part) => [part, heapBytes(revisionOf(part))]));
  return parts.toSorted((a, b) => sizes.get(a)! - sizes.get(b)!);
}

/** Judges one revision of a part by the approvals that count for it. It never throws for what a user stored. */
function revisionJudge(
  { home, approvals, world }: Circumstances,
  grants: boolean,
): (feature: string | undefined, label: string, revision: () => PermissionSet) => RevisionResult {
  const byFeature = groupBy(approvals, ({ feature }) => feature);
  const general = approvedBy(byFeature.get(undefined) ?? [], home, world);
  const approvedFor = (feature: string | undefined): Approved =>
    feature && byFeature.has(feature)
      ? approvedBy(
          approvals.filter((approval) => (approval.feature ?? feature) === feature),
          home,
          world,
        )
      : general;
  return (feature, label, revision) => {
    try {
      const judgement = judge(revision(), `${feature ?? ''}/${label}`, approvedFor(feature), home, world, grants);
      const invalid = judgement.outcomes.find(({ subject }) => !isBindable(subject))?.subject;
      const failure = invalid && ({ kind: 'invalid-account', name: invalid.name } as const);
      const phase = failure ? 'Blocked' : phaseOf(judgement, feature !== undefined);
      return { ...judgement, phase, failure, granting: feature && phase !== 'Approved' ? [] : judgement.outcomes };
    } catch (error) {
      if (!(error instanceof RemitError)) throw error;
      return nothing('Blocked', { kind: error instanceof TooLarge ? 'too-large' : 'too-complex' });
    }
  };
}

/** A feature or a hook is granted whole or not at all; the required part as far as it can be. */
function phaseOf({ outcomes, unresolved }: Judgement, isFeature: boolean): PlanPhase {
  const isCut = outcomes.some(({ removed, entry }) => removed.length > 0 && (isFeature || entry.hook));
  if (unresolved.length > 0 || isCut) return 'Blocked';
  return outcomes.some((outcome) => outcome.missing.length > 0) ? 'Pending' : 'Approved';
}
