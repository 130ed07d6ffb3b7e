// The commands for teams and for backups, on a cluster with few applications and on one with many.
import { join } from 'node:path';
import { here } from '../test/support/installed.js';
import { rule } from '../test/support/manifests.js';
import { withRemit } from './cluster.js';
import { compare, inParallel, medianOf, range, scratch, timed } from './measure.js';

const PODS = here(rule('get', 'pods'));

const timeOf = (cluster, args, expected = 0) =>
  timed(async () => {
    const { code, stdout, stderr } = await cluster.remit(args);
    if (code !== expected) throw new Error(`${args.join(' ')}: ${stdout}${stderr}`);
  });

async function commandsAmong(count) {
  const [input, backup] = [`${count.toLocaleString('en')} applications`, join(scratch, `backup-${count}.json`)];
  let baseline;
  await withRemit(async (cluster) => {
    const apps = await inParallel(range(count), async () => {
      const app = await cluster.application(PODS);
      await app.approve(PODS);
      return app;
    });
    await cluster.controller.settle(2500);
    const listing = await medianOf(3, () => timed(() => cluster.kubectl(['get', 'remit', '-A', '-o', 'json'])));
    baseline = ["kubectl lists Remit's objects", listing];
    const asked = (run) => [`ask-${run}`, '-n', apps[0].namespace, '--reason=test'];
    const commands = [
      ['status -A', () => ['status', '-A']],
      ['history', () => ['history']],
      ['backup', () => ['backup', backup]],
      ['request', (run) => ['request', ...asked(run), '--role=view', '--for=1h', '--timeout=0'], 1],
      ['reject', (run) => ['reject', ...asked(run)]],
      ['revoke', (run) => ['revoke', apps[run].name, '-n', apps[run].namespace, '--yes']],
    ] as const;
    for (const [name, argsOf, code] of commands)
      compare(`\`${name}\``, input, await medianOf(3, (run) => timeOf(cluster, argsOf(run), code)), baseline);
  });
  await withRemit(async (cluster) => compare('`restore`', input, await timeOf(cluster, ['restore', backup]), baseline));
}

export async function commands() {
  for (const count of [3, 1000]) await commandsAmong(count);
}
