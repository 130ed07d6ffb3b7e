// What the guard's webhooks share: their input, and how a ruling becomes an answer.
import type { Attempt } from '../../api/attempt.js';
import type { GuardMode } from '../../api/names.js';
import type { KubeObject } from '../../api/objects.js';
import type { HeldRequest } from '../../model/held-gain.js';
import { requestNameOf, type Origin } from '../../model/origin.js';
import { describeHold, OVERLAPS, type HoldEffect } from '../../report/guard-refusals.js';
import { groupBy } from '../../util/collections.js';
import { allow, deny, warn, type Decision } from '../admission/decision.js';
import type { ApprovalModel } from '../approvals/model.js';
import type { Context } from '../runtime/context.js';
import { MOST_READS } from './freshness.js';
import type { GuardedNamespaces } from './guarded.js';
import type { HeldRequests, Hold } from './held-requests.js';
import type { Judge, Ruling } from './judge.js';
import type { ReleasedApprovals } from './self-approval.js';

export interface Knock<T extends KubeObject = KubeObject> {
  object: T;
  old?: T;
  user: string;
  /** The name that the installer gives itself in the write. */
  fieldManager?: string;
  dryRun: boolean;
  /** The API server sent it to a webhook that is for enforced namespaces only. */
  isInEnforced: boolean;
  /** What holds if the write cannot be checked. A door sets it as it learns what the write is about. */
  stake: { mode?: GuardMode };
  signal: AbortSignal;
}

export interface Guard {
  context: Context;
  model: ApprovalModel;
  guarded: GuardedNamespaces;
  judge: Judge;
  requests: HeldRequests;
  releasedApprovals: ReleasedApprovals;
}

export interface Written {
  origin: Origin;
  object: Attempt['object'];
  /** It is asked only if the write is held. */
  release?: () => Hold['release'];
}

export function objection(mode: GuardMode | undefined, { dryRun }: Knock, message: string): Decision {
  if (!mode) return allow();
  return mode === 'enforce' && !dryRun ? deny(message) : warn(message);
}

/** Labels and annotations can be longer than the fields of a request. */
const clipped = <T>(value: T): T =>
  JSON.parse(JSON.stringify(value, (_, each: unknown) => (typeof each === 'string' ? each.slice(0, 512) : each))) as T;

export async function answer(
  { context, requests, judge }: Guard,
  { user, dryRun }: Knock,
  ruling: Ruling,
  { origin, object, release }: Written,
): Promise<Decision> {
  if (ruling.outcome === 'overlaps') return dryRun ? warn(OVERLAPS) : deny(OVERLAPS);
  const { gains } = ruling.verdict;
  if (gains.length === 0) return allow();
  const isHeld = ruling.outcome === 'held';
  const attempt: Attempt = clipped({
    by: user,
    at: new Date(context.client.serverTime()).toISOString(),
    installer: origin.installer,
    source: origin.source,
    object,
    admitted: isHeld ? undefined : true,
  });
  // A write that is refused gains nothing in the namespaces that only warn.
  const shown = gains.filter(({ mode }) => !isHeld || mode === 'enforce');
  const byRequest = groupBy(
    shown.filter(({ remitsObject }) => !remitsObject),
    ({ home, subject }) => `${home}/${requestNameOf(origin, subject.name)}`,
  );
  const left = await Promise.all(
    [...byRequest].slice(0, MOST_READS).map(async ([key, same]): Promise<HeldRequest> => {
      const [home, name] = key.split('/') as [string, string];
      if (dryRun) return { name: requests.nameFor(home, name), namespace: home };
      return requests.record({ name, home, gains: same, attempt, release: release?.() });
    }),
  );
  const effect: HoldEffect = !isHeld ? 'warned' : dryRun ? 'would-hold' : 'held';
  const message = await judge.compute(shown[0]!.home, () =>
    describeHold({ effect, object, gains: shown, requests: left, isRecorded: !dryRun }),
  );
  return effect === 'held' ? deny(message) : warn(message);
}
