import { canonical, intersect, missing, RuleIndex } from './algebra.js';
import { newBudget } from './budget.js';
import { groupBy, sameJson, weakCache } from '../util/collections.js';
import type { Location } from '../util/errors.js';
import { compareText, isUrlRule, type PolicyRule, type Rules } from './rule.js';
import { canonicalSubject, holdersFor, subjectKey, type Subject } from './subject.js';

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
  /** The subject or the rule is different each time that the chart is rendered. */
  varies?: boolean;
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

export const grantKey = ({ subject, namespace }: Holder): string =>
  `${subjectKey(subject)}${namespace === null ? '' : `/${namespace}`}`;

const listsOf = (grants: readonly Grant[]): Rules[] => grants.map(({ rules }) => rules);

/** Grants that are known to be canonical already, with the rules that they then had. */
const merges = new WeakMap<Grant, Rules>();

/** One grant for each subject and scope, in canonical order, with canonical rules. URL rules hold only cluster-wide. */
export function mergeGrants(grants: Iterable<Grant>): Grant[] {
  // Subjects that share roles share the work, and the result.
  const sharedRules = { cluster: weakCache<PolicyRule[]>(), namespace: weakCache<PolicyRule[]>() };
  const sharedSources = weakCache<SourcedRule[]>();
  return [...groupBy(grants, grantKey)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]): Grant => {
      if (same.length === 1 && merges.get(same[0]!) === same[0]!.rules) return same[0]!;
      const { subject, namespace } = same[0]!;
      const rules = sharedRules[namespace === null ? 'cluster' : 'namespace'](listsOf(same), () =>
        canonical(rulesOf(same).filter((rule) => namespace === null || !isUrlRule(rule))),
      );
      const written = same.map((grant) => grant.sources).filter((list) => list !== undefined);
      const sources = written.length === 1 ? written[0]! : sharedSources(written, () => written.flat());
      const merged = { subject: canonicalSubject(subject), namespace, rules, ...(sources.length > 0 && { sources }) };
      merges.set(merged, merged.rules);
      return merged;
    })
    .filter((grant) => grant.rules.length > 0);
}

type Holder = Pick<Grant, 'subject' | 'namespace'>;

/** Finds the grants that reach a subject in a scope: its own, its groups', and the cluster-wide ones of both. */
export function grantLookup(grants: readonly Grant[]): (holder: Holder) => Grant[] {
  const byKey = groupBy(grants, grantKey);
  return ({ subject, namespace }) =>
    holdersFor(subject).flatMap((holder) =>
      (namespace === null ? [null] : [null, namespace]).flatMap(
        (scope) => byKey.get(grantKey({ subject: holder, namespace: scope })) ?? [],
      ),
    );
}

export const rulesOf = (grants: readonly Grant[]): PolicyRule[] => grants.flatMap((grant) => grant.rules);

/** What `wanted` lets its subjects do that `held` does not, in canonical form. */
export function missingGrants(wanted: readonly Grant[], held: readonly Grant[]): Grant[] {
  const merged = mergeGrants(wanted);
  const [holding, alsoWanted] = [grantLookup(held), grantLookup(merged)];
  const shared = weakCache<PolicyRule[]>();
  const lacking = (grant: Grant): PolicyRule[] => {
    const others = [...holding(grant), ...alsoWanted(grant).filter((other) => other !== grant)];
    if (others.length === 0) return grant.rules;
    return shared(listsOf([grant, ...others]), () =>
      // An upgrade leaves most grants as they were.
      others.some(({ rules }) => sameJson(rules, grant.rules)) ? [] : missing(grant.rules, rulesOf(others)),
    );
  };
  return merged.map((grant) => ({ ...grant, rules: lacking(grant) })).filter((grant) => grant.rules.length > 0);
}

/** The canonical form of a set of grants: nothing is repeated that holds cluster-wide or through a group. */
export const minimizeGrants = (grants: readonly Grant[]): Grant[] => missingGrants(grants, []);

const sourceIndexes = weakCache<RuleIndex>();
const sourcePositions = weakCache<number[]>();

/** By its first rule, the list of written rules that was last indexed. */
const lastIndexed = new WeakMap<PolicyRule, { written: Rules; index: RuleIndex }>();

/** Bindings of one role have the same rules from different origins, so they share an index. */
function indexOf(sources: readonly SourcedRule[]): RuleIndex {
  const written = sources.map(({ rule }) => rule);
  const last = lastIndexed.get(written[0]!);
  if (last?.written.length === written.length && last.written.every((rule, at) => rule === written[at]))
    return last.index;
  const index = new RuleIndex(written);
  lastIndexed.set(written[0]!, { written, index });
  return index;
}

/** The written rules that give some of `rules`. */
export function sourcesOf({ sources }: Pick<Grant, 'sources'>, rules: Rules): SourcedRule[] {
  if (!sources?.length) return [];
  const index = sourceIndexes([sources], () => indexOf(sources));
  const positions = sourcePositions([rules, index], () => index.positionsOverlapping(rules));
  // What is made of the answer, a finding or a line, is the larger part of the work.
  newBudget('too many subjects have too many risks to list')(60 + 10 * positions.length);
  return positions.map((position) => sources[position]!);
}

export const originsOf = (grant: Pick<Grant, 'sources'>, rules: Rules): Origin[] =>
  sourcesOf(grant, rules).map(({ origin }) => origin);

/** What both `a` and `b` give, to the narrower of each two subjects and in the narrower of each two scopes. */
export function intersectGrants(a: readonly Grant[], b: readonly Grant[]): Grant[] {
  const within = (grants: readonly Grant[], bounds: readonly Grant[]): Grant[] => {
    const reaching = grantLookup(bounds);
    return grants.map((grant) => ({ ...grant, rules: intersect(grant.rules, rulesOf(reaching(grant))) }));
  };
  return minimizeGrants([...within(a, b), ...within(b, a)]);
}
