import { keyOf, type BindingObject, type KubeObject, type RoleObject } from '../../api/objects.js';
import { ownerOf, requestKeyOf } from '../../api/owners.js';
import { roleKeyOf, subjectsOfBinding } from '../../api/rbac-builders.js';
import type { PolicyRule, Rules } from '../../rbac/rule.js';
import { aggregationLabel, subjectKey, USER_FACING_ROLES } from '../../rbac/subject.js';
import type { Caches } from '../runtime/caches.js';
import { ALL, Index, replaying } from '../runtime/tracking.js';
import { type RbacObject } from '../writer/store.js';

/** Longer than a webhook may take, and than any authorizer takes to notice a change. */
const REMEMBERED_MS = 30_000;

/** Access through one of a request's RBAC objects. */
export interface Loan {
  /** The key of the request. */
  request: string;
  namespace: string | null;
  rules: Rules;
}

/**
 * The RBAC that Remit has written for requests, with what it has only just removed. An access review can still pass
 * through that, although no approval stands behind it any more.
 */
export class Loans {
  readonly #caches: Caches;
  readonly #bindings: Index<BindingObject, BindingObject>;
  readonly #aggregated: Index<RoleObject, RoleObject>;
  /** Earlier versions, by the subject that they bound or the role that they were. */
  readonly #earlier = new Map<string, Set<RbacObject>>();

  constructor(caches: Caches) {
    this.#caches = caches;
    const bindingKeys = (binding: BindingObject): string[] =>
      requestOf(binding) ? subjectsOfBinding(binding).map(subjectKey) : [];
    const aggregatedKeys = (role: RoleObject): string[] => (requestOf(role) && aggregationTarget(role) ? [ALL] : []);
    const bindings = [caches.roleBindings, caches.clusterRoleBindings];
    this.#bindings = new Index(replaying(...bindings), bindingKeys, (binding) => binding, { isSame: Object.is });
    this.#aggregated = new Index(caches.clusterRoles, aggregatedKeys, (role) => role, { isSame: Object.is });
    for (const cache of bindings) cache.subscribe((before) => before && this.#remember(before, bindingKeys(before)));
    for (const cache of [caches.roles, caches.clusterRoles])
      cache.subscribe(
        (before) =>
          before && requestOf(before) && this.#remember(before, [keyOf(before.metadata), ...aggregatedKeys(before)]),
      );
  }

  /** What is bound to any of these subject keys. */
  boundTo(identities: Iterable<string>): Loan[] {
    const bindings = [...identities].flatMap((key) => [
      ...this.#bindings.all(key),
      ...(this.#earlier.get(key) ?? []),
    ]) as BindingObject[];
    return bindings.map((binding) => ({
      request: requestOf(binding)!,
      namespace: binding.metadata.namespace ?? null,
      rules: this.#rulesOf(roleKeyOf(binding)),
    }));
  }

  /** What is added to view, edit or admin, and so to whoever holds one of those. */
  aggregated(): (Loan & { target: string })[] {
    const roles = [...this.#aggregated.all(ALL), ...(this.#earlier.get(ALL) ?? [])] as RoleObject[];
    return roles.map((role) => ({
      request: requestOf(role)!,
      namespace: null,
      rules: role.rules ?? [],
      target: aggregationTarget(role)!,
    }));
  }

  #rulesOf(key: string): PolicyRule[] {
    const current = this.#caches[key.includes('/') ? 'roles' : 'clusterRoles'].get(key);
    return ([current, ...(this.#earlier.get(key) ?? [])] as (RoleObject | undefined)[]).flatMap(
      (role) => role?.rules ?? [],
    );
  }

  #remember(object: RbacObject, keys: readonly string[]): void {
    if (keys.length === 0) return;
    for (const key of keys) this.#earlier.set(key, (this.#earlier.get(key) ?? new Set<RbacObject>()).add(object));
    setTimeout(() => {
      for (const key of keys)
        if (this.#earlier.get(key)?.delete(object) && this.#earlier.get(key)!.size === 0) this.#earlier.delete(key);
    }, REMEMBERED_MS).unref();
  }
}

/** The key of the request that an RBAC object was written for. */
export const requestOf = (object: KubeObject): string | undefined => requestKeyOf(ownerOf(object));

export const aggregationTarget = ({ metadata }: RoleObject): string | undefined =>
  USER_FACING_ROLES.find((role) => metadata.labels?.[aggregationLabel(role)] === 'true');
