import { setTimeout as sleep } from 'node:timers/promises';
import { PERMISSION_PLAN, PERMISSION_REQUEST } from '../api/approval-kinds.js';
import { reviewAccess } from '../cluster/access-review.js';
import { ApiError } from '../kube/client.js';
import { LiveView, type Needs } from './live-view.js';
import type { ClusterAccess } from './person.js';

const ANSWER_WITHIN_MS = 5000;
/** An open page asks every few seconds, so a view that is idle for this long has no reader. */
const IDLE_MS = 60_000;
const MOST_VIEWS = 4;

/** What one person may follow of one cluster. */
export class Feed {
  readonly cluster: ClusterAccess;
  changes = 0;
  /** By namespace, with null for all, and the last used at the end. */
  readonly #views = new Map<string | null, { view: LiveView; idle: NodeJS.Timeout }>();

  constructor(cluster: ClusterAccess) {
    this.cluster = cluster;
  }

  /**
   * Every namespace, or else the given one. A watch outlives both the token and the rights that opened it, so the API
   * server is asked afresh each time.
   */
  async view(needs: Needs, namespace = this.cluster.namespace): Promise<LiveView> {
    const answered = new AbortController();
    const late = sleep(ANSWER_WITHIN_MS, undefined, { signal: answered.signal }).then(() => {
      throw new ApiError(0, `${this.cluster.client.endpoint.server} has not answered yet`);
    });
    return Promise.race([this.#permittedView(needs, namespace, answered.signal), late]).finally(() => answered.abort());
  }

  stop(): void {
    for (const scope of this.#views.keys()) this.#close(scope);
  }

  async #permittedView(needs: Needs, namespace: string, signal: AbortSignal): Promise<LiveView> {
    for (const scope of [null, namespace]) {
      const verbs = this.#views.has(scope) ? ['list'] : ['list', 'watch'];
      const reviews = [PERMISSION_PLAN, PERMISSION_REQUEST].flatMap(({ group: apiGroup, plural: resource }) =>
        verbs.map((verb) => reviewAccess(this.cluster.client, { verb, apiGroup, resource }, scope, undefined, signal)),
      );
      if ((await Promise.all(reviews)).every(({ allowed }) => allowed)) return this.#open(needs, scope);
      this.#close(scope);
    }
    throw new ApiError(403, `you may not list and watch requests and plans in namespace ${namespace}`);
  }

  async #open(needs: Needs, scope: string | null): Promise<LiveView> {
    const known = this.#views.get(scope);
    const view =
      known?.view ?? new LiveView({ client: this.cluster.client, namespace: scope, onChange: () => this.changes++ });
    const idle = known?.idle.refresh() ?? setTimeout(() => this.#close(scope), IDLE_MS).unref();
    this.#views.delete(scope);
    this.#views.set(scope, { view, idle });
    if (this.#views.size > MOST_VIEWS) this.#close(this.#views.keys().next().value as string | null);
    await view.load(needs).catch((error: unknown) => {
      if (this.#views.get(scope)?.view === view) this.#close(scope);
      throw error;
    });
    return view;
  }

  #close(scope: string | null): void {
    const known = this.#views.get(scope);
    known?.view.stop();
    clearTimeout(known?.idle);
    this.#views.delete(scope);
  }
}
