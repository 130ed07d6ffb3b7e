import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { kindOf, type KubeObject } from '../../api/objects.js';
import type { KubeClient } from '../../kube/client.js';
import type { Context } from './context.js';

const EVENT = kindOf('v1', 'Event', 'events', true);

/** Events are a courtesy; past this many in waiting, only the log gets them. */
const MAX_WAITING = 1000;
const YIELD_MS = 25;

export type EventRecorder = (object: KubeObject, reason: string, message: string, type?: 'Normal' | 'Warning') => void;

export function eventRecorder(
  client: KubeClient,
  log: Logger,
  { isLeading, shouldYield }: Pick<Context, 'isLeading' | 'shouldYield'>,
): EventRecorder {
  const limit = pLimit(4);
  // They wait while access is being changed, since both share the API server.
  const inQuietMoment = async (write: () => Promise<unknown>): Promise<void> => {
    while (shouldYield()) await sleep(YIELD_MS, undefined, { ref: false });
    await write();
  };
  return ({ apiVersion, kind, metadata: { name, namespace, uid } }, reason, message, type = 'Normal') => {
    if (!isLeading()) return;
    log.info({ kind, namespace, name, reason, message }, 'event');
    if (limit.pendingCount > MAX_WAITING) return;
    const now = new Date().toISOString();
    const event = {
      metadata: { name: '', generateName: 'remit-', namespace: namespace ?? 'default' },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      reason,
      message: message.slice(0, 1000),
      type,
      source: { component: 'remit' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    limit(() => inQuietMoment(() => client.create(EVENT, event))).catch((error: Error) =>
      log.debug({ error: error.message }, 'event not recorded'),
    );
  };
}
