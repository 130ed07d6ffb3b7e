import type { Kind, KubeObject } from '../api/objects.js';
import type { KubeClient } from '../kube/client.js';
import { waitFor } from '../kube/wait.js';

interface Wait<T extends KubeObject, Found> {
  /** Completes "timed out waiting for …". */
  what: string;
  kind: Kind<T>;
  read: () => Promise<Found>;
  objectsIn: (found: Found) => readonly T[];
  isPending: (object: T) => boolean;
  timeoutMs?: number;
}

/** Reads until no object is pending. In between it follows the last one alone, since listing would slow the controller. */
export function awaitEach<T extends KubeObject, Found>(
  client: KubeClient,
  { what, kind, read, objectsIn, isPending, timeoutMs }: Wait<T, Found>,
): Promise<Found> {
  let followed: T | undefined;
  const probe = async (): Promise<Found | false> => {
    const now = followed && (await client.get(kind, followed.metadata));
    if (now && isPending(now)) return false;
    const found = await read();
    followed = objectsIn(found).findLast(isPending);
    return !followed && found;
  };
  return waitFor(what, probe, { timeoutMs });
}
