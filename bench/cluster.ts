import { IMAGE_NODE_FLAGS } from '../scripts/image-flags.js';
import { ROLE } from '../src/api/objects.js';
import { startRemit } from '../test/support/installed.js';
import { REMIT } from '../test/support/cli.js';
import { role, rule } from '../test/support/manifests.js';
import { inParallel, medianOf, range, timed } from './measure.js';

/** The controller runs with the Node flags of its image. */
export const IMAGE_ENTRYPOINT = [process.execPath, ...IMAGE_NODE_FLAGS, REMIT];

/** Rules that come to `count` atoms. */
export const rulesWith = (count) =>
  range(count / 5).map((n) => rule('get list watch create update', `things${n}`, `group${n % 20}.example.com`));

export async function withRemit(work) {
  const cluster = await startRemit({ replicaOptions: async () => ({ entrypoint: IMAGE_ENTRYPOINT }) });
  await work(cluster).finally(() => cluster.stop());
}

/** What a system that copies a Role into every namespace has to do at the least. */
export async function barePuts({ admin, namespaces }, count) {
  await namespaces('bare');
  const names = range(count).map((n) => `r${n}`);
  await inParallel(names, (name) => admin.create(ROLE, role(name, [], 'bare')));
  const ms = await medianOf(3, (run) =>
    timed(() => inParallel(names, (name) => admin.replace(ROLE, role(name, [rule('get', `pods r${run}`)], 'bare')))),
  );
  await inParallel(names, (name) => admin.delete(ROLE, { name, namespace: 'bare' }));
  return ms;
}

export const megabytesOf = async (cluster) => (await cluster.metric('process_resident_memory_bytes')) / 2 ** 20;
