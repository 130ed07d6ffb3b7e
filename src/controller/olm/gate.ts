import pLimit from 'p-limit';
import { ANNOTATIONS } from '../../api/names.js';
import { gateMessage, type GateOutcome, type Objection } from '../../report/olm.js';
import { TooComplex, withinSteps } from '../../rbac/budget.js';
import { sameJson, uniqueBy } from '../../util/collections.js';
import { answersIn } from '../../model/answers.js';
import type { ApprovalModel } from '../approvals/model.js';
import type { Context } from '../runtime/context.js';
import { ensure } from '../runtime/objects.js';
import { GONE, Reconciler, together, type Action } from '../runtime/reconciler.js';
import { byKey, Index } from '../runtime/tracking.js';
import { attemptOf, type DerivedRequest } from './derive.js';
import { holdBundle } from './held-bundles.js';
import { INSTALL_PLAN, isWaiting, type InstallPlan } from './kinds.js';
import { GATE_LIMITS } from './limits.js';
import { isPassing } from './failures.js';
import { bundlesOf } from './steps.js';
import type { CachedPlan } from './slim.js';
import type { OlmView } from './view.js';

/** What a plan asks for, or why that is not known. */
interface Reading {
  /** The versions of the steps and the OperatorGroup that it holds for. */
  basis: unknown;
  staleAt: number;
  /** How many readings in a row have failed. */
  failures: number;
  requests?: DerivedRequest[];
  problem?: string;
}

/** Neither a bundle nor the RBAC around it is watched, so a plan is read again while it waits, and before it is approved. */
const REREAD_MS = { firstRetry: 3000, waiting: 60_000 };
const CONCURRENT_READINGS = 2;

/** Approves a manual InstallPlan in a gated namespace once all that it would grant is approved and under the ceiling. */
export class Gate {
  readonly #context: Context;
  readonly #model: ApprovalModel;
  readonly #olm: OlmView;
  readonly #reconciler: Reconciler;
  readonly #requestModes;
  /** By namespace, and then by the plan's uid. */
  readonly #readings = new Map<string, Map<string, Reading>>();
  readonly #inTurn = pLimit(CONCURRENT_READINGS);

  constructor(context: Context, model: ApprovalModel, olm: OlmView) {
    this.#context = context;
    this.#model = model;
    this.#olm = olm;
    this.#requestModes = new Index(context.caches.requests, byKey, ({ spec }) => spec.mode ?? 'Grant');
    this.#reconciler = new Reconciler(context, {
      name: 'olm-gate',
      concurrency: 4,
      // Reading a plan takes a while, and statuses would wait for it.
      background: true,
      plan: (namespace) => this.#plan(namespace),
    }).follow(olm.installPlans, ({ metadata }) => metadata.namespace);
  }

  #plan(namespace: string): Action | typeof GONE | undefined {
    const waiting = this.#olm
      .plansIn(namespace)
      .filter((plan) => isWaiting(plan) && plan.status?.phase === 'RequiresApproval')
      .slice(0, GATE_LIMITS.waitingPlans);
    if (waiting.length === 0) {
      this.#readings.delete(namespace);
      return this.#olm.hasPlans(namespace) ? undefined : GONE;
    }
    const earlier = [...(this.#readings.get(namespace) ?? [])];
    this.#readings.set(
      namespace,
      new Map(earlier.filter(([uid]) => waiting.some(({ metadata }) => metadata.uid === uid))),
    );

    const current = waiting.filter((plan) => !this.#olm.successorOf(plan));
    const asked = current.flatMap((plan) =>
      (this.#readingOf(plan)?.requests ?? []).map((request) => ({ plan, request })),
    );
    const shown = uniqueBy(asked, ({ request }) => request.name).map(({ plan, request }) => this.#show(plan, request));
    return together([...shown, ...waiting.map((plan) => this.#decide(plan))]);
  }

  #readingOf({ metadata }: CachedPlan): Reading | undefined {
    return this.#readings.get(metadata.namespace!)?.get(metadata.uid!);
  }

  #basisOf({ metadata, digest }: CachedPlan): unknown {
    return [digest.steps, this.#olm.groupsIn(metadata.namespace!)];
  }

  /** A request in Guard mode was written by Remit too, and gives way. */
  #isTaken(namespace: string, name: string): boolean {
    const mode = this.#requestModes.one(`${namespace}/${name}`);
    return mode === 'Grant' || mode === 'Verify';
  }

  /** The stored request is only the approver's view of a plan; others can edit it, so the gate never decides by it. */
  #show(plan: CachedPlan, { name, spec }: DerivedRequest): Action | undefined {
    const namespace = plan.metadata.namespace!;
    if (this.#isTaken(namespace, name)) return undefined;
    // Reading it makes an edit wake the gate, which puts it back.
    const answers = answersIn(this.#model.request(`${namespace}/${name}`)?.spec);
    const metadata = { name, namespace, ownerReferences: this.#olm.ownersOf(namespace, name) };
    const attempt = this.#refusalOf(namespace, [{ name, spec }]) && attemptOf(plan);
    return ensure(this.#context, this.#context.caches.requests, { metadata, spec: { ...spec, ...answers, attempt } });
  }

  #decide(plan: CachedPlan): Action | undefined {
    const namespace = plan.metadata.namespace!;
    const successor = this.#olm.successorOf(plan);
    if (successor) return this.#say(plan, { type: 'superseded', by: successor.metadata.name });
    const reading = this.#readingOf(plan);
    if (!sameJson(this.#basisOf(plan), reading?.basis) || Date.now() >= reading!.staleAt)
      return () => this.#withLive(plan, (live) => this.#read(plan, live));
    const { requests, problem, staleAt } = reading!;
    this.#reconciler.queue.addAfter(namespace, staleAt - Date.now() + 1);
    if (!requests) return this.#say(plan, { type: 'unreadable', problem: problem! });
    const refusal = this.#refusalOf(namespace, requests);
    return refusal
      ? this.#say(plan, refusal)
      : () => this.#withLive(plan, (live) => this.#approve(plan, live, requests));
  }

  #refusalOf(namespace: string, requests: readonly DerivedRequest[]): GateOutcome | undefined {
    try {
      const objections = withinSteps(GATE_LIMITS.steps, () =>
        requests.flatMap((request) => this.#objectionTo(namespace, request) ?? []),
      );
      return objections.length > 0 ? { type: 'waits', namespace, objections } : undefined;
    } catch (error) {
      if (!(error instanceof TooComplex)) throw error;
      return { type: 'unreadable', problem: error.message };
    }
  }

  #objectionTo(namespace: string, { name, spec }: DerivedRequest): Objection | undefined {
    const part = this.#model.evaluate(namespace, name, { spec }).parts[0]!;
    if (part.phase === 'Blocked') return { name, part, cause: 'blocked' };
    if (part.outcomes.some(({ removed }) => removed.length > 0)) return { name, part, cause: 'ceiling' };
    if (part.phase === 'Approved') return undefined;
    return { name, part, cause: this.#isTaken(namespace, name) ? 'name-taken' : 'unapproved' };
  }

  /** Works on the whole plan, unless it has changed: its watch then wakes the gate anew. */
  #withLive({ metadata }: CachedPlan, work: (live: InstallPlan) => Promise<unknown>): Promise<void> {
    return this.#inTurn(async () => {
      const live = await this.#context.client.get(INSTALL_PLAN, metadata);
      if (live && live.metadata.resourceVersion === metadata.resourceVersion) await work(live);
    });
  }

  async #read(plan: CachedPlan, live: InstallPlan): Promise<Reading> {
    const namespace = plan.metadata.namespace!;
    const basis = this.#basisOf(plan);
    let reading: Reading;
    try {
      const surroundings = await this.#olm.readSurroundings(namespace);
      // Most clusters have no OLM, and start sooner without the code that reads bundles.
      const { requestsOfPlan } = await import('./plan-requests.js');
      const requests = await requestsOfPlan(surroundings, live, (name) => this.#olm.readCsvs(namespace, name));
      reading = { basis, requests, failures: 0, staleAt: Date.now() + REREAD_MS.waiting };
    } catch (error) {
      if (isPassing(error)) throw error;
      const failures = this.#readingOf(plan)?.failures ?? 0;
      const staleAt = Date.now() + Math.min(REREAD_MS.firstRetry * 2 ** failures, REREAD_MS.waiting);
      const problem = (error as Error).message.slice(0, GATE_LIMITS.messageLength);
      reading = { basis, problem, failures: failures + 1, staleAt };
    }
    this.#readings.get(namespace)?.set(plan.metadata.uid!, reading);
    this.#reconciler.wake(namespace);
    return reading;
  }

  /** What counts is how the bundles read once nobody can change them, in the cluster as it is now. */
  async #approve(plan: CachedPlan, live: InstallPlan, judged: readonly DerivedRequest[]): Promise<void> {
    this.#context.assertFresh();
    for (const bundle of bundlesOf(live.status?.plan ?? [])) await holdBundle(this.#context.client, bundle, live);
    const { requests, basis } = await this.#read(plan, live);
    const isAsJudged = sameJson([requests, basis], [judged, this.#basisOf(plan)]);
    if (!isAsJudged || this.#refusalOf(plan.metadata.namespace!, judged)) return;
    this.#context.assertFresh();
    await this.#say(plan, { type: 'approved' })!();
  }

  #say(plan: CachedPlan, outcome: GateOutcome): Action | undefined {
    const message = gateMessage(outcome)
      .slice(0, GATE_LIMITS.messageLength)
      .replace(/\p{Surrogate}/gu, '');
    const approved = outcome.type === 'approved';
    if (!approved && plan.metadata.annotations?.[ANNOTATIONS.gate] === message) return undefined;
    const { installPlans } = this.#olm;
    return async () => {
      // The version makes sure that it is the plan that was read.
      const metadata = { resourceVersion: plan.metadata.resourceVersion, annotations: { [ANNOTATIONS.gate]: message } };
      const patch = { metadata, ...(approved && { spec: { approved } }) };
      installPlans.noteWritten(await this.#context.client.patch(installPlans.kind, plan.metadata, patch));
      this.#context.events(plan, approved ? 'Approved' : 'Gated', message, approved ? 'Normal' : 'Warning');
    };
  }
}
