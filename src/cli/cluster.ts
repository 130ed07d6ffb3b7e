import type { KubeClient } from '../kube/client.js';
import { connect, type ConnectOptions } from '../kube/connect.js';

export interface ClusterFlags extends ConnectOptions {
  namespace?: string;
}

/** Runs `work` with a client and the namespace from `-n` or the context, and then hangs up. */
export async function withCluster(
  flags: ClusterFlags,
  work: (client: KubeClient, namespace: string) => Promise<void>,
): Promise<void> {
  const client = await connect(flags);
  try {
    await work(client, flags.namespace ?? client.endpoint.namespace);
  } finally {
    client.close();
  }
}
