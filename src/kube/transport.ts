import http, { type IncomingHttpHeaders } from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import type { Readable, Writable } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';

/** What one request needs to prove who sends it, and to whom. */
export interface Credentials {
  headers: Record<string, string | string[]>;
  tls: ConnectionOptions;
  /** Carries HTTP/1.1, through the proxy if there is one. */
  agent?: http.Agent;
}

export interface Endpoint {
  server: string;
  /** The namespace of the kubeconfig's context, or of the pod. */
  namespace: string;
  /** It is the account of the pod that this runs in. */
  isPod?: boolean;
  /** Reached through a proxy or without TLS, and so by HTTP/1.1. */
  indirect?: boolean;
  /** `renew` is set once the server has refused the last answer. */
  credentials(renew: boolean): Promise<Credentials>;
}

export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string | string[]>;
  body?: string;
  /** A gateway can lose one request and still answer pings, so each needs a deadline for its answer to begin. */
  answerWithinMs: number;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Node's types list this option for servers only; for a client it widens the TLS handshake. */
const OFFER_HTTP1_TOO = { allowHTTP1: true };
const WINDOW_BYTES = 8 << 20;

/** One HTTP/2 connection to an API server, replaced whenever it closes, drains or falls silent. */
export class Transport {
  clockOffsetMs = 0;
  readonly #url: URL;
  readonly #pingMs: number;
  readonly #sessions = new Set<http2.ClientHttp2Session>();
  #current: { session: http2.ClientHttp2Session; certificate: unknown } | undefined;
  #http1: boolean;

  constructor(endpoint: Endpoint, pingMs = 10_000) {
    this.#url = new URL(endpoint.server);
    this.#pingMs = pingMs;
    this.#http1 = endpoint.indirect ?? false;
  }

  async send(request: HttpRequest, credentials: Credentials): Promise<HttpResponse> {
    const path = this.#url.pathname.replace(/\/$/, '') + request.path;
    const prepared = { ...request, path, headers: { ...credentials.headers, ...request.headers } };
    if (this.#http1) return this.#sendHttp1(prepared, credentials);
    const session = this.#session(credentials.tls);
    try {
      return await sendHttp2(session, prepared);
    } catch (error) {
      // Some load balancers and access gateways in front of API servers speak only HTTP/1.1.
      if (!this.#http1) throw error;
      return this.#sendHttp1(prepared, credentials);
    }
  }

  noteServerTime(date: string | undefined): void {
    const offset = Date.parse(date ?? '') - Date.now();
    // The header has whole seconds, so a smaller difference is no evidence of skew.
    if (!Number.isNaN(offset)) this.clockOffsetMs = Math.abs(offset) > 2000 ? offset : 0;
  }

  close(): void {
    for (const session of this.#sessions) session.destroy();
  }

  #session(tls: ConnectionOptions): http2.ClientHttp2Session {
    const current = this.#current;
    if (current && !current.session.closed && !current.session.destroyed && current.certificate === tls.cert)
      return current.session;
    current?.session.close();
    const session = http2.connect(this.#url.origin, {
      ...tls,
      ...OFFER_HTTP1_TOO,
      maxSessionMemory: 1000,
      settings: { initialWindowSize: WINDOW_BYTES },
    });
    this.#current = { session, certificate: tls.cert };
    this.#sessions.add(session);
    session.once('connect', () => {
      this.#http1 = session.alpnProtocol !== 'h2';
      if (this.#http1) session.destroy(new Error('the server does not speak HTTP/2'));
      else session.setLocalWindowSize(WINDOW_BYTES);
    });
    // Each open stream reports the failure to its own caller.
    session.on('error', () => {});
    const pinging = keepAlive(session, this.#pingMs);
    session.once('close', () => {
      clearInterval(pinging);
      this.#sessions.delete(session);
    });
    return session;
  }

  #sendHttp1({ body, answerWithinMs, ...request }: HttpRequest, { tls, agent }: Credentials): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      const { ca, cert, key, servername, rejectUnauthorized = true } = tls;
      const outgoing = (this.#url.protocol === 'https:' ? https : http)
        .request(this.#url, { ca, cert, key, servername, rejectUnauthorized, agent, ...request }, (response) =>
          resolve({ status: response.statusCode!, headers: response.headers, body: response }),
        )
        .on('error', reject)
        .end(body);
      requireAnswer(outgoing, answerWithinMs);
    });
  }
}

/** Ends a connection that lets a whole interval pass without an answer; a watch on it would wait for ever. */
function keepAlive(session: http2.ClientHttp2Session, intervalMs: number): NodeJS.Timeout {
  let answered = true;
  return setInterval(() => {
    if (!answered) return session.destroy(new Error('the connection fell silent'));
    if (session.destroyed) return;
    answered = false;
    // Node refuses pings while connecting or after GOAWAY, so such a connection gets one more interval.
    if (!session.connecting && !session.closed) session.ping((error) => (answered = !error));
    else if (session.connecting) session.once('connect', () => (answered = true));
  }, intervalMs).unref();
}

function requireAnswer(outgoing: Writable, withinMs: number): void {
  const timer = setTimeout(
    () => outgoing.destroy(new Error(`no answer within ${withinMs / 1000} s`)),
    withinMs,
  ).unref();
  for (const event of ['response', 'close']) outgoing.once(event, () => clearTimeout(timer));
}

function sendHttp2(session: http2.ClientHttp2Session, request: HttpRequest): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const { method, path, headers, body, signal } = request;
    const stream = session.request({ ':method': method, ':path': path, ...headers }, { signal, endStream: !body });
    requireAnswer(stream, request.answerWithinMs);
    let answered = false;
    stream.on('error', reject).once('close', () => {
      if (!answered) reject(new Error('the connection closed before the answer'));
    });
    stream.once('response', (received) => {
      answered = true;
      resolve({ status: received[':status']!, headers: received, body: stream });
    });
    if (body) stream.end(body);
  });
}
