import type { Logger } from 'pino';
import { GROUP } from '../api/names.js';
import type { KubeObject } from '../api/objects.js';
import type { KubeClient } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import { RemitError } from '../util/errors.js';
import { createCaches, type InformerFactory } from './runtime/caches.js';
import type { Context } from './runtime/context.js';
import { eventRecorder } from './runtime/events.js';
import { Metrics } from './runtime/metrics.js';
import { Pacer } from './runtime/pacer.js';
import type { Reconciler } from './runtime/reconciler.js';
import { Cache } from './runtime/tracking.js';
import { RemovalGuard } from './runtime/removal-guard.js';
import { StepBudgets } from './runtime/step-budgets.js';
import { StorageBudgets } from './runtime/storage-budgets.js';

/** Statuses wait for access to be written, but in a long burst no longer than this. */
const MAX_YIELD_MS = 5000;
/** A burst has gaps; work that started in each would slow all of it. */
const QUIET_MS = 10;

export function createContext(
  reader: KubeClient,
  namespace: string,
  log: Logger,
  isLeading: () => boolean,
): { context: Context; informers: Informer<KubeObject>[] } {
  const informers: Informer<KubeObject>[] = [];
  const informerFor: InformerFactory = (kind, options) => {
    const onError = (error: unknown): void =>
      log.warn({ kind: kind.kind, error: (error as Error).message }, 'watch failed');
    const informer = new Cache(reader, kind, { ...options, onError });
    informers.push(informer as unknown as Informer<KubeObject>);
    return informer;
  };
  const storage = new StorageBudgets(log);
  const caches = createCaches(informerFor, storage);
  const client = reader.with({
    beforeWrite() {
      if (!isLeading()) throw new RemitError('this replica does not lead');
    },
  });

  const reconcilers: Reconciler[] = [];
  const busy = { since: 0, last: 0 };
  const shouldYield = (): boolean => {
    const now = performance.now();
    if (reconcilers.some(({ background, queue }) => !background && queue.depth > 0)) {
      if (now - busy.last > 10 * QUIET_MS) busy.since = now;
      busy.last = now;
    }
    return now - busy.last < QUIET_MS && now - busy.since < MAX_YIELD_MS;
  };

  const context: Context = {
    namespace,
    client,
    caches,
    informerFor,
    cutOffAt: () => informers.find(({ cutOffAt }) => cutOffAt !== undefined)?.cutOffAt,
    assertFresh() {
      if (context.cutOffAt() !== undefined)
        throw new RemitError('a cache is cut off from the API server, so nothing is granted');
    },
    isLeading,
    removal: new RemovalGuard(
      reader,
      informers.filter(({ kind }) => kind.group === GROUP),
    ),
    reconcilers,
    pacer: new Pacer(),
    steps: new StepBudgets(),
    storage,
    shouldYield,
    events: eventRecorder(client, log, { isLeading, shouldYield }),
    metrics: new Metrics(),
    log,
  };
  return { context, informers };
}
