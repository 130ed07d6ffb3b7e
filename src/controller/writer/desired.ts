import { hashOf, RBAC_PREFIX, slug } from '../../api/names.js';
import type { PolicyRule } from '../../rbac/rule.js';
import type { Subject } from '../../rbac/subject.js';

/** With a namespace a Role, and without one a ClusterRole. */
export interface DesiredRole {
  name: string;
  namespace?: string;
  rules: PolicyRule[];
  /** The built-in role that it is aggregated into. */
  aggregateTo?: string;
}

/** With a namespace a RoleBinding, and without one a ClusterRoleBinding. It has its role's name. */
export interface DesiredBinding {
  name: string;
  namespace?: string;
  roleKind: 'Role' | 'ClusterRole';
  subjects: Subject[];
}

/** All the RBAC that one owner should have. A binding may name a role of another owner. */
export interface Desired {
  roles: DesiredRole[];
  bindings: DesiredBinding[];
}

/** A readable stem, and a hash of `identity` that keeps distinct inputs apart. Never of the rules, which change. */
export const rbacName = (stem: readonly string[], identity: unknown): string =>
  `${RBAC_PREFIX}${stem.map((part) => slug(part, 40)).join(':')}:${hashOf(identity)}`;

/** A role that is bound in the one scope where it lives. */
export function addBoundRole(desired: Desired, role: DesiredRole, subjects: Subject[]): void {
  desired.roles.push(role);
  if (subjects.length > 0)
    desired.bindings.push({
      name: role.name,
      namespace: role.namespace,
      roleKind: role.namespace ? 'Role' : 'ClusterRole',
      subjects,
    });
}
