import type * as definitions from './people-definitions.js';
import type { ObjectOf } from './definition.js';
import { GROUP } from './names.js';
import { ownKind } from './own-kinds.js';

export type ApprovalPolicy = ObjectOf<typeof definitions.APPROVAL_POLICY_DEFINITION>;
export type PermissionRecord = ObjectOf<typeof definitions.PERMISSION_RECORD_DEFINITION>;

export const APPROVAL_POLICY = ownKind<ApprovalPolicy>('ApprovalPolicy');
export const PERMISSION_RECORD = ownKind<PermissionRecord>('PermissionRecord');

export const RECORD_ACTIONS = [
  'Requested',
  'Held',
  'Approved',
  'Rejected',
  'Declined',
  'Resumed',
  'Revoked',
  'Expired',
  'Unapproved',
] as const;
export type RecordAction = (typeof RECORD_ACTIONS)[number];

/** The API server filters by these, so that no reader has to fetch every record. */
export const RECORD_LABELS = {
  namespace: `${GROUP}/namespace`,
  request: `${GROUP}/request`,
  action: `${GROUP}/action`,
  /** A hash, since a user's name need not be a valid label. */
  actor: `${GROUP}/actor`,
  /** In seconds since 1970. */
  time: `${GROUP}/time`,
  /** As how many records it counts towards the limit. */
  weight: `${GROUP}/weight`,
  /** Identifies what the record is about, for as long as that lasts. Such a record is never pruned. */
  standing: `${GROUP}/standing`,
} as const;
