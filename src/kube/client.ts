import { finished, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { typeMetaOf, type Kind, type KubeObject, type ObjectMeta } from '../api/objects.js';
import { VERSION } from '../api/version.js';
import { RemitError } from '../util/errors.js';
import type { HttpRequest, HttpResponse } from '../util/net/http.js';
import { impersonationHeaders, type Impersonation } from './impersonation.js';
import { Transport, type Credentials, type Endpoint } from './transport.js';

/** The structured part of a refusal, so that no caller has to read its message. */
export interface StatusDetails {
  /** The resource that was not found, such as `namespaces`. */
  kind?: string;
  causes?: { reason?: string; field?: string }[];
}

export interface JsonPatch {
  op: 'add' | 'test';
  path: string;
  value: unknown;
}

/** A request that the API server refused or never answered (`status` 0). */
export class ApiError extends RemitError {
  readonly status: number;
  readonly details: StatusDetails;

  constructor(status: number, message: string, details: StatusDetails = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status);

/** For `.catch`: turns the given refusals into undefined. Any other failure is not absence, and stays a failure. */
export const ignoring =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!hasStatus(error, ...statuses)) throw error;
  };

export type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions {
  query?: Query;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface ObjectRef {
  name: string;
  namespace?: string;
}

export interface ListOptions {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** See `FROM_CACHE`. */
  fromCache?: boolean;
}

export interface ClientOptions {
  /** Headers that every request carries. */
  headers?: Record<string, string | string[]>;
  /** Whom to act as, in place of the endpoint's choice. */
  impersonate?: Impersonation;
  /** Called before each write; it stops the write by throwing. */
  beforeWrite?: () => void;
  /** For every list that does not say. See `FROM_CACHE`. */
  fromCache?: boolean;
  transport?: Transport;
}

interface Page<T> {
  items: T[] | null;
  metadata: { continue?: string; resourceVersion: string };
}

const TOO_LARGE = 413;
const MAX_ATTEMPTS = 10;
/** A watch begins at once; any other request may wait its turn, and for webhooks. */
const ANSWER_WITHIN_MS = { watch: 15_000, other: 45_000 };
const STALLED_MS = 20_000;
const EXCERPT_LENGTH = 200;
/** Anyone who can store large objects could otherwise make one page outgrow a pod's memory. */
const PAGE_BYTES = { most: 16 << 20, growBelow: 2 << 20 };
const PAGE_OBJECTS = { most: 1000, least: 8 };
const FIELD_MANAGER = 'remit';

/** The headers of a list that needs no more than metadata. */
export const METADATA_ONLY = { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' };

/** For the first page of a list. To filter in etcd, the API server decodes every object; its cache is moments behind, and far quicker. */
export const FROM_CACHE = { resourceVersion: '1', resourceVersionMatch: 'NotOlderThan' };

export function pathOf(kind: Kind, { namespace, name }: Partial<ObjectRef> = {}): string {
  const scope = kind.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  const object = name === undefined ? '' : `/${encodeURIComponent(name)}`;
  return `/${kind.group ? 'apis' : 'api'}/${kind.apiVersion}${scope}/${kind.plural}${object}`;
}

/** JSON requests to one API server. Close it, or the connection keeps the process alive. */
export class KubeClient {
  readonly endpoint: Endpoint;
  readonly #options: ClientOptions;
  readonly #transport: Transport;

  constructor(endpoint: Endpoint, options: ClientOptions = {}) {
    this.endpoint = endpoint;
    this.#options = options;
    this.#transport = options.transport ?? new Transport(endpoint);
  }

  /** A client on the same connection, with other options. */
  with(options: ClientOptions): KubeClient {
    return new KubeClient(this.endpoint, { ...this.#options, ...options, transport: this.#transport });
  }

  /** A client on the same connection that impersonates a user. */
  as(user: string, groups: string[] = []): KubeClient {
    return this.with({ impersonate: { user, groups } });
  }

  /** The API server's clock, to within a second or so. */
  serverTime(): number {
    return this.#transport.clock.now();
  }

  close(): void {
    this.#transport.close();
  }

  /** The body of a successful answer. Throttling, expired credentials and a draining connection are retried. */
  async stream(
    method: string,
    path: string,
    { query = {}, body, headers, signal }: RequestOptions = {},
  ): Promise<Readable> {
    const parameters = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = parameters.map(([name, value]) => `${name}=${encodeURIComponent(value!)}`).join('&');
    const impersonate = this.#options.impersonate ?? this.endpoint.impersonate;
    const request: HttpRequest = {
      method,
      path: search ? `${path}?${search}` : path,
      headers: {
        accept: 'application/json',
        'content-type': 'application/json',
        'user-agent': `remit/${VERSION}`,
        ...(impersonate && impersonationHeaders(impersonate)),
        ...this.#options.headers,
        ...headers,
      },
      body: body === undefined ? undefined : JSON.stringify(body),
      answerWithinMs: query.watch ? ANSWER_WITHIN_MS.watch : ANSWER_WITHIN_MS.other,
      signal,
    };
    let renew = false;
    for (let attempt = 1; ; attempt++) {
      const credentials = await this.endpoint.credentials(renew);
      if (method !== 'GET') this.#options.beforeWrite?.();
      const response = await this.#send(request, credentials, attempt);
      if (!response) continue;
      if (response.status < 300) return response.body;
      const error = refusalIn(response, await readText(response.body));
      const wait = response.headers['retry-after'] ?? (response.status === 429 ? '1' : undefined);
      renew = response.status === 401 && attempt === 1;
      if (attempt === MAX_ATTEMPTS || (!renew && wait === undefined)) throw error;
      if (!renew) await sleep(Math.min(Number(wait) || 1, 10) * 1000, undefined, { signal });
    }
  }

  /** Undefined when sending it again is safe: the server did not start on it, or it is a read that met a dead connection. */
  async #send(request: HttpRequest, credentials: Credentials, attempt: number): Promise<HttpResponse | undefined> {
    try {
      return await this.#transport.send(request, credentials);
    } catch (error) {
      const { message, code, cause } = error as NodeJS.ErrnoException;
      const notStarted = code === 'ERR_HTTP2_GOAWAY_SESSION' || message.includes('REFUSED_STREAM');
      if (notStarted && attempt < MAX_ATTEMPTS) return undefined;
      if (code === 'ECONNRESET' && request.method === 'GET' && attempt === 1) return undefined;
      // A name with several addresses fails with a code and no message.
      const reason = (cause as Error | undefined)?.message || message || code;
      throw new ApiError(0, `cannot reach ${this.endpoint.server}: ${reason}`);
    }
  }

  async request<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    return this.#parse(await readText(await this.stream(method, path, options)));
  }

  #parse<T>(text: string): T {
    try {
      return JSON.parse(text) as T;
    } catch {
      throw new ApiError(0, `the answer from ${this.endpoint.server} was cut short, or is not JSON`);
    }
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    return this.request<T>('GET', pathOf(kind, ref)).catch(ignoring(404));
  }

  /** The pages of one consistent snapshot. */
  async *pages<T extends KubeObject>(
    kind: Kind<T>,
    { namespace, fromCache = this.#options.fromCache, ...selectors }: ListOptions = {},
    signal?: AbortSignal,
  ): AsyncGenerator<{ items: T[]; resourceVersion: string }> {
    let token: string | undefined;
    for (let limit = PAGE_OBJECTS.most; ;) {
      const query = { ...selectors, ...(fromCache && !token && FROM_CACHE), limit, continue: token };
      const body = await this.stream('GET', pathOf(kind, { namespace }), { query, signal });
      const text = await readText(body, limit > PAGE_OBJECTS.least ? PAGE_BYTES.most : Infinity).catch(
        ignoring(TOO_LARGE),
      );
      if (text === undefined) {
        limit = PAGE_OBJECTS.least;
        continue;
      }
      if (text.length < PAGE_BYTES.growBelow) limit = Math.min(limit * 2, PAGE_OBJECTS.most);
      const { items, metadata } = this.#parse<Page<T>>(text);
      for (const item of items ?? []) Object.assign(item, typeMetaOf(kind));
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      token = metadata.continue;
      if (!token) return;
    }
  }

  async list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): Promise<T[]> {
    const pages: T[][] = [];
    for await (const { items } of this.pages(kind, options)) pages.push(items);
    return pages.flat();
  }

  create<T extends KubeObject>(kind: Kind<T>, object: Unsaved<T>, query?: Query): Promise<T> {
    const body = { ...typeMetaOf(kind), ...object };
    return this.request('POST', pathOf(kind, { namespace: object.metadata.namespace }), { body, query });
  }

  replace<T extends KubeObject>(kind: Kind<T>, object: Unsaved<T>, subresource?: 'status' | 'finalize'): Promise<T> {
    const path = pathOf(kind, object.metadata) + (subresource ? `/${subresource}` : '');
    return this.request('PUT', path, { body: { ...typeMetaOf(kind), ...object } });
  }

  /** A JSON merge patch. A `metadata.resourceVersion` in it makes it conditional. */
  patch<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, patch: object, subresource?: 'status'): Promise<T> {
    const path = pathOf(kind, ref) + (subresource ? `/${subresource}` : '');
    return this.request('PATCH', path, { body: patch, headers: { 'content-type': 'application/merge-patch+json' } });
  }

  jsonPatch<T extends KubeObject>(
    kind: Kind<T>,
    ref: ObjectRef,
    body: JsonPatch[],
    subresource?: 'status',
  ): Promise<T> {
    const path = pathOf(kind, ref) + (subresource ? `/${subresource}` : '');
    return this.request('PATCH', path, { body, headers: { 'content-type': 'application/json-patch+json' } });
  }

  /** Server-side apply, taking over the fields that it states. */
  apply<T extends KubeObject>(kind: Kind<T>, object: Unsaved<T>, query?: Query): Promise<T> {
    return this.request('PATCH', pathOf(kind, object.metadata), {
      body: { ...typeMetaOf(kind), ...object },
      query: { fieldManager: FIELD_MANAGER, force: true, ...query },
      headers: { 'content-type': 'application/apply-patch+yaml' },
    });
  }

  /** The API server's answer, or undefined if the object was already gone. A `uid` and version spare what has changed since. */
  delete(kind: Kind, { name, namespace, uid, resourceVersion }: ObjectMeta): Promise<KubeObject | undefined> {
    // Jobs and the like orphan their pods unless told otherwise.
    const body = { propagationPolicy: 'Background', preconditions: uid ? { uid, resourceVersion } : undefined };
    return this.request<KubeObject>('DELETE', pathOf(kind, { name, namespace }), { body }).catch(ignoring(404));
  }
}

export type Unsaved<T extends KubeObject> = Omit<T, 'apiVersion' | 'kind'> & Pick<KubeObject, 'metadata'>;

/** An answer may have closed before this listens, or end and never close; and one that stalls must not hold its caller. */
function readText(body: Readable, maxBytes = Infinity): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const settle = (error?: Error | null): void => {
      clearTimeout(stalled);
      if (!error) return resolve(Buffer.concat(chunks).toString());
      reject(new ApiError(bytes > maxBytes ? TOO_LARGE : 0, `the answer was cut short: ${error.message}`));
      body.destroy();
    };
    const stalled = setTimeout(() => settle(new Error('it stalled')), STALLED_MS).unref();
    body.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      stalled.refresh();
      if ((bytes += chunk.length) > maxBytes) settle(new Error('it is too large'));
    });
    finished(body, { writable: false }, settle);
  });
}

/** The API server's Status object. A gateway may send anything in its place, whatever type it declares. */
function statusIn(text: string): { message: string; details?: StatusDetails } | undefined {
  try {
    const { message, details } = JSON.parse(text) as { message?: unknown; details?: StatusDetails | null };
    return typeof message === 'string' ? { message, details: details ?? undefined } : undefined;
  } catch {
    return undefined;
  }
}

function refusalIn({ status }: HttpResponse, text: string): ApiError {
  const { message, details } = statusIn(text) ?? {};
  // A refusal by Remit's own webhooks is written to be read by itself.
  if (message)
    return new ApiError(
      status,
      message.replace(/^admission webhook "[\w.-]+\.kube-remit\.io" denied the request: /, ''),
      details,
    );
  const excerpt = text
    .slice(0, EXCERPT_LENGTH)
    .replace(/[\s\p{C}]+/gu, ' ')
    .trim();
  return new ApiError(status, `the API server answered ${status}${excerpt && `: ${excerpt}`}`);
}
