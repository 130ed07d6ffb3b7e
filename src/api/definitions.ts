import * as approval from './approval-definitions.js';
import type { Definition } from './definition.js';
import * as people from './people-definitions.js';
import * as tenancy from './tenancy-definitions.js';

export const DEFINITIONS: readonly Definition[] = [
  approval.PERMISSION_REQUEST_DEFINITION,
  approval.PERMISSION_PLAN_DEFINITION,
  approval.PERMISSION_APPROVAL_DEFINITION,
  approval.PERMISSION_CEILING_DEFINITION,
  tenancy.ORGANIZATION_DEFINITION,
  tenancy.PROJECT_DEFINITION,
  tenancy.ORGANIZATION_ROLE_TEMPLATE_DEFINITION,
  tenancy.ORGANIZATION_ROLE_DEFINITION,
  tenancy.ORGANIZATION_ROLE_BINDING_DEFINITION,
  tenancy.PROJECT_ROLE_TEMPLATE_DEFINITION,
  tenancy.PROJECT_ROLE_DEFINITION,
  tenancy.PROJECT_ROLE_BINDING_DEFINITION,
  people.APPROVAL_POLICY_DEFINITION,
  people.PERMISSION_RECORD_DEFINITION,
];
