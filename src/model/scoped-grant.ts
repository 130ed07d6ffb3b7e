import type { Permissions } from './unresolved.js';
import { canonical } from '../rbac/algebra.js';
import { grantLookup, type Grant } from '../rbac/grant.js';
import { compareText, isUrlRule } from '../rbac/rule.js';
import { holdersFor, subjectKey } from '../rbac/subject.js';
import { groupBy } from '../util/collections.js';
import { mayOverlap, scopeKey, scopeOf, type Scope } from './scope.js';
import { isConditionalGrant, isSelectedNamespaces } from './unresolved.js';

/** A grant in any scope, to judge and to show. The algebra takes only grants in one namespace or in the cluster. */
export interface ScopedGrant extends Omit<Grant, 'namespace'> {
  scope: Scope;
}

export type AnyGrant = Grant | ScopedGrant;

/** One grant for each subject and scope, in canonical order. URL rules hold only cluster-wide. */
export function mergeScoped(grants: readonly ScopedGrant[]): ScopedGrant[] {
  return [...groupBy(grants, ({ subject, scope }) => subjectKey(subject) + scopeKey(scope))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]) => {
      const { subject, scope } = same[0]!;
      const rules = same.flatMap((grant) => grant.rules).filter((rule) => scope.kind === 'cluster' || !isUrlRule(rule));
      return { subject, scope, rules: canonical(rules) };
    })
    .filter(({ rules }) => rules.length > 0);
}

/** All the rules that are known: the grants, and what holds under a selector or on some clusters. */
export const knownGrants = ({ grants, unresolved }: Permissions): AnyGrant[] => [
  ...grants,
  ...unresolved.filter(isConditionalGrant),
  ...unresolved
    .filter(isSelectedNamespaces)
    .map(({ subject, namespaceSelector: selector, rules, sources }): ScopedGrant => ({
      subject,
      scope: { kind: 'selector', selector },
      rules,
      sources,
    })),
];

/** Finds the grants, of a subject and of its groups, that can hold together with one of its own. */
export function companionLookup(grants: readonly AnyGrant[]): (grant: AnyGrant) => AnyGrant[] {
  const plain = grants.filter((grant) => 'namespace' in grant);
  const reaching = grantLookup(plain);
  if (plain.length === grants.length)
    return (grant) => ('namespace' in grant ? reaching(grant) : overlappingIn(grants, grant));
  const bySubject = groupBy(grants, ({ subject }) => subjectKey(subject));
  return (grant) =>
    overlappingIn(
      holdersFor(grant.subject).flatMap((holder) => bySubject.get(subjectKey(holder)) ?? []),
      grant,
    );
}

function overlappingIn(grants: readonly AnyGrant[], grant: AnyGrant): AnyGrant[] {
  const holders = new Set(holdersFor(grant.subject).map(subjectKey));
  const scope = scopeOf(grant);
  const holdsThere = (other: Scope): boolean =>
    scope.kind === 'cluster' ? other.kind === 'cluster' : mayOverlap(other, scope);
  return grants.filter((other) => holders.has(subjectKey(other.subject)) && holdsThere(scopeOf(other)));
}
