import { coversAlone, intersect, minimize, missing, overlaps, RuleIndex } from '../../rbac/algebra.js';
import { boxIn, resourceSpace } from '../../rbac/axes.js';
import { grantLookup, intersectGrants, rulesOf, type Grant } from '../../rbac/grant.js';
import type { ResourceCatalog } from '../../rbac/resources.js';
import { EVERY_RESOURCE, isUrlRule, type PolicyRule, type Rules } from '../../rbac/rule.js';
import { without } from '../../rbac/without.js';
import type { Feature, Profile } from './profile.js';

/** Cutting each written rule by itself keeps what it names, even where a wildcard beside it must be spelt out. */
const ruleByRule = ({ subject, namespace, rules, sources }: Grant): Grant[] =>
  sources
    ?.filter(({ rule }) => namespace === null || !isUrlRule(rule))
    .map((source) => ({ subject, namespace, rules: [source.rule], sources: [source] })) ??
  rules.map((rule) => ({ subject, namespace, rules: [rule] }));

const isComplete = (rule: PolicyRule): boolean => boxIn(resourceSpace, rule) !== undefined;

/** Takes features out of grants and confines them, remembering what that cost in exactness. */
export class Cutter {
  /** Wildcard rules that had to be spelt out. */
  readonly expanded: PolicyRule[] = [];
  /** Confined resources whose scope is not known, as `resource.group`. */
  readonly unknownScope = new Set<string>();
  readonly #catalog: ResourceCatalog;
  readonly #indexes = new WeakMap<Rules, RuleIndex>();

  constructor(catalog: ResourceCatalog) {
    this.#catalog = catalog;
  }

  /** What is left of a grant under a profile. Confining, or a narrower `keep`, can make it several. */
  cut(grant: Grant, { features, decline, confine }: Profile): Grant[] {
    const left = this.remove(
      [grant],
      features.filter(({ name, add }) => !add && decline.includes(name)),
    );
    return confine ? left.flatMap((each) => this.#confine(each, confine)) : left;
  }

  remove(grants: readonly Grant[], features: readonly Feature[]): Grant[] {
    // Features without exceptions go together, so that one's wide match can take what another's cannot split.
    const plain = { match: features.filter(({ keep }) => !keep?.length).flatMap(({ match }) => match), keep: [] };
    let left = grants.flatMap(ruleByRule);
    for (const { match, keep = [] } of [plain, ...features.filter((feature) => feature.keep?.length)]) {
      const matching = this.#indexOf(match);
      left = left.flatMap((grant) => {
        // Each rule meets only a few of a large profile's, and the rest would make this quadratic.
        const matched = matching.overlapping(grant.rules);
        if (matched.length === 0) return [grant];
        const spared = keep.map((kept) => ({ ...kept, rules: this.#indexOf(kept.rules).overlapping(grant.rules) }));
        return this.#removeFrom(grant, matched, spared);
      });
    }
    return left;
  }

  #indexOf(rules: Rules): RuleIndex {
    if (!this.#indexes.has(rules)) this.#indexes.set(rules, new RuleIndex(rules));
    return this.#indexes.get(rules)!;
  }

  #removeFrom(grant: Grant, match: Rules, keep: readonly Grant[]): Grant[] {
    const kept = rulesOf(grantLookup(keep)(grant));
    const rules = [...this.#without(missing(grant.rules, kept), match), ...intersect(grant.rules, kept)];
    const elsewhere = keep.filter(({ namespace }) => namespace !== null && namespace !== grant.namespace);
    const narrower = elsewhere.length > 0 ? intersectGrants([grant], keep) : [];
    return [{ ...grant, rules }, ...narrower.filter(({ namespace }) => namespace !== grant.namespace)];
  }

  #without(rules: Rules, removed: Rules): PolicyRule[] {
    const result = without(rules, removed, this.#catalog);
    this.expanded.push(...result.expanded);
    return result.rules;
  }

  #confine(grant: Grant, { namespaces, match }: NonNullable<Profile['confine']>): Grant[] {
    // A role that others aggregate holds wherever that role is bound; it is not cluster-wide by itself.
    if (grant.namespace !== null || grant.subject.kind === 'ClusterRole') return [grant];
    const wanted = (match ?? [EVERY_RESOURCE]).filter((rule) => !isUrlRule(rule));
    // Most rules move whole, which takes no subtraction.
    const isMatched = wanted.some((rule) => coversAlone(rule, grant.rules)) && grant.rules.every(isComplete);
    const matched = isMatched ? grant.rules : intersect(grant.rules, wanted);
    if (matched.length === 0) return [grant];
    const clusterScoped = this.#clusterScoped(matched);
    const movesWhole = isMatched && (clusterScoped.length === 0 || !overlaps(matched, clusterScoped));
    const moved = movesWhole ? matched : missing(matched, clusterScoped);
    if (moved.length === 0) return [grant];

    for (const rule of moved) {
      if ([...rule.apiGroups!, ...rule.resources!].some((value) => value.startsWith('*'))) this.expanded.push(rule);
      for (const group of rule.apiGroups!)
        for (const resource of rule.resources!)
          if (group !== '*' && !resource.startsWith('*') && this.#catalog.isNamespaced(group, resource) === undefined)
            this.unknownScope.add(group ? `${resource}.${group}` : resource);
    }
    const rules = movesWhole
      ? []
      : minimize([...this.#without(grant.rules, moved), ...intersect(matched, clusterScoped)]);
    return [{ ...grant, rules }, ...namespaces.map((namespace) => ({ ...grant, namespace, rules: moved }))];
  }

  /** Everything on cluster-scoped resources, with any subresource of them that `rules` name. */
  #clusterScoped(rules: Rules): PolicyRule[] {
    const named = rules.flatMap((rule) => rule.resources!);
    const groups = new Set(rules.flatMap((rule) => rule.apiGroups!));
    return this.#catalog
      .groups()
      .filter((group) => groups.has('*') || groups.has(group))
      .map((group) => ({
        apiGroups: [group],
        resources: [...this.#catalog.resourcesIn(group), ...named].filter(
          (resource) => this.#catalog.isNamespaced(group, resource) === false,
        ),
        verbs: ['*'],
      }));
  }
}
