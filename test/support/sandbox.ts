import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '../../src/kube/connect.js';
import { waitFor } from '../../src/kube/wait.js';
import { REMIT } from './cli.js';
import { helpersFor } from './plane.js';

/** Runs `remit sandbox` as a user would, and returns once it has said that it is ready. */
export async function runSandbox(args = [], env = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'remit-sandbox-'));
  const child = spawn(process.execPath, [REMIT, 'sandbox', '--dir', dir, ...args], { env: { ...process.env, ...env } });
  const exited = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const url = await waitFor(
    'the sandbox',
    async () => {
      if (child.exitCode !== null) throw new Error(output);
      return /Console: (\S+)/.exec(output)?.[1];
    },
    { timeoutMs: 500_000 },
  );

  const kubeconfig = join(dir, 'kubeconfig');
  const admin = await connect({ kubeconfig });
  const stop = async (signal = 'SIGTERM') => {
    admin.close();
    child.kill(signal);
    return (await exited)[0];
  };
  const helpers = await helpersFor({ admin, kubeconfig, folder: mkdtempSync(join(dir, 'test-')) });
  return {
    ...helpers,
    dir,
    url,
    output,
    stop,
    dispose: () => stop().then(() => rmSync(dir, { recursive: true, force: true })),
  };
}
