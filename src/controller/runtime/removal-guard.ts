import { ACCESS_KINDS } from '../../api/own-kinds.js';
import { GROUP, LABELS } from '../../api/names.js';
import { CRD, type KubeObject } from '../../api/objects.js';
import { ORGANIZATION } from '../../api/tenancy-kinds.js';
import { METADATA_ONLY, pathOf, type KubeClient } from '../../kube/client.js';
import type { Informer } from '../../kube/informer.js';
import { RemitError } from '../../util/errors.js';

/**
 * Tells objects that vanish with their CRD from objects that someone deleted. A CRD is marked before its objects go,
 * so a live read that starts after a deletion was seen settles the matter, and none is needed otherwise.
 */
export class RemovalGuard {
  /** Differs between two installations of Remit's CRDs, even in one cluster. */
  installation = '';
  readonly #client: KubeClient;
  #deletions = 0;
  #check: { covers: number; absent: Promise<string[]> } | undefined;

  constructor(client: KubeClient, informers: readonly Informer<KubeObject>[]) {
    this.#client = client;
    for (const informer of informers)
      informer.subscribe((_before, after) => {
        if (!after || after.metadata.deletionTimestamp) this.#deletions++;
      });
  }

  /** The CRDs that are terminating or absent, as of every deletion seen so far. */
  async absentKinds(): Promise<string[]> {
    const needed = this.#deletions;
    // One read at a time serves a whole burst of deletions.
    while (this.#check && this.#check.covers < needed) {
      const earlier = this.#check;
      await earlier.absent.catch(() => {});
      if (this.#check === earlier) this.#check = undefined;
    }
    const check = (this.#check ??= { covers: this.#deletions, absent: this.#read() });
    const absent = await check.absent.catch((error: unknown) => error as Error);
    if ((absent instanceof Error || absent.length > 0) && this.#check === check) this.#check = undefined;
    if (absent instanceof Error) throw absent;
    return absent;
  }

  /** Everything stands still without the CRDs: a vanished approval would revoke, and a vanished ceiling would grant. */
  async assertInstalled(): Promise<void> {
    const known = this.installation;
    const [absent] = await this.absentKinds();
    if (absent) throw new RemitError(`the CRD ${absent} is terminating or absent, so nothing is changed`);
    if (known !== this.installation) throw new RemitError('the CRDs were installed anew; planning again');
  }

  async #read(): Promise<string[]> {
    const options = { query: { labelSelector: LABELS.api }, headers: METADATA_ONLY };
    const { items } = await this.#client.request<{ items: KubeObject[] | null }>('GET', pathOf(CRD), options);
    const live = new Map(
      (items ?? [])
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ metadata }) => [metadata.name, metadata.uid!]),
    );
    this.installation = live.get(`${ORGANIZATION.plural}.${GROUP}`)?.slice(0, 8) ?? this.installation;
    return ACCESS_KINDS.map(({ plural }) => `${plural}.${GROUP}`).filter((name) => !live.has(name));
  }
}
