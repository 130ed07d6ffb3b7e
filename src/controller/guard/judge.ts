import { setTimeout as sleep } from 'node:timers/promises';
import { BUDGETS } from '../../api/limits.js';
import type { BindingObject, KubeObject } from '../../api/objects.js';
import { subjectsOfBinding } from '../../api/rbac-builders.js';
import type { Informer } from '../../kube/informer.js';
import { withOwnSteps } from '../../rbac/budget.js';
import { RemitError } from '../../util/errors.js';
import type { ApprovalModel } from '../approvals/model.js';
import type { Context } from '../runtime/context.js';
import { Cover } from './cover.js';
import { awaitAllCurrent, awaitCurrent, awaitNamespaces, MOST_READS, someNamespaces, until } from './freshness.js';
import { NO_CHANGE } from './gains.js';
import type { GuardedNamespaces } from './guarded.js';
import type { AdmittedRelease, Entry } from './journal-entries.js';
import type { Journal } from './journal.js';
import { nativeRbac } from './native-rbac.js';
import { accountsIn } from './rbac-versions.js';
import { cacheOf, Shells, StoredRbac, type RbacKind } from './stored-rbac.js';
import { verdictOn, type Verdict, type Write } from './verdict.js';

export interface Case {
  /** Whose time the work takes. */
  account: string;
  /** It is asked anew for each judgement, since the guarded namespaces and the journal change. */
  write(entries: readonly Entry[]): Write;
  /** What other decisions must know of, if this is admitted. */
  entry(verdict: Verdict): Entry | undefined;
  signal: AbortSignal;
}

/** `overlaps`: it gains only together with a write that was admitted, and that has not been seen stored. */
export type Ruling = { outcome: 'admitted' | 'held'; verdict: Verdict } | { outcome: 'overlaps' };

const STEPS_PER_JUDGEMENT = 2 * BUDGETS.stepsPerObject;
/** An admitted write that has not been stored by then has most likely failed. */
const SETTLES_WITHIN_MS = 3000;
const RETRY_MS = 20;

const refuses = ({ gains }: Verdict): boolean => gains.some(({ mode }) => mode === 'enforce');

/** An error of the API server's would count as an outage, in which some webhooks fail open. */
export function asRefusal(error: Error): never {
  throw new RemitError(error.message);
}

/** Brings a write to a ruling that holds whatever the caches lack, and whatever else is being written. */
export class Judge {
  readonly #context: Context;
  readonly #model: ApprovalModel;
  readonly #guarded: GuardedNamespaces;
  readonly #journal: Journal;
  #stored: StoredRbac | undefined;

  constructor(context: Context, model: ApprovalModel, guarded: GuardedNamespaces, journal: Journal) {
    this.#context = context;
    this.#model = model;
    this.#guarded = guarded;
    this.#journal = journal;
    context.caches.namespaces.subscribe(() => {
      if (guarded.count > 0) this.#stored ??= new StoredRbac(context.caches, guarded);
    });
  }

  /** Runs algebra in the account's own time. */
  compute<T>(account: string, work: () => T, signal?: AbortSignal): Promise<T> {
    return this.#context.pacer.run(account, () => withOwnSteps(STEPS_PER_JUDGEMENT, work), signal);
  }

  /** Those that any replica has admitted, and that Helm may still be applying. */
  async admittedReleases(): Promise<AdmittedRelease[]> {
    await this.#journal.refresh().catch(asRefusal);
    return this.#journal.entries().flatMap(({ release }) => release ?? []);
  }

  async rule(matter: Case): Promise<Ruling> {
    const { account, signal } = matter;
    const shells = new Shells();
    const patience = performance.now() + SETTLES_WITHIN_MS;
    for (let isConfirmed = false; ;) {
      await until(() => this.#isReady(), signal);
      const round = await this.compute(account, () => this.#round(matter, shells, isConfirmed), signal);
      if (round.next === 'commit' && (await round.committed)) return { outcome: 'admitted', verdict: round.verdict };
      if (round.next === 'read') await this.#readShells(shells, matter).catch(asRefusal);
      if (round.next === 'wait') await sleep(RETRY_MS, undefined, { signal });
      if (round.next === 'confirm') {
        // If the API server will not answer, the caches decide.
        await this.#confirm(round.verdict, matter).catch(() => signal.throwIfAborted());
        isConfirmed = true;
      }
      if (round.next === 'hold') return { outcome: 'held', verdict: round.verdict };
      if (round.next !== 'settle') continue;
      if (performance.now() > patience) return { outcome: 'overlaps' };
      await sleep(5 * RETRY_MS, undefined, { signal });
      await this.#journal.refresh();
    }
  }

  #isReady(): boolean {
    return this.#context.cutOffAt() === undefined && this.#journal.isCaughtUp;
  }

  #round(
    matter: Case,
    shells: Shells,
    isConfirmed: boolean,
  ):
    | { next: 'commit'; verdict: Verdict; committed: Promise<boolean> }
    | { next: 'confirm' | 'hold'; verdict: Verdict }
    | { next: 'read' | 'wait' | 'settle' } {
    if (!this.#isReady()) return { next: 'wait' };
    const { caches } = this.#context;
    const [guarded, entries] = [this.#guarded, this.#journal.entries()];
    const stored = (this.#stored ??= new StoredRbac(caches, guarded));
    const write = matter.write(entries);
    const court = { guarded, stored, shells, native: nativeRbac(caches), cover: new Cover(this.#model) };
    const underWay = {
      roles: entries.flatMap((entry) => entry.write?.role ?? []),
      bindings: entries.flatMap((entry) => entry.write?.binding ?? []),
    };
    const possible = verdictOn(write, { ...court, underWay, echoes: stored.echoes() });
    const certain =
      possible.gains.length > 0 ? verdictOn(write, { ...court, underWay: NO_CHANGE, echoes: [] }) : possible;
    if (!shells.areAllRead) return { next: 'read' };
    if (certain.gains.length > 0 && !isConfirmed) return { next: 'confirm', verdict: certain };
    if (refuses(certain)) return { next: 'hold', verdict: certain };
    if (refuses(possible)) return { next: 'settle' };
    const entry = guarded.overall() === 'enforce' ? matter.entry(certain) : undefined;
    const committed = entry ? this.#journal.commit(entry) : Promise.resolve(true);
    return committed ? { next: 'commit', verdict: certain, committed } : { next: 'wait' };
  }

  /** Nothing is held because of an approval, a label or a deletion that the caches had yet to hear of. */
  async #confirm({ gains, grounds }: Verdict, matter: Case): Promise<void> {
    const { client, caches } = this.#context;
    const { signal } = matter;
    await this.#journal.refresh();
    const { releaseNamespace } = matter.write(this.#journal.entries());
    const named = gains.flatMap(({ home, subject }) => [home, accountsIn(subject) ?? home, releaseNamespace ?? home]);
    const homes = someNamespaces(named);
    const all = <T extends KubeObject>(cache: Informer<T>, namespace?: string): Promise<void> =>
      awaitAllCurrent(client, cache, namespace, signal);
    const recent = this.#journal.entries().filter(({ write }) => write);
    const isStillDue = (entry: Entry): boolean =>
      entry.since + SETTLES_WITHIN_MS / 3 > client.serverTime() && this.#journal.entries().includes(entry);
    await Promise.all([
      awaitNamespaces(client, caches, homes, signal),
      ...homes.map((home) => all(caches.approvals, home)),
      gains.some(({ removed }) => removed.length > 0) && all(caches.ceilings),
      ...[...new Set(grounds)]
        .slice(0, MOST_READS)
        .map(({ kind, metadata }) => awaitCurrent(client, cacheOf(caches, kind as RbacKind), metadata, signal)),
      until(() => !recent.some(isStillDue), signal),
    ]);
  }

  #readShells(shells: Shells, matter: Case): Promise<void> {
    const { client, caches } = this.#context;
    const toAnybody = matter.write([]).releaseMode !== undefined;
    const mattersIn = (binding: BindingObject): BindingObject['subjects'] => {
      const subjects = subjectsOfBinding(binding);
      return binding.subjects?.filter((_, at) => toAnybody || this.#guarded.wardOf(subjects[at]!));
    };
    return shells.readAll(({ kind, metadata }) => {
      matter.signal.throwIfAborted();
      return client.get(cacheOf(caches, kind as RbacKind).kind, metadata);
    }, mattersIn);
  }
}
