import { referredRole } from '../api/rbac-builders.js';
import { withAggregated } from '../rbac/aggregation.js';
import { newBudget } from '../rbac/budget.js';
import { BUILTIN_ROLES } from '../rbac/builtins.js';
import { groupBy } from '../util/collections.js';
import type { PolicyRule } from '../rbac/rule.js';
import { aggregationLabel, USER_FACING_ROLES, type Subject } from '../rbac/subject.js';
import type { BindingDefinition, RbacObjects, RoleDefinition } from './rbac-objects.js';

/** One way in which roles reach a subject: through a binding, an aggregation label, or a built-in role's name. */
export interface Use {
  subject: Subject;
  namespace: string | null;
  /** The roles whose rules it gets, aggregated ones included. Empty when the role is from outside the package. */
  roles: RoleDefinition[];
  via: string;
  binding?: BindingDefinition;
  /** The role overwrites a built-in one. */
  takesName?: boolean;
}

const builtinRoles: readonly RoleDefinition[] = BUILTIN_ROLES.map((role) => ({
  ...role,
  rules: role.rules.map((rule) => ({ rule })),
}));
/** A package may have a slash in a role's name, and with `keyOf` such a ClusterRole would pass for a Role. */
export const keyOfRole = ({ namespace = '', name }: { namespace?: string; name: string }): string =>
  `${namespace}/${name}`;
const builtinKeys = new Set(builtinRoles.map(keyOfRole));

export const titleOfRole = ({ name, namespace, manifest }: RoleDefinition): string =>
  manifest?.title ?? `${manifest ? '' : 'built-in '}${namespace ? 'Role' : 'ClusterRole'} ${name}`;

const titleOfBinding = ({ name, manifest }: BindingDefinition): string =>
  manifest.title ?? `${manifest.object.kind} ${name}`;

/** Adds to some roles all that they aggregate from the package's roles and the built-in ones. */
export function aggregatorFor(
  roles: readonly RoleDefinition[],
): (start: readonly RoleDefinition[]) => RoleDefinition[] {
  const pool = [...roles, ...builtinRoles].filter((role) => !role.namespace);
  const spend = newBudget('the roles aggregate each other in too many ways to resolve');
  return (start) => withAggregated(start, pool, spend);
}

export const writtenRules = (roles: readonly RoleDefinition[]): PolicyRule[] =>
  roles.flatMap((role) => role.rules.map(({ rule }) => rule));

/** The rules of one of the package's roles or a built-in one, aggregation included. */
export function rulesOfRole(
  roles: readonly RoleDefinition[],
  ref: { name: string; namespace?: string },
): PolicyRule[] | undefined {
  const named = [...roles, ...builtinRoles].filter((role) => keyOfRole(role) === keyOfRole(ref));
  return named.length > 0 ? writtenRules(aggregatorFor(roles)(named)) : undefined;
}

export function usesOf({ roles, bindings }: RbacObjects): Use[] {
  const byKey = groupBy([...roles, ...builtinRoles], keyOfRole);
  const aggregate = aggregatorFor(roles);
  const resolved = new Map<string, RoleDefinition[]>();
  const resolve = (key: string): RoleDefinition[] => {
    if (!resolved.has(key)) resolved.set(key, aggregate(byKey.get(key) ?? []));
    return resolved.get(key)!;
  };

  const bound = bindings.flatMap((binding) => {
    const { namespace } = binding;
    const reached = resolve(keyOfRole(referredRole(binding)));
    return binding.subjects.map((subject): Use => ({
      subject,
      namespace: namespace ?? null,
      roles: reached,
      via: titleOfBinding(binding),
      binding,
    }));
  });

  const unbound = roles.flatMap((role) => {
    const { name, namespace, labels } = role;
    const useBy = (subject: Subject, via: string): Use => ({
      subject,
      namespace: namespace ?? null,
      roles: aggregate([role]),
      via,
    });
    const labelled = USER_FACING_ROLES.filter((target) => labels?.[aggregationLabel(target)] === 'true').map((target) =>
      useBy({ kind: 'ClusterRole', name: target }, `the label aggregate-to-${target}`),
    );
    if (!builtinKeys.has(keyOfRole(role))) return labelled;
    const builtin: Subject = namespace ? { kind: 'Role', name, namespace } : { kind: 'ClusterRole', name };
    return [...labelled, { ...useBy(builtin, 'the name of a built-in role'), takesName: true }];
  });
  return [...bound, ...unbound];
}
