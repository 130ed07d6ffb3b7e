// All that decides the access which Remit gives, as it was at one moment.
import { ACCESS_KINDS, OWN_KINDS } from '../../api/own-kinds.js';
import { GROUP } from '../../api/names.js';
import {
  CLUSTER_ROLE,
  CRD,
  isKind,
  keyOf,
  NAMESPACE,
  typeMetaOf,
  type Kind,
  type KubeObject,
} from '../../api/objects.js';
import { ORGANIZATION } from '../../api/tenancy-kinds.js';
import { hasStatus, ignoring, pathOf, type KubeClient } from '../../kube/client.js';
import { RemitError } from '../../util/errors.js';
import { notInstalled } from '../application.js';

export interface Snapshot {
  installation: string;
  cluster: string;
  /** By the API server's clock. */
  time: number;
  objects: KubeObject[];
}

interface Page {
  items: KubeObject[] | null;
  metadata: { continue?: string; resourceVersion: string };
}

export const ofKind = <T extends KubeObject>(kind: Kind<T>, objects: readonly KubeObject[]): T[] =>
  objects.filter((object) => isKind(kind, object));

export const identityOf = ({ kind, metadata }: KubeObject): string => `${kind} ${keyOf(metadata)}`;

export const byIdentity = <T extends KubeObject>(objects: readonly T[]): Map<string, T> =>
  new Map(objects.map((object) => [identityOf(object), object]));

export const byKey = <T extends KubeObject>(objects: readonly T[]): Map<string, T> =>
  new Map(objects.map((object) => [keyOf(object.metadata), object]));

async function listAt(client: KubeClient, kind: Kind, resourceVersion: string): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  let token: string | undefined;
  do {
    const position = token ? { continue: token } : { resourceVersion, resourceVersionMatch: 'Exact' };
    const { items, metadata } = await client.request<Page>('GET', pathOf(kind), { query: { limit: 500, ...position } });
    for (const item of items ?? []) objects.push({ ...item, ...typeMetaOf(kind) });
    token = metadata.continue;
  } while (token);
  return objects;
}

export async function installationIn(client: KubeClient): Promise<string> {
  const crd = await client.get(CRD, { name: `${ORGANIZATION.plural}.${GROUP}` });
  if (!crd || crd.metadata.deletionTimestamp) throw notInstalled();
  return crd.metadata.uid!.slice(0, 8);
}

/** Lists read one after another could pair a new approval with the ceilings from before it, so all are of one version. */
export async function readSnapshot(client: KubeClient): Promise<Snapshot> {
  try {
    const installation = await installationIn(client);
    const { metadata } = await client.request<Page>('GET', pathOf(NAMESPACE), { query: { limit: 1 } });
    const kinds: Kind[] = [NAMESPACE, CLUSTER_ROLE, ...ACCESS_KINDS];
    // An installation that has not been upgraded lacks these, and a backup comes before an upgrade.
    const newer = OWN_KINDS.filter((kind) => !kinds.includes(kind));
    const lists = await Promise.all([
      ...kinds.map((kind) => listAt(client, kind, metadata.resourceVersion)),
      ...newer.map(async (kind) => (await listAt(client, kind, metadata.resourceVersion).catch(ignoring(404))) ?? []),
    ]);
    const cluster = lists[0]!.find((namespace) => namespace.metadata.name === 'kube-system')!.metadata.uid!;
    return { installation, cluster, time: client.serverTime(), objects: lists.flat() };
  } catch (error) {
    if (hasStatus(error, 404)) throw notInstalled();
    if (!hasStatus(error, 403)) throw error;
    throw new RemitError(error.message, {
      hint: `a partial backup could grant more, so it takes list on namespaces, clusterroles and all of ${GROUP}, and get on CRDs`,
    });
  }
}
