import { RBAC_PREFIX } from '../../api/names.js';
import type { BindingObject, RoleObject } from '../../api/objects.js';
import { roleKeyOf, subjectsOfBinding } from '../../api/rbac-builders.js';
import { withAggregated } from '../../rbac/aggregation.js';
import { newBudget } from '../../rbac/budget.js';
import { grantKey } from '../../rbac/grant.js';
import type { Rules } from '../../rbac/rule.js';
import { subjectKey, type Subject } from '../../rbac/subject.js';
import type { Caches } from '../runtime/caches.js';
import { ALL, Index, replaying } from '../runtime/tracking.js';
import { holdersOf, roleVersion, type RoleVersion } from './rbac-versions.js';

/** What one stored binding gives a subject. */
export interface Holding {
  binding: BindingObject;
  /** The subject itself, or the group of its that the binding names. */
  holder: Subject;
  namespace: string | null;
  rules: Rules;
}

const NO_RULES: Rules = [];

export const isRemits = (name: string): boolean => name.startsWith(RBAC_PREFIX);

/** Tracked reads of what stored RBAC gives. Remit's own objects never count, or a native copy would outlive them. */
export class NativeRbac {
  readonly #caches: Caches;
  readonly #bindings: Index<BindingObject, BindingObject>;
  readonly #clusterRoles: Index<RoleObject, RoleVersion>;

  constructor(caches: Caches) {
    this.#caches = caches;
    const bindings = replaying(caches.roleBindings, caches.clusterRoleBindings);
    this.#bindings = new Index(bindings, keysOfBinding, (binding) => binding, { isSame: Object.is });
    this.#clusterRoles = new Index(
      replaying(caches.clusterRoles),
      ({ metadata }) => (isRemits(metadata.name) ? [] : [ALL]),
      roleVersion,
    );
  }

  /** What a subject and its groups hold: everywhere, or only what holds in one namespace, or cluster-wide for null. */
  holdingsOf(subject: Subject, namespace?: string | null): Holding[] {
    const keysOf = (holder: Subject): string[] =>
      namespace === undefined
        ? [`${subjectKey(holder)}*`]
        : [...new Set([null, namespace])].map((scope) => grantKey({ subject: holder, namespace: scope }));
    const known = new Map<string, Rules>();
    const rulesOf = (key: string): Rules => known.get(key) ?? known.set(key, this.rulesOf(key)).get(key)!;
    return holdersOf(subject).flatMap((holder) =>
      keysOf(holder)
        .flatMap((key) => this.#bindings.all(key))
        .map((binding) => ({
          binding,
          holder,
          namespace: binding.metadata.namespace ?? null,
          rules: rulesOf(roleKeyOf(binding)),
        })),
    );
  }

  /** The rules of a role, by `namespace/name` or name. One that aggregates has those of the native roles that it selects. */
  rulesOf(key: string): Rules {
    const role = (key.includes('/') ? this.#caches.roles : this.#caches.clusterRoles).get(key);
    if (!role || isRemits(role.metadata.name)) return NO_RULES;
    if (!role.aggregationRule) return role.rules ?? NO_RULES;
    const reached = withAggregated([roleVersion(role)], this.clusterRoles(), newBudget(TOO_TANGLED));
    return reached.flatMap(({ selectors, rules }) => (selectors ? [] : rules));
  }

  clusterRoles(): RoleVersion[] {
    return this.#clusterRoles.all(ALL);
  }
}

export const TOO_TANGLED = 'the roles aggregate each other in too many ways to resolve';

function keysOfBinding(binding: BindingObject): string[] {
  const { name, namespace = null } = binding.metadata;
  if (isRemits(name) || isRemits(binding.roleRef.name)) return [];
  return subjectsOfBinding(binding).flatMap((subject) => [`${subjectKey(subject)}*`, grantKey({ subject, namespace })]);
}

const shared = new WeakMap<Caches, NativeRbac>();

/** The one instance for these caches. */
export const nativeRbac = (caches: Caches): NativeRbac =>
  shared.get(caches) ?? shared.set(caches, new NativeRbac(caches)).get(caches)!;
