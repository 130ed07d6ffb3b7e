// Where notifications go. It is a Secret in Remit's own namespace, so only an admin sets it, and a URL stays secret.
import { load } from 'js-yaml';
import * as z from 'zod';
import type { DataObject } from '../../api/objects.js';
import { NOTICE_EVENTS } from '../../model/notice.js';

const receiverSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/ }),
  events: z.array(z.enum(NOTICE_EVENTS)).optional(),
  namespaces: z.array(z.string()).optional(),
  headers: z.record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/)).optional(),
});

export type Receiver = z.infer<typeof receiverSchema> & { name: string };

/** A problem names the field and never quotes it, as it may hold a token. */
export type Reading = { receiver: Receiver } | { name: string; problem: string };

function readReceiver(name: string, text: string): Reading {
  let value: unknown;
  try {
    value = /^https?:\/\//.test(text) ? { url: text } : load(text);
  } catch {
    return { name, problem: 'it is neither a URL nor YAML' };
  }
  const { data, error } = receiverSchema.safeParse(value);
  if (data) return { receiver: { ...data, name } };
  const field = error.issues[0]!.path[0];
  return {
    name,
    problem: field ? `its ${String(field)} is not valid` : 'it takes url, events, namespaces and headers only',
  };
}

/** Each key is one receiver: a URL, or YAML with more settings. */
export const readReceivers = (secret: DataObject | undefined): Reading[] =>
  Object.entries(secret?.data ?? {}).map(([name, value]) =>
    readReceiver(name, Buffer.from(value, 'base64').toString().trim()),
  );
