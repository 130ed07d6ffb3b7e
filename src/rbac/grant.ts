import { minimize, missing } from './algebra.js';
import { groupBy } from './collections.js';
import type { Location } from './errors.js';
import { compareText, isUrlRule, type PolicyRule } from './rule.js';
import { canonicalSubject, subjectKey, type Subject } from './subject.js';

/** Where a rule was written, and how it reaches its subject. */
export interface Origin extends Location {
  /** The role that holds the rule, such as `ClusterRole manager`. */
  role: string;
  /** The binding or label that hands the role out. */
  via: string;
  /** Granted by a Helm hook, which `helm uninstall` does not track. */
  hook?: boolean;
  /** A CSV's namespaced rule, which holds here only because of the install mode. */
  lifted?: boolean;
}

export interface SourcedRule {
  rule: PolicyRule;
  origin: Origin;
}

export interface Grant {
  subject: Subject;
  /** Null is cluster-wide, which covers every namespace. */
  namespace: string | null;
  rules: PolicyRule[];
  /** The rules as they were written, where that is known. */
  sources?: SourcedRule[];
}

/** Access that a package hands out but does not itself spell out. */
export interface Unresolved {
  /**
   * `role`: bound to a role from outside. `label`: a role that outside roles may aggregate.
   * `selector`: bound to a role that may aggregate outside roles. `remit`: one of Remit's own policy objects.
   */
  kind: 'role' | 'label' | 'selector' | 'remit';
  /** The role, label, selector or object, such as `ClusterRole monitoring`. */
  reference: string;
  subject?: Subject;
  namespace: string | null;
  /** What a `label` hands to whoever selects it. */
  rules?: PolicyRule[];
  message: string;
  at?: Location;
}

/** Everything that a package, a request or a set of approvals hands out. */
export interface Permissions {
  grants: Grant[];
  unresolved: Unresolved[];
}

export const grantKey = ({ subject, namespace }: Pick<Grant, 'subject' | 'namespace'>): string =>
  `${subjectKey(subject)}${namespace === null ? '' : `/${namespace}`}`;

/** One grant for each subject and scope, in canonical order, with canonical rules. URL rules hold only cluster-wide. */
export function mergeGrants(grants: Iterable<Grant>): Grant[] {
  return [...groupBy(grants, grantKey)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]): Grant => {
      const { subject, namespace } = same[0]!;
      const rules = same.flatMap((grant) => grant.rules).filter((rule) => namespace === null || !isUrlRule(rule));
      const sources = same.flatMap((grant) => grant.sources ?? []);
      return {
        subject: canonicalSubject(subject),
        namespace,
        rules: minimize(rules),
        ...(sources.length > 0 && { sources }),
      };
    })
    .filter((grant) => grant.rules.length > 0);
}

/** Looks up the rules that `grants` give a subject in a scope, cluster-wide ones included. */
export function rulesLookup(grants: readonly Grant[]): (subject: Subject, namespace: string | null) => PolicyRule[] {
  const byKey = groupBy(grants, grantKey);
  return (subject, namespace) =>
    (namespace === null ? [null] : [null, namespace])
      .flatMap((scope) => byKey.get(grantKey({ subject, namespace: scope })) ?? [])
      .flatMap((grant) => grant.rules);
}

/** What `wanted` gives a subject that `held` does not give the same subject there. */
export function missingGrants(wanted: readonly Grant[], held: readonly Grant[]): Grant[] {
  const heldBy = rulesLookup(held);
  const merged = mergeGrants(wanted);
  const wantedBy = rulesLookup(merged);
  return merged
    .map((grant) => {
      const clusterWide = grant.namespace === null ? [] : wantedBy(grant.subject, null);
      return { ...grant, rules: missing(grant.rules, [...heldBy(grant.subject, grant.namespace), ...clusterWide]) };
    })
    .filter((grant) => grant.rules.length > 0);
}

/** The canonical form of a set of grants: nothing is repeated in a namespace that holds cluster-wide. */
export const minimizeGrants = (grants: readonly Grant[]): Grant[] => missingGrants(grants, []);
