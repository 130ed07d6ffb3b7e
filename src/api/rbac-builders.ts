import type { PolicyRule } from '../rbac/rule.js';
import { canonicalSubject, type Subject } from '../rbac/subject.js';
import { RBAC_GROUP } from '../rbac/verbs.js';
import {
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  keyOf,
  ROLE,
  ROLE_BINDING,
  typeMetaOf,
  type BindingObject,
  type BindingSubject,
  type ObjectMeta,
  type RoleObject,
} from './objects.js';

/** A Role where `metadata` has a namespace, and otherwise a ClusterRole. */
export function roleObject(metadata: ObjectMeta, rules: PolicyRule[]): RoleObject {
  return { ...typeMetaOf(metadata.namespace ? ROLE : CLUSTER_ROLE), metadata, rules };
}

/** A RoleBinding where `metadata` has a namespace, and otherwise a ClusterRoleBinding. */
export function bindingObject(
  metadata: ObjectMeta,
  roleRef: BindingObject['roleRef'],
  subjects: readonly Subject[],
): BindingObject {
  return {
    ...typeMetaOf(metadata.namespace ? ROLE_BINDING : CLUSTER_ROLE_BINDING),
    metadata,
    roleRef: { apiGroup: RBAC_GROUP, ...roleRef },
    subjects: subjects.map(({ kind, name, namespace }) =>
      kind === 'ServiceAccount' ? { kind, name, namespace } : ({ apiGroup: RBAC_GROUP, kind, name } as BindingSubject),
    ),
  };
}

/** A ServiceAccount with no namespace is in the binding's. */
export const subjectsOfBinding = ({ metadata, subjects = [] }: BindingObject): Subject[] =>
  subjects.map(({ kind, name, namespace }) =>
    canonicalSubject({ kind, name, namespace: namespace || metadata.namespace }),
  );

/** A binding, as it is stored or as it was read from a package. */
type Referring = { roleRef: { kind: string; name: string } } & (
  Pick<BindingObject, 'metadata'> | { namespace?: string | null }
);

/** The role that a binding refers to. A ClusterRole has no namespace, wherever it is bound. */
export function referredRole(binding: Referring): { name: string; namespace: string | undefined } {
  const { namespace } = 'metadata' in binding ? binding.metadata : binding;
  return {
    name: binding.roleRef.name,
    namespace: binding.roleRef.kind === 'Role' ? (namespace ?? undefined) : undefined,
  };
}

export const roleKeyOf = (binding: Referring): string => keyOf(referredRole(binding));
