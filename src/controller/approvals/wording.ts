// What plans and requests say about themselves.
import type { PermissionPlan } from '../../api/approval-kinds.js';
import { shownPermissions } from '../../api/permission-entries.js';
import type { PermissionSet } from '../../api/permission-schema.js';
import { risksOf } from '../../rbac/risks.js';
import type { PolicyRule } from '../../rbac/rule.js';
import { formatSubject } from '../../rbac/subject.js';
import { count, describeRule, listOf, placeOf } from '../../rbac/words.js';
import type { PartResult } from './evaluate.js';

type RoleLookup = (name: string) => PolicyRule[] | undefined;

const SUMMARY_LENGTH = 300;

/** The worst risk in a set, and its first permission: the one behind that risk, if there is one. */
export function headline(
  set: PermissionSet,
  home: string,
  rulesOfRole: RoleLookup,
): { risk: NonNullable<PermissionPlan['status']>['risk']; subject: string; first: string } {
  const { grants } = shownPermissions(set, home, rulesOfRole);
  const [worst] = risksOf(grants);
  const grant = worst
    ? { subject: worst.subject!, namespace: worst.namespace ?? null, rules: worst.rules! }
    : grants[0];
  if (!grant) return { risk: undefined, subject: 'It', first: 'follow an empty role' };
  const others = grants.reduce((sum, { rules }) => sum + rules.length, 0) - 1;
  const first = `${describeRule(grant.rules[0]!, 3)} ${placeOf(grant)}`.slice(0, SUMMARY_LENGTH);
  return {
    risk: worst?.level,
    subject: formatSubject(grant.subject),
    first: others > 0 ? `${first}, and ${count(others, 'more rule')}` : first,
  };
}

export const ceilingsBehind = ({ outcomes }: PartResult): string =>
  listOf([...new Set(outcomes.filter(({ removed }) => removed.length > 0).flatMap(({ ceilings }) => ceilings))], 3);

/** Why a part cannot be granted as it stands, whatever is approved. */
export function obstacle(part: PartResult): string {
  if (part.failure) return part.failure;
  if (part.unresolved.length > 0)
    return `it follows ClusterRole ${part.unresolved[0]}, which does not exist or is one of Remit's own`;
  return `${ceilingsBehind(part)} removes part of it, and a feature is granted whole or not at all`;
}

export const approveCommand = (namespace: string, request: string, feature?: string): string =>
  `remit approve ${request} -n ${namespace}${feature ? ` --feature ${feature}` : ''}`;
