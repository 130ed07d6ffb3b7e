import { knownGrants } from '../model/scoped-grant.js';
import { mergeUnresolved } from '../model/unresolved.js';
import { subjectKey } from '../rbac/subject.js';
import { uniqueBy } from '../util/collections.js';
import { accountsMovedTo, newAccountUses } from './borrowed-accounts.js';
import { withinCommandSteps } from './bounds.js';
import { compare, missingPermissions, type Comparison } from './compare.js';
import type { Package } from './package.js';
import { newPaths } from './paths/package-paths.js';
import type { World } from './paths/world.js';
import { withNarrowerMode } from './review.js';

/** What installing `after` would grant that `before` does not, and the reverse. */
export function diff(before: Package, after: Package, cluster?: World): Comparison {
  return withinCommandSteps(() => {
    const gain = missingPermissions(after, before);
    const gaining = gain.grants.map(({ subject }) => subject);
    const unresolved = mergeUnresolved([...gain.unresolved, ...accountsMovedTo(before, after, gaining, cluster)]);
    const [was, is] = [before, after].map((pkg) => ({ grants: knownGrants(pkg), pkg }));
    const comparison = compare(before, after, { ...gain, unresolved }, newPaths(is!, was, cluster));
    // A path is a gain even with no new rule, as when a pod that others may enter starts to carry a token.
    const widened = comparison.widened || Boolean(comparison.paths?.length);
    const moved = cluster ? [] : newAccountUses(before, after).map(({ account }) => account);
    return {
      ...comparison,
      widened,
      uncheckedAccounts: uniqueBy(moved, subjectKey),
      findings: withNarrowerMode(comparison.findings, after),
    };
  });
}
