import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';

/** The `exec` entry of a kubeconfig's user. */
export interface ExecConfig {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  provideClusterInfo?: boolean;
}

export interface ExecCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** Runs a credential plugin with the user's terminal, where it may show a login link or ask for a code. */
export async function runExecPlugin(exec: ExecConfig, cluster: object): Promise<ExecCredential> {
  const { apiVersion, command, interactiveMode, installHint } = exec;
  const interactive = interactiveMode !== 'Never' && isatty(0);
  if (interactiveMode === 'Always' && !interactive) throw new Error(`${command} needs a terminal`);
  const spec = { interactive, cluster: exec.provideClusterInfo ? cluster : undefined };
  const child = spawn(command, exec.args ?? [], {
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    env: {
      ...process.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    },
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: Error) => {
    throw new Error(`cannot run ${command}: ${error.message}${installHint ? `\n${installHint}` : ''}`);
  });
  if (code !== 0) throw new Error(`${command} failed`);
  try {
    const { status } = JSON.parse(output) as { status: ExecCredential };
    if (status.token || status.clientCertificateData) return status;
  } catch {
    // The parser's message would quote the output, which may hold a token.
  }
  throw new Error(`${command} printed no ExecCredential`);
}
