// Where Remit's kinds are served. Their schemas are apart, since building those would slow every start.
import { API_VERSION } from './names.js';
import { kindOf, type Kind, type KubeObject } from './objects.js';

const served = (kind: string, scope: 'namespace' | 'cluster', plural = `${kind.toLowerCase()}s`): Kind =>
  kindOf(API_VERSION, kind, plural, scope === 'namespace');

/** The kinds from which today's access follows. Without one of them, the controller changes nothing. */
export const ACCESS_KINDS: readonly Kind[] = [
  served('PermissionRequest', 'namespace'),
  served('PermissionPlan', 'namespace'),
  served('PermissionApproval', 'namespace'),
  served('PermissionCeiling', 'cluster'),
  served('Organization', 'cluster'),
  served('Project', 'namespace'),
  served('OrganizationRoleTemplate', 'cluster'),
  served('OrganizationRole', 'namespace'),
  served('OrganizationRoleBinding', 'namespace'),
  served('ProjectRoleTemplate', 'namespace'),
  served('ProjectRole', 'namespace'),
  served('ProjectRoleBinding', 'namespace'),
];

/** A policy bears only on later approvals and a record on nothing, so their CRDs may come later or go first. */
export const OWN_KINDS: readonly Kind[] = [
  ...ACCESS_KINDS,
  served('ApprovalPolicy', 'cluster', 'approvalpolicies'),
  served('PermissionRecord', 'cluster'),
];

export const ownKind = <T extends KubeObject>(name: string): Kind<T> =>
  OWN_KINDS.find(({ kind }) => kind === name) as Kind<T>;
