import type * as definitions from './tenancy-definitions.js';
import type { ObjectOf } from './definition.js';
import { ownKind } from './own-kinds.js';

export type Organization = ObjectOf<typeof definitions.ORGANIZATION_DEFINITION>;
export type Project = ObjectOf<typeof definitions.PROJECT_DEFINITION>;
export type OrganizationRoleTemplate = ObjectOf<typeof definitions.ORGANIZATION_ROLE_TEMPLATE_DEFINITION>;
export type ProjectRoleTemplate = ObjectOf<typeof definitions.PROJECT_ROLE_TEMPLATE_DEFINITION>;
export type OrganizationRole = ObjectOf<typeof definitions.ORGANIZATION_ROLE_DEFINITION>;
export type ProjectRole = ObjectOf<typeof definitions.PROJECT_ROLE_DEFINITION>;
export type TenantBinding = ObjectOf<typeof definitions.ORGANIZATION_ROLE_BINDING_DEFINITION>;

export const ORGANIZATION = ownKind<Organization>('Organization');
export const PROJECT = ownKind<Project>('Project');
export const ORGANIZATION_ROLE_TEMPLATE = ownKind<OrganizationRoleTemplate>('OrganizationRoleTemplate');
export const PROJECT_ROLE_TEMPLATE = ownKind<ProjectRoleTemplate>('ProjectRoleTemplate');
export const ORGANIZATION_ROLE = ownKind<OrganizationRole>('OrganizationRole');
export const PROJECT_ROLE = ownKind<ProjectRole>('ProjectRole');
export const ORGANIZATION_ROLE_BINDING = ownKind<TenantBinding>('OrganizationRoleBinding');
export const PROJECT_ROLE_BINDING = ownKind<TenantBinding>('ProjectRoleBinding');

export const SCOPES = ['Organization', 'Project'] as const;
export type TenantScope = (typeof SCOPES)[number];
export type RoleKind = 'OrganizationRole' | 'ProjectRole';
