// A deletion carries no text, so the reason for a revocation is put on the approval just before.
import { ANNOTATIONS } from '../api/names.js';
import type { ObjectMeta } from '../api/objects.js';
import { MAX_REASON } from '../api/limits.js';

export interface StatedReason {
  by: string;
  reason: string;
}

export const revocationAnnotation = ({ by, reason }: StatedReason): Record<string, string> => ({
  [ANNOTATIONS.revocation]: `${by}\n${reason}`,
});

export function revocationIn({ annotations }: ObjectMeta): StatedReason | undefined {
  const [, by, reason] = /^(.*?)\n(.+)$/s.exec(annotations?.[ANNOTATIONS.revocation] ?? '') ?? [];
  return by && reason ? { by, reason: reason.slice(0, MAX_REASON) } : undefined;
}
