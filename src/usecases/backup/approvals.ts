// A restored approval is a new one, in an admin's name. So only what grants today may be saved, and only as far as it does.
import {
  PERMISSION_APPROVAL,
  PERMISSION_PLAN,
  PERMISSION_REQUEST,
  type PermissionApproval,
} from '../../api/approval-kinds.js';
import { ANNOTATIONS, GROUP } from '../../api/names.js';
import { NAMESPACE, type KubeObject } from '../../api/objects.js';
import type { PermissionEntry } from '../../api/permission-schema.js';
import type { KubeClient } from '../../kube/client.js';
import { existedAt, liveNamespaces } from '../../model/approval.js';
import type { Omission } from '../../model/backup.js';
import { approverOf } from '../../model/seconding.js';
import { countsFor, type Asking } from '../../model/timed-access.js';
import { sameJson } from '../../util/collections.js';
import { portable } from './portable.js';
import { byKey, ofKind } from './snapshot.js';

interface Narrowed {
  approvals: PermissionApproval[];
  omissions: Omission[];
}

/** For people to read; nothing is decided by them. */
const FIRST_APPROVED = { by: `${GROUP}/first-approved-by`, at: `${GROUP}/first-approved-at` };

export const requestKeyOf = ({ metadata, spec }: PermissionApproval): string => `${metadata.namespace}/${spec.request}`;

/** An unreadable time counts as past. */
export const hasExpired = ({ spec: { expiresAt } }: PermissionApproval, time: number): boolean =>
  expiresAt !== undefined && !(Date.parse(expiresAt) > time);

function whyVoid(
  approval: PermissionApproval,
  asking: Asking,
  time: number,
): 'unchecked' | 'invalid' | 'expired' | 'uncounted' | undefined {
  const { metadata, spec, status } = approval;
  if (!status || status.checkedUID !== metadata.uid) return 'unchecked';
  if (status.phase === 'Invalid') return 'invalid';
  if (status.phase === 'Expired' || hasExpired(approval, time)) return 'expired';
  // Timed access goes by who approved which request and when, and a restore changes all three.
  const isUncounted = spec.expiresAt && !countsFor(asking, { ...spec, ...status, name: metadata.name });
  return isUncounted ? 'uncounted' : undefined;
}

/** A saved approval without the namespaces in which its local entries, given at `approvedAt`, have stopped counting. */
function withoutEnded(
  approval: PermissionApproval,
  { approvedAt, localEntries = [], needsSecond, countsAs }: NonNullable<PermissionApproval['status']>,
  createdAt: ReadonlyMap<string, string | undefined>,
): Narrowed {
  const judged = { ...approval, status: { approvedAt, localEntries } };
  const [permissions, local, ended]: [PermissionEntry[], number[], string[]] = [[], [], []];
  for (const [position, entry] of (approval.spec.permissions ?? []).entries()) {
    if (!localEntries.includes(position)) {
      permissions.push(entry);
      continue;
    }
    const live = new Set(liveNamespaces(judged, position, (name) => createdAt.get(name)));
    ended.push(...(entry.namespaces ?? [approval.metadata.namespace!]).filter((name) => !live.has(name)));
    if (live.size === 0) continue;
    local.push(permissions.length);
    permissions.push({ ...entry, namespaces: entry.namespaces?.filter((name) => live.has(name)) });
  }
  const conditions = {
    ...(local.length > 0 && { localEntries: local }),
    ...(needsSecond && { needsSecond, countsAs }),
  };
  const status = Object.keys(conditions).length > 0 ? conditions : undefined;
  if (ended.length === 0) return { approvals: [{ ...approval, status }], omissions: [] };
  return {
    approvals: [{ ...approval, spec: { ...approval.spec, permissions }, status }],
    omissions: [{ approval, cause: 'namespaces', namespaces: [...new Set(ended)] }],
  };
}

export const creationTimes = (namespaces: readonly KubeObject[]): Map<string, string | undefined> =>
  new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.creationTimestamp]));

const joined = (results: readonly Narrowed[]): Narrowed => ({
  approvals: results.flatMap(({ approvals }) => approvals),
  omissions: results.flatMap(({ omissions }) => omissions),
});

function withFirstApprover(approval: PermissionApproval): PermissionApproval {
  const saved = portable(approval);
  const { approvedBy = '', approvedAt = '', needsSecond } = approval.status ?? {};
  const annotations = {
    [FIRST_APPROVED.by]: approvedBy,
    [FIRST_APPROVED.at]: approvedAt,
    ...saved.metadata.annotations,
    ...(needsSecond && { [ANNOTATIONS.needsSecond]: 'true' }),
  };
  return { ...saved, metadata: { ...saved.metadata, annotations } };
}

/** Timed access from an earlier release is saved as today's is, so that a restore ties it to its request. */
const tiedTo = ({ uid, access }: Asking, approval: PermissionApproval): PermissionApproval =>
  access && approval.spec.expiresAt ? { ...approval, spec: { ...approval.spec, requestUID: uid } } : approval;

export function approvalsToSave(objects: readonly KubeObject[], time: number): Narrowed {
  const createdAt = creationTimes(ofKind(NAMESPACE, objects));
  const requests = byKey(ofKind(PERMISSION_REQUEST, objects));
  const timed = ofKind(PERMISSION_PLAN, objects).filter(({ spec }) => spec.endsAt);
  const granted = new Set(timed.map(({ metadata }) => metadata.ownerReferences?.[0]?.uid));
  return joined(
    ofKind(PERMISSION_APPROVAL, objects).map((approval) => {
      const { metadata, spec } = requests.get(requestKeyOf(approval)) ?? {};
      const uid = metadata?.uid;
      const asking = {
        uid,
        createdAt: metadata?.creationTimestamp,
        access: spec?.access,
        wasGranted: granted.has(uid),
      };
      const cause = whyVoid(approval, asking, time);
      return cause
        ? { approvals: [], omissions: [{ approval, cause }] }
        : withoutEnded(
            withFirstApprover(tiedTo(asking, approval)),
            { ...approval.status, countsAs: approverOf(approval.status!) },
            createdAt,
          );
    }),
  );
}

/** Without the approvals, and parts of them, whose namespaces have been deleted since that time. */
export function approvalsLeft(saved: readonly KubeObject[], present: readonly KubeObject[], since: string): Narrowed {
  const createdAt = creationTimes(ofKind(NAMESPACE, present));
  return joined(
    ofKind(PERMISSION_APPROVAL, saved).map((approval): Narrowed => {
      const home = createdAt.get(approval.metadata.namespace!);
      return home !== undefined && existedAt(since, home)
        ? withoutEnded(approval, { ...approval.status, approvedAt: since }, createdAt)
        : { approvals: [], omissions: [{ approval, cause: 'home' }] };
    }),
  );
}

/** A saved approval as it is created: bound to today's request if it is for timed access, and stating its local entries. */
export function toCreate(approval: PermissionApproval, request: KubeObject | undefined): PermissionApproval {
  const { metadata, spec, status } = approval;
  const local = status?.localEntries && { [ANNOTATIONS.localEntries]: status.localEntries.join() };
  return {
    ...approval,
    metadata: { ...metadata, annotations: { ...metadata.annotations, ...local } },
    spec: { ...spec, requestUID: spec.requestUID && (request?.metadata.uid ?? spec.requestUID) },
  };
}

/**
 * An entry that ended with its namespace goes on doing so, although the admin who restored it holds it everywhere.
 * And an approval needs a second exactly if it did, and counts as that of whoever first gave it.
 */
export async function restoreConditions(
  client: KubeClient,
  { metadata, status: present = {} }: PermissionApproval,
  { status: saved = {} }: PermissionApproval,
): Promise<void> {
  const { localEntries = present.localEntries, needsSecond, countsAs } = saved;
  if (sameJson([localEntries, needsSecond, countsAs], [present.localEntries, present.needsSecond, present.countsAs]))
    return;
  const status = { localEntries, needsSecond: needsSecond ?? null, countsAs: countsAs ?? null };
  await client.patch(PERMISSION_APPROVAL, metadata, { status }, 'status');
}
