import type { Kind, KubeObject, ObjectMeta } from '../api/objects.js';
import { hasStatus, type KubeClient } from '../kube/client.js';
import { Informer, type InformerOptions } from '../kube/informer.js';
import { notInstalled } from '../usecases/application.js';
import { interner } from './interning.js';

type Kept<Row> = KubeObject & { kept?: { row?: Row } };

export interface Following {
  client: KubeClient;
  namespace: string | null;
  onChange: () => void;
}

interface Watch<Row> {
  informer: Informer<Kept<Row>>;
  /** Settles after the first list, or the first failure. */
  loaded: Promise<unknown>;
  running: AbortController;
  hasRows: boolean;
}

/** By version of an object, so someone gets a row only for what their own watch has just been sent in full. */
const oneCopy = interner<{ metadata: ObjectMeta; row: unknown }>();

/** Each watch is renewed every few minutes, which is no outage to show. */
const RENEWAL_MS = 1000;

/** One kind, followed with one person's token. Most pages only need to hear of changes, so it is listed on demand. */
export class LiveRows<T extends KubeObject, Row> {
  readonly #following: Following;
  readonly #kind: Kind<T>;
  readonly #rowOf: (object: T) => Row | undefined;
  #watch: Watch<Row> | undefined;

  constructor(following: Following, kind: Kind<T>, rowOf: (object: T) => Row | undefined) {
    [this.#following, this.#kind, this.#rowOf] = [following, kind, rowOf];
  }

  get isCurrent(): boolean {
    const { informer, running } = this.#watch!;
    const { cutOffAt } = informer;
    return !running.signal.aborted && (cutOffAt === undefined || performance.now() - cutOffAt < RENEWAL_MS);
  }

  async load(needsRows: boolean): Promise<void> {
    if (!this.#watch || (needsRows && !this.#watch.hasRows)) {
      this.stop();
      this.#watch = this.#start(needsRows);
    }
    // Another call may replace the watch meanwhile.
    for (let awaited; awaited !== this.#watch;) await (awaited = this.#watch).loaded;
  }

  rows(): Row[] {
    return [...this.#watch!.informer.values()].flatMap(({ kept }) => kept?.row ?? []);
  }

  stop(): void {
    this.#watch?.running.abort();
  }

  #start(hasRows: boolean): Watch<Row> {
    const { client, namespace, onChange } = this.#following;
    const running = new AbortController();
    let onError!: InformerOptions<T>['onError'];
    const ended = new Promise((resolve, reject) => {
      onError = (error) => reject(hasStatus(error, 404) ? notInstalled() : (error as Error));
      running.signal.addEventListener('abort', resolve);
    });
    const informer = new Informer<Kept<Row>>(client, this.#kind, {
      namespace: namespace ?? undefined,
      fromCache: true,
      onlyTell: hasRows ? undefined : onChange,
      slim: (object) => this.#reduceToRow(object),
      onError,
    });
    informer.subscribe(onChange);
    void informer.run(running.signal);
    return { informer, loaded: Promise.race([informer.synced, ended]), running, hasRows };
  }

  #reduceToRow(object: Kept<Row>): void {
    const { name, namespace, uid, resourceVersion } = object.metadata;
    const kept = oneCopy(`${this.#following.client.endpoint.server} ${uid} ${resourceVersion}`, () => ({
      metadata: { name, namespace, resourceVersion },
      row: this.#rowOf(object as T),
    }));
    Object.assign(object, { kept, metadata: kept.metadata, spec: undefined, status: undefined });
  }
}
