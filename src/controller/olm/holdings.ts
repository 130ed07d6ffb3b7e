import { referredRole } from '../../api/rbac-builders.js';
import type { Package } from '../../analysis/package.js';
import { keyOf, type BindingObject } from '../../api/objects.js';
import { missing } from '../../rbac/algebra.js';
import { withinSteps } from '../../rbac/budget.js';
import { grantKey, type Grant } from '../../rbac/grant.js';
import type { PolicyRule } from '../../rbac/rule.js';
import type { Subject } from '../../rbac/subject.js';
import { RemitError } from '../../util/errors.js';
import { GATE_LIMITS } from './limits.js';
import type { LiveCluster, RolePlace } from './live-cluster.js';

/** A subject that a binding gives a role, in one namespace or in all. */
export interface Holding {
  subject: Subject;
  namespace: string | null;
  role: RolePlace;
}

export function holdingsOf(
  namespace: string | undefined,
  roleRef: BindingObject['roleRef'],
  subjects: Subject[],
): Holding[] {
  const role = referredRole({ roleRef, namespace });
  return subjects.map((subject) => ({ subject, namespace: namespace ?? null, role }));
}

export const plannedHoldings = ({ bindings }: Package): Holding[] =>
  bindings.flatMap(({ namespace, roleRef, subjects }) => holdingsOf(namespace, roleRef, subjects));

export const holdingKey = (holding: Holding): string => `${grantKey(holding)} ${keyOf(holding.role)}`;

/** What the stored roles give their holders. */
export async function grantsThrough(live: LiveCluster, holdings: readonly Holding[]): Promise<Grant[]> {
  const grants: Grant[] = [];
  let total = 0;
  for (const { subject, namespace, role } of holdings) {
    const rules = (await live.rulesOf(role)) ?? [];
    total += JSON.stringify(rules).length;
    if (total > 8 * GATE_LIMITS.requestBytes) throw new RemitError('its accounts hold more than a request can list');
    grants.push({ subject, namespace, rules });
  }
  return grants;
}

/** What of these rules the stored role does not allow. */
export async function newTo(live: LiveCluster, role: RolePlace, rules: PolicyRule[]): Promise<PolicyRule[]> {
  const held = (await live.rulesOf(role)) ?? [];
  return withinSteps(GATE_LIMITS.steps, () => missing(rules, held));
}
