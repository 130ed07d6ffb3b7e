// Every read of a cache, whole or through an index, remembers who read what. A change then wakes exactly the
// reconcilers that looked at it, so nobody writes down, or forgets, what depends on what.
import { keyOf, type Kind, type KubeObject } from '../../api/objects.js';
import { KubeClient } from '../../kube/client.js';
import { Informer, type InformerOptions, type Listener } from '../../kube/informer.js';
import type { Urgency } from '../../kube/work-queue.js';
import { sameJson } from '../../util/collections.js';

/** What an index follows: a cache, or a fixed set of objects. */
export interface Feed<T> {
  subscribe(listener: Listener<T>): void;
  /** A new listener is first told of all that is there. */
  replays?: boolean;
}

export interface Reader {
  wake(urgency: Urgency): void;
  buckets: Bucket<unknown>[];
}

/** The values under one key of an index, and who has read them. It exists only while it has either. */
class Bucket<Value> {
  readers: Reader | Set<Reader> | undefined;
  /** Most buckets hold one value or none, and a Map for each would cost more than the values. */
  #only: [id: string, value: Value] | undefined;
  #many: Map<string, Value> | undefined;
  readonly #key: string;
  readonly #index: Map<string, Bucket<Value>>;

  constructor(key: string, index: Map<string, Bucket<Value>>) {
    this.#key = key;
    this.#index = index;
    index.set(key, this);
  }

  get size(): number {
    return this.#many?.size ?? (this.#only ? 1 : 0);
  }

  values(): Value[] {
    return this.#many ? [...this.#many.values()] : this.#only ? [this.#only[1]] : [];
  }

  get(id: string): Value | undefined {
    return this.#many ? this.#many.get(id) : this.#only?.[0] === id ? this.#only[1] : undefined;
  }

  set(id: string, value: Value): void {
    if (this.#many) this.#many.set(id, value);
    else if (!this.#only || this.#only[0] === id) this.#only = [id, value];
    else [this.#many, this.#only] = [new Map([this.#only, [id, value]]), undefined];
  }

  delete(id: string): void {
    this.#many?.delete(id);
    if (this.#only?.[0] === id) this.#only = undefined;
  }

  wake(urgency: Urgency): void {
    if (this.readers instanceof Set) for (const reader of this.readers) reader.wake(urgency);
    else this.readers?.wake(urgency);
  }

  addReader(reader: Reader): void {
    if (this.readers === reader || (this.readers instanceof Set && this.readers.has(reader))) return;
    if (this.readers instanceof Set) this.readers.add(reader);
    else this.readers = this.readers ? new Set([this.readers, reader]) : reader;
    reader.buckets.push(this);
  }

  removeReader(reader: Reader): void {
    if (this.readers instanceof Set) this.readers.delete(reader);
    if (this.readers === reader || (this.readers instanceof Set && this.readers.size === 0)) this.readers = undefined;
    this.dropIfUnused();
  }

  dropIfUnused(): void {
    if (this.size === 0 && !this.readers) this.#index.delete(this.#key);
  }
}

let current: Reader | undefined;

/** The one way to a bucket: it notes the reconciler that is planning as a reader. */
function read<Value>(buckets: Map<string, Bucket<Value>>, key: string): Bucket<Value> | undefined {
  const bucket = buckets.get(key) ?? (current && new Bucket(key, buckets));
  if (current) bucket!.addReader(current);
  return bucket;
}

export function forget(reader: Reader): void {
  for (const bucket of reader.buckets.splice(0)) bucket.removeReader(reader);
}

/** Runs `plan`, which must be synchronous, and has `reader` woken when anything that it looked at changes. */
export function track<T>(reader: Reader | undefined, plan: () => T): T {
  const outer = current;
  if (reader) forget(reader);
  current = reader;
  try {
    return plan();
  } finally {
    current = outer;
  }
}

export const untracked = <T>(look: () => T): T => track(undefined, look);

/** The objects of some caches, for an index that costs nothing until it is first read. */
export const replaying = <T extends KubeObject>(...informers: Informer<T>[]): Feed<T> => ({
  replays: true,
  subscribe(listener) {
    for (const informer of informers) {
      for (const object of untracked(() => informer.values())) listener(undefined, object);
      informer.subscribe(listener);
    }
  },
});

/** The key under which an index may file every object. */
export const ALL = '';

export interface IndexOptions<View> {
  isSame?: (a: View, b: View) => boolean;
  /** What a changed view means to its readers, and a new one. One that goes is always a withdrawal. */
  onChange?: Urgency;
  onArrival?: Urgency;
}

/**
 * Files a view of each object under some keys. Readers are woken only when a view changes, so the narrower the view,
 * the less is reconciled.
 */
export class Index<T extends KubeObject, View> {
  readonly #buckets = new Map<string, Bucket<View>>();
  #begin: (() => void) | undefined;

  constructor(
    feed: Feed<T>,
    keysOf: (object: T) => readonly string[],
    viewOf: (object: T) => View,
    { isSame = sameJson, onChange = 'withdrawal', onArrival = 'ordinary' }: IndexOptions<View> = {},
  ) {
    const file: Listener<T> = (before, after) => {
      const keys = after ? keysOf(after) : [];
      if (before) this.#leave(before, keysOf(before), new Set(keys));
      if (keys.length === 0) return;
      const [id, view] = [keyOf(after!.metadata), viewOf(after!)];
      for (const key of keys) {
        const bucket = this.#buckets.get(key) ?? new Bucket(key, this.#buckets);
        const old = bucket.get(id);
        if (old !== undefined && isSame(old, view)) continue;
        bucket.set(id, view);
        bucket.wake(old === undefined ? onArrival : onChange);
      }
    };
    if (feed.replays) this.#begin = () => feed.subscribe(file);
    else feed.subscribe(file);
  }

  #leave({ metadata }: T, keys: readonly string[], kept: ReadonlySet<string>): void {
    for (const key of keys) {
      const bucket = kept.has(key) ? undefined : this.#buckets.get(key);
      bucket?.delete(keyOf(metadata));
      bucket?.wake('withdrawal');
      bucket?.dropIfUnused();
    }
  }

  all(key: string): View[] {
    return this.#read(key)?.values() ?? [];
  }

  one(key: string): View | undefined {
    return this.all(key)[0];
  }

  count(key: string): number {
    return this.#read(key)?.size ?? 0;
  }

  #read(key: string): Bucket<View> | undefined {
    const begin = this.#begin;
    this.#begin = undefined;
    begin?.();
    return read(this.#buckets, key);
  }
}

/** A cache whose reads are tracked as an index's are. Any change to an object wakes those who read it. */
export class Cache<T extends KubeObject> extends Informer<T> {
  readonly #buckets = new Map<string, Bucket<never>>();

  constructor(client: KubeClient, kind: Kind<T>, options?: InformerOptions<T>) {
    super(client, kind, options);
    this.subscribe((before, after) => {
      for (const key of [keyOf((after ?? before)!.metadata), ALL]) this.#buckets.get(key)?.wake('ordinary');
    });
  }

  override get(key: string): T | undefined {
    read(this.#buckets, key);
    return super.get(key);
  }

  override values(): IterableIterator<T> {
    read(this.#buckets, ALL);
    return super.values();
  }
}

/** The controller's own state, tracked in the same way. */
export class Tracked<Value> {
  readonly #buckets = new Map<string, Bucket<Value>>();

  get(key: string): Value | undefined {
    return read(this.#buckets, key)?.get(key);
  }

  set(key: string, value: Value | undefined): void {
    if (this.#buckets.get(key)?.get(key) === value) return;
    const bucket = this.#buckets.get(key) ?? new Bucket(key, this.#buckets);
    if (value === undefined) bucket.delete(key);
    else bucket.set(key, value);
    bucket.wake('ordinary');
    bucket.dropIfUnused();
  }
}

/** An object that is being deleted no longer counts. */
export const whileLive =
  <T extends KubeObject>(keysOf: (object: T) => readonly string[]) =>
  (object: T): readonly string[] =>
    object.metadata.deletionTimestamp ? [] : keysOf(object);

export const byKey = whileLive(({ metadata }: KubeObject) => [keyOf(metadata)]);
export const byNamespace = whileLive(({ metadata }: KubeObject) => [metadata.namespace!]);

/** How many objects pass a test, kept up to date so that asking costs nothing. */
export function tally<T>(informer: Feed<T>, counts: (object: T) => boolean): () => number {
  let total = 0;
  const weight = (object: T | undefined): number => Number(object !== undefined && counts(object));
  informer.subscribe((before, after) => (total += weight(after) - weight(before)));
  return () => total;
}
