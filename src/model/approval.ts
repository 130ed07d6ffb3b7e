import type { PermissionApproval } from '../api/approval-kinds.js';
import type { PermissionSet } from '../api/permission-schema.js';

/** What decides where an approval counts. */
export interface Approval extends PermissionSet {
  name: string;
  feature?: string;
  request?: string;
  requestUID?: string;
  approvedBy?: string;
  approvedAt?: string;
  expiresAt?: string;
  /** It counts only for what a different person has approved too. */
  needsSecond?: boolean;
  countsAs?: string;
  delegate?: boolean;
  /** Positions in `permissions` of the entries that the approver held only in the namespaces that they name. */
  localEntries?: readonly number[];
}

/**
 * Whether an approval's entry counts in a namespace that it names. A namespace that is made again belongs to other
 * people, so only an approver who held the rules cluster-wide can speak for one that is younger than the approval.
 */
export function countsIn(
  { approvedAt, localEntries }: Pick<Approval, 'approvedAt' | 'localEntries'>,
  position: number,
  createdAt: string | undefined,
): boolean {
  if (!localEntries?.includes(position) || createdAt === undefined) return true;
  return existedAt(approvedAt ?? '', createdAt);
}

export const existedAt = (time: string, createdAt: string): boolean =>
  Date.parse(createdAt) <= Date.parse(time) + CLOCK_SLACK_MS;

/** The approver's time comes from another clock than the namespace's. Deleting a namespace takes longer than this. */
const CLOCK_SLACK_MS = 2000;

/** The namespaces in which an entry of `permissions` still counts. `createdAt` is undefined for one that is absent. */
export function liveNamespaces(
  { metadata, spec, status }: PermissionApproval,
  position: number,
  createdAt: (namespace: string) => string | undefined,
): string[] {
  const isLocal = status?.localEntries?.includes(position) ?? false;
  return (spec.permissions?.[position]?.namespaces ?? [metadata.namespace!]).filter((name) => {
    const created = createdAt(name);
    // One that is absent can only come back younger.
    return created === undefined ? !isLocal : countsIn(status ?? {}, position, created);
  });
}

/** Why a stamp does not show that the webhook admitted this very object. */
export type StampProblem = 'absent' | 'mismatched' | 'copied';

/** Infinity if it never does. An unreadable time counts as past. */
export const expiryOf = ({ expiresAt }: { expiresAt?: string }): number =>
  expiresAt === undefined ? Infinity : Date.parse(expiresAt) || 0;
