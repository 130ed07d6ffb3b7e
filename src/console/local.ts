// The console of `remit ui` and the sandbox: on loopback, for whoever has its address.
import { Hono } from 'hono';
import { consoleApi } from './api.js';
import { headerOf, type ConsoleEnv } from './context.js';
import type { Person } from './person.js';
import { HEADERS, type Session } from './protocol.js';
import { isSecret, limitBodies, newSecret, serveConsole } from './server.js';

const HOST = '127.0.0.1';

/** The page starts as the first of `people`, and may act as any. */
export async function startConsole(people: readonly Person[], port = 0): Promise<{ url: string; close(): void }> {
  const token = newSecret();
  const first = people[0]!;
  const session: Session = {
    users: people.map(({ name }) => name),
    clusters: first.feeds.map(({ cluster }) => cluster.name),
  };
  const app = new Hono<ConsoleEnv>()
    .use(async (call, next) => {
      const { host, origin, authorization } = call.req.header();
      // A cookie would be sent to every other port of this machine, so the token travels in the address and a header.
      const given = call.req.path === '/' ? call.req.query('token') : authorization?.replace(/^Bearer /, '');
      const isOwnHost = [HOST, 'localhost'].some((name) => host === `${name}:${served.port}`);
      if (!isOwnHost || (origin !== undefined && origin !== `http://${host}`))
        return call.text('The console answers only its own page.\n', 403);
      if (!isSecret(given, token)) return call.text('Open the address that remit printed; it holds a token.\n', 401);
      const user = headerOf(call, HEADERS.user) ?? first.name;
      const person = people.find(({ name }) => name === user);
      if (!person) return call.text('The console does not act as that user.\n', 403);
      call.set('person', person);
      return next();
    })
    .use(limitBodies)
    .get('/api/session', (call) => call.json(session))
    .route('/api', consoleApi);

  const served: { port: number; close(): void } = await serveConsole(app, HOST, port);
  // The inbox loads while the address is still being opened. A failure is reported when the page asks.
  for (const feed of first.feeds) feed.view(['plans', 'applications']).catch(() => {});
  return {
    url: `http://${HOST}:${served.port}/?token=${token}`,
    close() {
      for (const person of people) person.leave();
      served.close();
    },
  };
}
