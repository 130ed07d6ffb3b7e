import { PERMISSION_APPROVAL, PERMISSION_PLAN, PERMISSION_REQUEST } from '../api/approval-kinds.js';
import { GROUP } from '../api/names.js';
import type { KubeObject } from '../api/objects.js';
import { APPROVAL_POLICY, PERMISSION_RECORD } from '../api/people-kinds.js';
import { roleObject } from '../api/rbac-builders.js';
import { on } from '../rbac/rule.js';
import { aggregationLabel } from '../rbac/subject.js';
import { READ_VERBS, RESOURCE_VERBS } from '../rbac/verbs.js';

const READ_ALL = on(GROUP, [PERMISSION_REQUEST.plural, PERMISSION_PLAN.plural, PERMISSION_APPROVAL.plural], READ_VERBS);

/** Roles for people. A request grants nothing, so editors may write one; approving and creating tenants are bound on purpose. */
export const USER_ROLES: KubeObject[] = [
  roleObject({ name: 'remit-viewer', labels: { [aggregationLabel('view')]: 'true' } }, [READ_ALL]),
  roleObject({ name: 'remit-requester', labels: { [aggregationLabel('edit')]: 'true' } }, [
    on(GROUP, [PERMISSION_REQUEST.plural], RESOURCE_VERBS),
  ]),
  roleObject({ name: 'remit-approver' }, [
    READ_ALL,
    on(GROUP, [PERMISSION_APPROVAL.plural], ['create', 'patch', 'delete']),
    on(GROUP, [PERMISSION_REQUEST.plural], ['patch']),
  ]),
  roleObject({ name: 'remit-access-requester' }, [READ_ALL, on(GROUP, [PERMISSION_REQUEST.plural], ['create'])]),
  roleObject({ name: 'remit-auditor' }, [
    READ_ALL,
    on(GROUP, [PERMISSION_RECORD.plural, APPROVAL_POLICY.plural], READ_VERBS),
  ]),
  roleObject({ name: 'remit-organization-creator' }, [on(GROUP, ['organizations'], ['create'])]),
];
