// What the replicas tell each other about the writes that they have admitted.
import { PERMISSION_CEILING } from '../../api/approval-kinds.js';
import { hashOf } from '../../api/names.js';
import { NAMESPACE, type KubeObject } from '../../api/objects.js';
import { APPROVAL_POLICY } from '../../api/people-kinds.js';
import { ORGANIZATION_ROLE_TEMPLATE } from '../../api/tenancy-kinds.js';
import { HELM_OWNER } from '../../model/origin.js';
import type { Grant } from '../../rbac/grant.js';
import { EVERYTHING } from '../../rbac/rule.js';
import { jsonBytes, KIB } from '../../util/size.js';
import { ALL_ACCOUNTS, type BindingVersion, type RoleVersion } from './rbac-versions.js';
import type { RbacKind } from './stored-rbac.js';

/** A write of a role or binding that was admitted, and may yet be stored. */
export interface AdmittedWrite {
  kind: RbacKind;
  key: string;
  /** Of a new object. Absent where several equal creations are under way. */
  uid?: string;
  /** The version that an update replaces. The API server admits it anew if that has changed. */
  base?: number;
  role?: RoleVersion;
  binding?: BindingVersion;
}

/** A release that the first door admitted. Its own writes pass the second door on the same grounds. */
export interface AdmittedRelease {
  by: string;
  name: string;
  namespace: string;
  /** The hashes of its roles and bindings, and of the objects by which it may decide on others' grants. */
  objects: string[];
  held: Grant[];
}

export const objectHash = (isBinding: boolean, key: string): string => hashOf([isBinding, key]).slice(0, 12);

const CLUSTER_SCOPED = [NAMESPACE.kind, PERMISSION_CEILING.kind, APPROVAL_POLICY.kind, ORGANIZATION_ROLE_TEMPLATE.kind];

/** `home` is where Helm puts an object that names no namespace, and `owner` the release whose mark it gives the object. */
export function policyHash(
  { kind, metadata }: KubeObject,
  home = '',
  owner = metadata.annotations?.[HELM_OWNER.name],
): string {
  const namespace = CLUSTER_SCOPED.includes(kind) ? '' : metadata.namespace || home;
  return hashOf([kind, metadata.name, namespace, owner]).slice(0, 12);
}

export interface Entry {
  /** Whose share of the room it takes. */
  account: string;
  /** By the API server's clock. */
  since: number;
  until: number;
  write?: AdmittedWrite;
  release?: AdmittedRelease;
}

export interface Page {
  entries: Entry[];
  /** For each kind, the last change that the writer had seen. What it saw stored, it has dropped from `entries`. */
  seen: Partial<Record<RbacKind, number>>;
  seenUntil: number;
}

/** The API server gives up on a write after 34 s. */
export const WRITE_LIFETIME_MS = 60_000;
/** Twice as long as Helm waits for a hook by default. */
export const RELEASE_LIFETIME_MS = 600_000;

/** An object's annotations hold 256 KiB. */
const ROOM_BYTES = 240 * KIB;

export const EMPTY_PAGE: Page = { entries: [], seen: {}, seenUntil: 0 };

/** A page that someone has damaged is written anew, and whatever else is wrong with it ends with its lifetime. */
export function parsePage(text: string | undefined, now: number): Page {
  const endsInTime = (until: number): boolean => until <= now + RELEASE_LIFETIME_MS + WRITE_LIFETIME_MS;
  try {
    const page = JSON.parse(text ?? '') as Page;
    const isSound = page.seen && endsInTime(page.seenUntil) && page.entries.every(({ until }) => endsInTime(until));
    return isSound ? page : EMPTY_PAGE;
  } catch {
    return EMPTY_PAGE;
  }
}

/** The entry with the worst that it could hold in place of what it does. */
function abridged(entry: Entry): Entry {
  const { write, release } = entry;
  if (release) return { ...entry, release: { ...release, held: [] } };
  const role = write!.role && { ...write!.role, rules: EVERYTHING };
  const binding = write!.binding && { ...write!.binding, subjects: [{ kind: 'Group' as const, name: ALL_ACCOUNTS }] };
  return { ...entry, write: { ...write!, role, binding } };
}

/** The entry as it fits beside the others, if it does. No account gets more than a quarter of what the rest leave. */
export function fitted(entry: Entry, others: readonly Entry[]): Entry | undefined {
  const own = jsonBytes(others.filter(({ account }) => account === entry.account));
  const free = ROOM_BYTES - (jsonBytes(others) - own);
  if (own + jsonBytes(entry) <= free / 6) return entry;
  return own + jsonBytes(abridged(entry)) <= free / 4 ? abridged(entry) : undefined;
}
