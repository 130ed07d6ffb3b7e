import type { Spend } from './budget.js';
import { selects, type LabelSelector } from './selector.js';

export interface Aggregating {
  labels?: Readonly<Record<string, string>>;
  selectors?: readonly LabelSelector[];
}

/** `roles`, and every role of `pool` that their aggregation rules pull in, through any chain. */
export function withAggregated<Role extends Aggregating>(
  roles: readonly Role[],
  pool: readonly Role[],
  spend?: Spend,
): Role[] {
  const reached = new Set(roles);
  for (const { selectors } of reached) {
    if (!selectors) continue;
    spend?.(selectors.length * pool.length);
    for (const role of pool) if (selectors.some((selector) => selects(selector, role.labels))) reached.add(role);
  }
  return [...reached];
}
