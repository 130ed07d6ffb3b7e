import type * as definitions from './approval-definitions.js';
import type { ObjectOf } from './definition.js';
import { ownKind } from './own-kinds.js';

export type PermissionRequest = ObjectOf<typeof definitions.PERMISSION_REQUEST_DEFINITION>;
export type PermissionPlan = ObjectOf<typeof definitions.PERMISSION_PLAN_DEFINITION>;
export type PermissionApproval = ObjectOf<typeof definitions.PERMISSION_APPROVAL_DEFINITION>;
export type PermissionCeiling = ObjectOf<typeof definitions.PERMISSION_CEILING_DEFINITION>;

export const PERMISSION_REQUEST = ownKind<PermissionRequest>('PermissionRequest');
export const PERMISSION_PLAN = ownKind<PermissionPlan>('PermissionPlan');
export const PERMISSION_APPROVAL = ownKind<PermissionApproval>('PermissionApproval');
export const PERMISSION_CEILING = ownKind<PermissionCeiling>('PermissionCeiling');

export type PlanPhase = NonNullable<PermissionPlan['status']>['phase'];

/** In every other mode, Remit writes no RBAC for the request. */
export const isInGrantMode = ({ mode = 'Grant' }: PermissionRequest['spec']): boolean => mode === 'Grant';
