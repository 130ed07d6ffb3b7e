import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf, type Kind, type KubeObject, type ObjectMeta } from '../api/objects.js';
import { ApiError, hasStatus, pathOf, type KubeClient, type ListOptions } from './client.js';

export type Listener<T> = (before: T | undefined, after: T | undefined) => void;

export interface InformerOptions<T> extends ListOptions {
  /** Drops what no reader needs, in place, before the object is cached. */
  slim?: (object: T) => void;
  /** The kind may not be served; it then counts as having no objects. */
  optional?: boolean;
  onError?: (error: unknown) => void;
  /** Is called whenever something may have changed. Nothing is then kept, so what is there need not be listed. */
  onlyTell?: () => void;
}

interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: T & { code?: number; message?: string };
}

const WATCH_SECONDS = 300;
const ABSENT_RETRY_MS = 2000;
/** No object has this name, so a list gives only the version from which to watch. */
const SELECTS_NOTHING = 'metadata.name=-';

/** Versions of one resource are etcd revisions, which only grow. They order a write's answer against the watch. */
const versionOf = (object: KubeObject | undefined): number => Number(object?.metadata.resourceVersion ?? 0);

/** A cache of one kind that follows the API server by list and watch, through any failure. */
export class Informer<T extends KubeObject> {
  readonly kind: Kind<T>;
  /** Settles after the first complete list. */
  readonly synced: Promise<void>;
  /** Since when it is cut off from the API server, and so may be stale, by `performance.now()`. */
  cutOffAt: number | undefined = performance.now();
  readonly #client: KubeClient;
  readonly #options: InformerOptions<T>;
  readonly #objects = new Map<string, T>();
  readonly #listeners: Listener<T>[] = [];
  #markSynced!: () => void;
  #version = '';
  #changedAt = 0;
  /** Keys that were written while a list was under way; its snapshot may predate them. */
  #writtenSinceList = new Set<string>();

  constructor(client: KubeClient, kind: Kind<T>, options: InformerOptions<T> = {}) {
    this.#client = client;
    this.kind = kind;
    this.#options = options;
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  values(): IterableIterator<T> {
    return this.#objects.values();
  }

  /** How far the watch has come, and the version of the last change, which every other watch of the kind gets too. */
  get progress(): { seenTo: number; changedAt: number } {
    return { seenTo: Number(this.#version), changedAt: this.#changedAt };
  }

  subscribe(listener: Listener<T>): void {
    this.#listeners.push(listener);
  }

  /** Takes in the answer to a write, so that readers need not wait for the watch to bring it. */
  noteWritten(object: T): void {
    if (versionOf(object) <= Number(this.#version)) return;
    if (!this.#version) this.#writtenSinceList.add(keyOf(object.metadata));
    this.#store(object);
  }

  /** Reads one object again, so that `slim` can decide anew what to keep of it. */
  async reload({ name, namespace }: ObjectMeta): Promise<void> {
    const [object] = await this.#client.list(this.kind, { namespace, fieldSelector: `metadata.name=${name}` });
    const key = keyOf({ name, namespace });
    if (object && versionOf(object) === versionOf(this.#objects.get(key))) this.#set(key, this.#slim(object));
  }

  noteDeleted({ metadata }: KubeObject): void {
    if (this.#objects.get(keyOf(metadata))?.metadata.uid === metadata.uid) this.#set(keyOf(metadata), undefined);
  }

  /** Follows the server until `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      let waitMs = 0;
      try {
        if (!this.#version) await this.#list(signal);
        const startedAt = Date.now();
        await this.#watch(signal);
        failures = 0;
        // A proxy that ends every watch at once must not make this spin.
        if (Date.now() - startedAt < 1000) waitMs = 200;
      } catch (error) {
        const isAbsent = hasStatus(error, 404) && this.#options.optional === true;
        // 410: the version is too old to resume from. 504: too new, after etcd was restored.
        if (hasStatus(error, 404, 410, 504)) this.#version = '';
        if (isAbsent) this.#replace(new Set());
        else if (!signal.aborted && !hasStatus(error, 410)) this.#options.onError?.(error);
        this.cutOffAt = isAbsent ? undefined : (this.cutOffAt ?? performance.now());
        waitMs = isAbsent ? ABSENT_RETRY_MS : Math.min(2000, 50 * 2 ** failures++) * (0.5 + Math.random() / 2);
      }
      if (waitMs > 0) await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { namespace, labelSelector, fromCache, onlyTell } = this.#options;
    const fieldSelector = onlyTell ? SELECTS_NOTHING : this.#options.fieldSelector;
    this.#writtenSinceList = new Set();
    const pages: T[][] = [];
    let version = '';
    for await (const page of this.#client.pages(
      this.kind,
      { namespace, labelSelector, fieldSelector, fromCache },
      signal,
    )) {
      pages.push(page.items.map((object) => this.#cachedAs(object) ?? this.#slim(object)));
      version = page.resourceVersion;
    }
    this.#takeSnapshot(pages.flat(), version);
    onlyTell?.();
  }

  /** All of it goes in at once, so that no reader sees half of it. */
  #takeSnapshot(listed: readonly T[], version: string): void {
    const keys = listed.map((object) => {
      const key = keyOf(object.metadata);
      const [listedAt, cachedAt] = [versionOf(object), versionOf(this.#objects.get(key))];
      if (this.#writtenSinceList.has(key) ? listedAt > cachedAt : listedAt !== cachedAt) this.#set(key, object);
      return key;
    });
    const newer = [...this.#writtenSinceList].filter((key) => versionOf(this.#objects.get(key)) > Number(version));
    this.#replace(new Set([...keys, ...newer]));
    this.#version = version;
    this.#changedAt = listed.reduce((last, object) => Math.max(last, versionOf(object)), 0);
    this.cutOffAt = undefined;
  }

  /** The cached copy of this very version, so that listing again does not hold everything twice. */
  #cachedAs(object: T): T | undefined {
    const cached = this.#objects.get(keyOf(object.metadata));
    return versionOf(cached) === versionOf(object) ? cached : undefined;
  }

  #replace(present: ReadonlySet<string>): void {
    for (const key of this.#objects.keys()) if (!present.has(key)) this.#set(key, undefined);
    this.#markSynced();
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { namespace, labelSelector, fieldSelector } = this.#options;
    const timeoutSeconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const query = {
      watch: 1,
      resourceVersion: this.#version,
      allowWatchBookmarks: true,
      timeoutSeconds,
      labelSelector,
      fieldSelector,
    };
    const stream = await this.#client.stream('GET', pathOf(this.kind, { namespace }), { query, signal });
    // HTTP/1.1 has no ping, so there only the server's own deadline shows that a connection is dead.
    const overdue = setTimeout(() => stream.destroy(new Error('the watch fell silent')), (timeoutSeconds + 30) * 1000);
    this.cutOffAt = undefined;
    try {
      let rest = '';
      for await (const text of stream.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = text.split('\n');
        lines[0] = rest + lines[0];
        rest = lines.pop()!;
        for (const line of lines) this.#handle(JSON.parse(line) as WatchEvent<T>);
      }
    } finally {
      clearTimeout(overdue);
      // A lost connection can end a watch with no error, and the next one may be long in starting.
      this.cutOffAt = performance.now();
    }
  }

  #handle({ type, object }: WatchEvent<T>): void {
    if (type === 'ERROR') throw new ApiError(object.code ?? 500, object.message ?? 'the watch failed');
    if (type === 'DELETED') {
      const key = keyOf(object.metadata);
      if (versionOf(this.#objects.get(key)) <= versionOf(object)) this.#set(key, undefined);
    } else if (type !== 'BOOKMARK' && !this.#options.onlyTell) this.#store(object);
    this.#version = object.metadata.resourceVersion!;
    if (type === 'BOOKMARK') return;
    this.#changedAt = versionOf(object);
    this.#options.onlyTell?.();
  }

  #store(object: T): void {
    const key = keyOf(object.metadata);
    if (versionOf(object) > versionOf(this.#objects.get(key))) this.#set(key, this.#slim(object));
  }

  #slim(object: T): T {
    // Left out of a PUT, managed fields stay as they are. Undefined keeps the object's layout; `delete` would not.
    object.metadata.managedFields = undefined;
    object.apiVersion = this.kind.apiVersion;
    object.kind = this.kind.kind;
    this.#options.slim?.(object);
    return object;
  }

  #set(key: string, after: T | undefined): void {
    const before = this.#objects.get(key);
    if (after) this.#objects.set(key, after);
    else if (!this.#objects.delete(key)) return;
    for (const listener of this.#listeners)
      try {
        listener(before, after);
      } catch (error) {
        // The cache has moved on, so the other listeners would never hear of this change again.
        this.#options.onError?.(error);
      }
  }
}
