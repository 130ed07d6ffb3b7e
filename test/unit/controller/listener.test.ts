import { once } from 'node:events';
import { Agent, createServer, get } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { listen } from '../../../src/controller/listener.js';

async function serve(handler) {
  const server = createServer({ keepAliveTimeout: 3_600_000 }, handler);
  const stop = await listen(server, 0, '127.0.0.1');
  const { port } = server.address();
  const agent = new Agent({ keepAlive: true });
  const ask = async () => {
    const [response] = await once(get({ host: '127.0.0.1', port, agent }), 'response');
    return { connection: response.headers.connection, body: await text(response) };
  };
  return { server, stop, port, ask };
}

test('while it drains, it answers and tells callers to reconnect', async () => {
  const { server, stop, ask } = await serve((_request, response) => response.end());
  expect((await ask()).connection).toBe('keep-alive');
  const stopping = stop(1000);
  expect((await ask()).connection).toBe('close');
  await stopping;
  expect(server.listening).toBe(false);
});

test('it finishes an answer under way, and no open connection keeps it from stopping', async () => {
  const { server, stop, port, ask } = await serve((_request, response) => setTimeout(() => response.end('late'), 100));
  const silent = connect(port, '127.0.0.1').resume();
  const answer = ask();
  await once(server, 'request');
  await Promise.all([stop(), once(server, 'close'), once(silent, 'close')]);
  expect((await answer).body).toBe('late');
});
