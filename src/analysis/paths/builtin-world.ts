// The roles and bindings that every cluster has.
import { roleKeyOf } from '../../api/rbac-builders.js';
import { keyOf } from '../../api/objects.js';
import { withAggregated } from '../../rbac/aggregation.js';
import { BUILTIN_BINDINGS, BUILTIN_ROLES } from '../../rbac/builtins.js';
import { canonicalSubject } from '../../rbac/subject.js';
import type { Holding, KnownRole } from './world.js';

let roles: KnownRole[] | undefined;

export function builtinRoles(): KnownRole[] {
  return (roles ??= BUILTIN_ROLES.map((role) => ({
    name: role.name,
    namespace: role.namespace,
    rules: role.selectors ? withAggregated([role], BUILTIN_ROLES).flatMap(({ rules }) => rules) : role.rules,
  })));
}

export function builtinHoldings(): Holding[] {
  const byKey = new Map(builtinRoles().map((role) => [keyOf(role), role.rules]));
  return BUILTIN_BINDINGS.flatMap(({ name, namespace = null, roleRef, subjects }) =>
    subjects.map((subject) => ({
      subject: canonicalSubject(subject),
      namespace,
      rules: byKey.get(roleKeyOf({ roleRef, namespace })) ?? [],
      roleRef,
      binding: `${namespace === null ? 'Cluster' : ''}RoleBinding ${name}`,
    })),
  );
}
