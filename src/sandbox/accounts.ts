import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICE_ACCOUNT } from '../api/objects.js';
import { pathOf, type KubeClient, type ObjectRef } from '../kube/client.js';
import type { ControlPlane } from './control-plane.js';

const TOKEN_SECONDS = 30 * 86_400;

export async function accountToken(admin: KubeClient, account: ObjectRef): Promise<string> {
  const body = {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    spec: { expirationSeconds: TOKEN_SECONDS },
  };
  return (
    await admin.request<{ status: { token: string } }>('POST', `${pathOf(SERVICE_ACCOUNT, account)}/token`, { body })
  ).status.token;
}

/** The environment in which a program finds the cluster as a pod with this account would. */
export async function podEnvironment(plane: ControlPlane, account: Required<ObjectRef>): Promise<NodeJS.ProcessEnv> {
  const mount = join(plane.folder, 'accounts', account.namespace, account.name);
  mkdirSync(mount, { recursive: true });
  const files = { token: await accountToken(plane.admin, account), 'ca.crt': plane.ca, namespace: account.namespace };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(mount, name), content, { mode: 0o600 });
  const { hostname, port } = new URL(plane.server);
  // The home folder is the mount, so that the program cannot find the user's kubeconfig.
  return {
    PATH: process.env.PATH,
    HOME: mount,
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
    REMIT_SERVICE_ACCOUNT_DIR: mount,
  };
}
