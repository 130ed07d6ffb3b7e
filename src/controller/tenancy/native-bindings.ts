import { BUDGETS } from '../../api/limits.js';
import { keyOf } from '../../api/objects.js';
import { ownerOf } from '../../api/owners.js';
import { roleKeyOf } from '../../api/rbac-builders.js';
import type { ConditionState } from '../../model/conditions.js';
import { StepBudget } from '../../rbac/budget.js';
import { isUrlRule } from '../../rbac/rule.js';
import { nativeBindings } from '../../report/tenant-conditions.js';
import { weakCache } from '../../util/collections.js';
import type { Context } from '../runtime/context.js';
import { isOverBudget } from '../runtime/storage-budgets.js';
import { Index, replaying } from '../runtime/tracking.js';
import { underCeiling, type CeilingCut } from './ceiling-cut.js';
import { TenancyModel, tenantScopeOf } from './model.js';
import type { OrganizationView } from './views.js';

/** No ceiling can follow a native binding, so the most that Remit can do is to point it out. */
export function nativeBindingCheck(
  { caches }: Context,
  model: TenancyModel,
): (organization: OrganizationView) => ConditionState {
  const bindings = new Index(
    replaying(caches.roleBindings),
    (binding) =>
      ownerOf(binding) || !(binding.subjects?.length || isOverBudget(binding)) ? [] : [binding.metadata.namespace!],
    (binding) => ({ key: keyOf(binding.metadata), role: roleKeyOf(binding) }),
  );
  const [roles, clusterRoles] = [caches.roles, caches.clusterRoles].map(
    (cache) =>
      new Index(
        cache,
        (role) => (ownerOf(role) ? [] : [keyOf(role.metadata)]),
        (role) => ({ isUnknown: isOverBudget(role), rules: (role.rules ?? []).filter((rule) => !isUrlRule(rule)) }),
      ),
  );

  return (organization) => {
    const ceilings = model.ceilingsOf(organization);
    const budget = new StepBudget(BUDGETS.stepsPerObject);
    // A role that thousands of namespaces bind is charged once.
    const cuts = weakCache<CeilingCut>();
    const beyond = model.placesOf(organization).flatMap((place) =>
      bindings.all(place.namespace).flatMap(({ key, role }) => {
        const found = (role.includes('/') ? roles : clusterRoles)!.one(role);
        if (!found) return [];
        const ceiling = ceilings[tenantScopeOf(place)];
        const { rejectedRules, failure } = cuts([found, ceiling], () => underCeiling(found.rules, ceiling, budget));
        if (found.isUnknown || failure) return [{ key }];
        return rejectedRules.length > 0 ? [{ key, excess: rejectedRules }] : [];
      }),
    );
    return nativeBindings(beyond);
  };
}
