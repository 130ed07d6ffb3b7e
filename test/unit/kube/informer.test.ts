// The informer's own logic, fed by hand. The cluster tests run it against a real API server.
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { CONFIG_MAP } from '../../../src/api/objects.js';
import { Informer } from '../../../src/kube/informer.js';

const object = (name, version) => ({ metadata: { name, namespace: 'n', uid: name, resourceVersion: String(version) } });
const expectSoon = (probe) => expect.poll(probe, { interval: 2 });

async function following(items, setUp = () => {}, options = {}) {
  const server = { items, version: 10, watches: [] };
  const client = {
    async *pages() {
      yield { items: structuredClone(server.items), resourceVersion: String(server.version) };
    },
    async stream(_method, _path, { query }) {
      server.watches.push(Object.assign(new PassThrough(), { from: query.resourceVersion }));
      return server.watches.at(-1);
    },
  };
  const [changes, errors] = [[], []];
  const informer = new Informer(client, CONFIG_MAP, { onError: (error) => errors.push(error.message), ...options });
  setUp(informer);
  informer.subscribe((before, after) =>
    changes.push(`${(after ?? before).metadata.name} ${after?.metadata.resourceVersion ?? 'gone'}`),
  );
  const running = new AbortController();
  onTestFinished(() => {
    running.abort();
    server.watches.at(-1).end();
  });
  void informer.run(running.signal);
  await expectSoon(() => server.watches.length).toBe(1);
  const send = (type, sent) => server.watches.at(-1).write(`${JSON.stringify({ type, object: sent })}\n`);
  return { informer, server, changes, errors, send };
}

test('it lists, then watches from the version of the list, and joins an event that arrives in pieces', async () => {
  const { server, changes, send } = await following([object('a', 5)]);
  const line = JSON.stringify({ type: 'ADDED', object: object('b', 11) });
  server.watches[0].write(line.slice(0, 20));
  server.watches[0].write(`${line.slice(20)}\n`);
  send('DELETED', object('a', 12));
  await expectSoon(() => changes).toEqual(['a 5', 'b 11', 'a gone']);
  expect(server.watches[0].from).toBe('10');
});

test('one that only tells keeps nothing, and tells of its list and of each change but not of a bookmark', async () => {
  let told = 0;
  const { informer, send } = await following([], undefined, { onlyTell: () => told++ });
  expect(told).toBe(1);
  send('MODIFIED', object('a', 11));
  send('BOOKMARK', object('', 12));
  send('DELETED', object('unseen', 13));
  await expectSoon(() => informer.progress.seenTo).toBe(13);
  expect([told, [...informer.values()]]).toEqual([3, []]);
});

test('a listener that throws is reported, and the later ones still hear of every change', async () => {
  const throwing = (informer) =>
    informer.subscribe(() => {
      throw new Error('broken');
    });
  const { changes, errors, send, server } = await following([object('a', 5)], throwing);
  send('MODIFIED', object('a', 11));
  await expectSoon(() => changes).toEqual(['a 5', 'a 11']);
  expect([errors, server.watches.length]).toEqual([['broken', 'broken'], 1]);
});

test('its own write is seen at once, and an older event does not undo it', async () => {
  const { informer, changes, send } = await following([object('a', 5)]);
  informer.noteWritten(object('a', 13));
  for (const version of [12, 13, 14]) send('MODIFIED', object('a', version));
  await expectSoon(() => changes).toEqual(['a 5', 'a 13', 'a 14']);
});

test('a watch that ends marks the cache as cut off, and the next resumes from the last bookmark', async () => {
  const { informer, server, send } = await following([]);
  expect(informer.cutOffAt).toBeUndefined();
  send('BOOKMARK', object('', 42));
  server.watches[0].end();
  await expectSoon(() => informer.cutOffAt).toBeDefined();
  await expectSoon(() => server.watches[1]?.from).toBe('42');
  expect(informer.cutOffAt).toBeUndefined();
});

test('a version that is too old makes it list again, and report only what differs', async () => {
  const { server, changes, send } = await following([object('same', 1), object('changed', 2), object('deleted', 3)]);
  changes.length = 0;
  Object.assign(server, { items: [object('same', 1), object('changed', 20), object('new', 21)], version: 30 });
  send('ERROR', { code: 410 });
  await expectSoon(() => server.watches[1]?.from).toBe('30');
  expect(changes).toEqual(['changed 20', 'new 21', 'deleted gone']);
});
