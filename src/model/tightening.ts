// Every ceiling and policy that selects a namespace applies, so a new or stricter one can only take away.
import { PERMISSION_CEILING, type PermissionCeiling } from '../api/approval-kinds.js';
import { parseDuration } from '../api/duration.js';
import { isKind, type KubeObject } from '../api/objects.js';
import { APPROVAL_POLICY, type ApprovalPolicy } from '../api/people-kinds.js';
import { covers } from '../rbac/algebra.js';
import { rankOf } from '../rbac/level.js';
import { sameJson } from '../util/collections.js';

type Ceiling = PermissionCeiling['spec'];
type Policy = ApprovalPolicy['spec'];

const isNoHigher = (now: Ceiling, before: Ceiling): boolean =>
  sameJson(now.namespaceSelector, before.namespaceSelector) &&
  covers(before.maximumPermissions ?? [], now.maximumPermissions ?? []) &&
  covers(before.maximumClusterPermissions ?? [], now.maximumClusterPermissions ?? []);

const levelsForTwo = ({ twoApproversFrom: level }: Policy): number => (level ? rankOf(level) + 1 : 0);
const longestMs = ({ maximumAccessDuration: span }: Policy): number => (span ? parseDuration(span) : Infinity);

const isNoLooser = (now: Policy, before: Policy): boolean =>
  sameJson(now.namespaceSelector, before.namespaceSelector) &&
  levelsForTwo(now) >= levelsForTwo(before) &&
  longestMs(now) <= longestMs(before) &&
  (now.barServiceAccounts === true || !before.barServiceAccounts);

/** `old` is the object that the write replaces. It is false for any other kind. */
export function onlyTightens(object: KubeObject, old: KubeObject | undefined): boolean {
  if (isKind(PERMISSION_CEILING, object)) return !old || isNoHigher(object.spec, (old as PermissionCeiling).spec);
  return isKind(APPROVAL_POLICY, object) && (!old || isNoLooser(object.spec, (old as ApprovalPolicy).spec));
}
