import type { KubeObject } from '../../api/objects.js';
import type { UserInfo } from '../../cluster/access-review.js';
import type { Compute } from '../../cluster/holdings.js';
import type { Lack } from '../../model/lack.js';
import { describeLacks } from '../../report/refusals.js';
import type { Author } from './author.js';

export interface AdmissionRequest {
  uid: string;
  kind: { kind: string };
  userInfo: UserInfo;
  object: KubeObject;
  oldObject?: KubeObject | null;
  options?: { fieldManager?: string } | null;
  dryRun?: boolean;
}

export interface Admission<T extends KubeObject> {
  object: T;
  /** Absent on create. */
  old?: T;
  dryRun: boolean;
  author: Author;
  /** All algebra on what the author wrote goes through this, so that it cannot hold up a revocation. */
  compute: Compute;
}

export interface Patch {
  op: 'add';
  path: string;
  value: unknown;
}

export type Decision =
  | { allowed: true; patch?: Patch[]; warning?: string }
  /** `cause` is for programs. */
  | { allowed: false; message: string; cause?: string };

export type Handler<T extends KubeObject> = (admission: Admission<T>) => Promise<Decision>;

export const allow = (...patch: Patch[]): Decision => ({ allowed: true, patch: patch.length > 0 ? patch : undefined });
export const warn = (warning: string): Decision => ({ allowed: true, warning });
export const deny = (message: string): Decision => ({ allowed: false, message });

/** Runs handlers one after another. It stops at the first refusal, and otherwise joins their patches. */
export function inTurn<T extends KubeObject>(...handlers: Handler<T>[]): Handler<T> {
  return async (admission) => {
    const patches: Patch[] = [];
    for (const handler of handlers) {
      const decision = await handler(admission);
      if (!decision.allowed) return decision;
      patches.push(...(decision.patch ?? []));
    }
    return allow(...patches);
  };
}

export const unlessLacking = (lacks: readonly Lack[], headline: string): Decision =>
  lacks.length === 0 ? allow() : deny(describeLacks(headline, lacks));
