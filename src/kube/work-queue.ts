export interface QueueOptions {
  concurrency: number;
  /** Holds the queue back for a moment, in favour of other work. */
  shouldWait?: () => boolean;
  /** Undefined when there was nothing to do, which costs no slot. */
  work(key: string): Promise<void> | undefined;
  onError(key: string, error: unknown, failures: number): void;
}

/** Slots that only urgent keys may use, so that they never wait for long ordinary work. */
const URGENT_RESERVE = 8;
const MAX_BACKOFF_MS = 5000;
/** How long the queue may hold the event loop before watches and webhooks get a turn. */
const SLICE_MS = 8;
const WAIT_MS = 25;

/** Runs each added key once, never twice at the same time, urgent ones first, and again with back-off if it fails. */
export class WorkQueue {
  readonly #options: QueueOptions;
  readonly #urgent = new Set<string>();
  readonly #ordinary = new Set<string>();
  /** For each running key: whether it was added again, and if so whether urgently. */
  readonly #running = new Map<string, boolean | undefined>();
  readonly #failures = new Map<string, number>();
  readonly #timers = new Map<string, { due: number; timer: NodeJS.Timeout }>();
  #paused = true;
  #scheduled = false;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get depth(): number {
    return this.#urgent.size + this.#ordinary.size + this.#running.size;
  }

  get running(): number {
    return this.#running.size;
  }

  get failing(): number {
    return this.#failures.size;
  }

  /** Whether the key was added since its last run began. */
  isWaiting(key: string): boolean {
    return this.#urgent.has(key) || this.#ordinary.has(key) || this.#running.get(key) !== undefined;
  }

  add(key: string, urgent = false): void {
    if (this.#running.has(key)) return void this.#running.set(key, urgent || this.#running.get(key) === true);
    if (urgent) {
      this.#ordinary.delete(key);
      this.#urgent.add(key);
    } else if (!this.#urgent.has(key)) this.#ordinary.add(key);
    this.#schedule();
  }

  /** Of two delays for one key, the shorter holds. */
  addAfter(key: string, delayMs: number, urgent = false): void {
    // A longer timer would overflow; the run after a day asks again.
    const delay = Math.min(Math.max(delayMs, 0), 86_400_000);
    const pending = this.#timers.get(key);
    if (pending && pending.due <= Date.now() + delay) return;
    clearTimeout(pending?.timer);
    const timer = setTimeout(() => {
      this.#timers.delete(key);
      this.add(key, urgent);
    }, delay).unref();
    this.#timers.set(key, { due: Date.now() + delay, timer });
  }

  /** A queue starts paused. Keys that are added meanwhile are kept. */
  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled || this.#paused) return;
    this.#scheduled = true;
    const pump = (): void => {
      if (this.#options.shouldWait?.()) return void setTimeout(pump, WAIT_MS).unref();
      this.#scheduled = false;
      this.#pump();
    };
    setImmediate(pump);
  }

  #pump(): void {
    const until = performance.now() + SLICE_MS;
    for (const [waiting, reserve] of [
      [this.#urgent, URGENT_RESERVE],
      [this.#ordinary, 0],
    ] as const)
      for (const key of waiting) {
        if (this.#paused || this.#running.size >= this.#options.concurrency + reserve) return;
        if (performance.now() > until) return this.#schedule();
        waiting.delete(key);
        this.#start(key, reserve > 0);
      }
  }

  #start(key: string, urgent: boolean): void {
    let running: Promise<void> | undefined;
    this.#running.set(key, undefined);
    try {
      running = this.#options.work(key);
    } catch (error) {
      running = Promise.reject(error as Error);
    }
    if (!running) return this.#finish(key, true);
    running.then(
      () => this.#finish(key, true),
      (error: unknown) => {
        const failures = (this.#failures.get(key) ?? 0) + 1;
        this.#failures.set(key, failures);
        this.#options.onError(key, error, failures);
        this.addAfter(key, Math.min(MAX_BACKOFF_MS, 10 * 2 ** failures), urgent);
        this.#finish(key, false);
      },
    );
  }

  #finish(key: string, succeeded: boolean): void {
    if (succeeded) this.#failures.delete(key);
    const again = this.#running.get(key);
    this.#running.delete(key);
    if (again !== undefined) this.add(key, again);
    if (this.#urgent.size + this.#ordinary.size > 0) this.#schedule();
  }
}
