import type { BindingObject, KubeObject, RoleObject } from '../../api/objects.js';
import { roleKeyOf, subjectsOfBinding } from '../../api/rbac-builders.js';
import type { Informer } from '../../kube/informer.js';
import type { Caches } from '../runtime/caches.js';
import { isOverBudget } from '../runtime/storage-budgets.js';
import { ALL, Index, replaying } from '../runtime/tracking.js';
import type { GuardedNamespaces } from './guarded.js';
import { isRemits } from './native-rbac.js';
import { accountsIn, EVERY_NAMESPACE, nameOfKey, roleVersion, type RoleVersion } from './rbac-versions.js';

export const RBAC_CACHES = {
  Role: 'roles',
  ClusterRole: 'clusterRoles',
  RoleBinding: 'roleBindings',
  ClusterRoleBinding: 'clusterRoleBindings',
} as const;

export type RbacKind = keyof typeof RBAC_CACHES;

export const cacheOf = (caches: Caches, kind: RbacKind): Informer<KubeObject> =>
  caches[RBAC_CACHES[kind]] as Informer<KubeObject>;

/** The aggregation controller may still copy from a ClusterRole for this long after it has changed or gone. */
const ECHO_MS = 2000;

function keysByRole(binding: BindingObject): string[] {
  if (isRemits(binding.metadata.name)) return [];
  const role = roleKeyOf(binding);
  // A shell may name anybody.
  const namespaces = isOverBudget(binding)
    ? [EVERY_NAMESPACE]
    : subjectsOfBinding(binding).flatMap((subject) => accountsIn(subject) ?? []);
  return namespaces.length === 0 ? [] : [`/${role}`, ...new Set(namespaces.map((namespace) => `${namespace}/${role}`))];
}

/** The stored roles and bindings, as the doors look them up. It is made once a namespace is guarded. */
export class StoredRbac {
  readonly #caches: Caches;
  readonly #guarded: GuardedNamespaces;
  readonly #byRole;
  readonly #aggregators;
  readonly #echoes = new Set<RoleVersion>();

  constructor(caches: Caches, guarded: GuardedNamespaces) {
    this.#caches = caches;
    this.#guarded = guarded;
    this.#byRole = new Index(replaying(caches.roleBindings, caches.clusterRoleBindings), keysByRole, (each) => each, {
      isSame: Object.is,
    });
    // Reading it builds it, which the first guarded write should not have to wait for.
    this.#byRole.count(ALL);
    this.#aggregators = new Index(
      replaying(caches.clusterRoles),
      ({ aggregationRule }) => (aggregationRule ? [ALL] : []),
      roleVersion,
    );
    caches.clusterRoles.subscribe((before) => {
      if (!before || guarded.count === 0) return;
      const echo = roleVersion(before);
      this.#echoes.add(echo);
      setTimeout(() => this.#echoes.delete(echo), ECHO_MS).unref();
    });
  }

  role(key: string): RoleObject | undefined {
    return (key.includes('/') ? this.#caches.roles : this.#caches.clusterRoles).get(key);
  }

  binding(key: string): BindingObject | undefined {
    return (key.includes('/') ? this.#caches.roleBindings : this.#caches.clusterRoleBindings).get(key);
  }

  clusterRoles(): RoleVersion[] {
    return [...this.#caches.clusterRoles.values()].map(roleVersion);
  }

  aggregators(): RoleVersion[] {
    return this.#aggregators.all(ALL);
  }

  /** ClusterRoles as they were a moment ago. */
  echoes(): RoleVersion[] {
    return [...this.#echoes];
  }

  /** The bindings to a role that may name a guarded account. Their number in the cluster does not matter. */
  guardedBindingsTo(role: string): BindingObject[] {
    if (isRemits(nameOfKey(role))) return this.allBindingsTo(new Set([role]));
    if (this.#byRole.count(`/${role}`) <= this.#guarded.count) return this.#byRole.all(`/${role}`);
    const namespaces = [EVERY_NAMESPACE, ...this.#guarded.names()];
    return [...new Set(namespaces.flatMap((namespace) => this.#byRole.all(`${namespace}/${role}`)))];
  }

  /** It reads every binding, which only a release that widens a role has need of. */
  allBindingsTo(roles: ReadonlySet<string>): BindingObject[] {
    const names = new Set([...roles].map(nameOfKey));
    const found: BindingObject[] = [];
    for (const cache of roles.size > 0 ? [this.#caches.clusterRoleBindings, this.#caches.roleBindings] : [])
      for (const binding of cache.values())
        if (names.has(binding.roleRef.name) && roles.has(roleKeyOf(binding))) found.push(binding);
    return found;
  }
}

/** A cache keeps only a shell of what its account has no room for. One decision reads those that it meets. */
export class Shells {
  readonly #read = new Map<KubeObject, KubeObject>();
  readonly #unread = new Set<KubeObject>();

  get areAllRead(): boolean {
    return this.#unread.size === 0;
  }

  whole<T extends KubeObject>(object: T): T {
    if (isOverBudget(object) && !this.#read.has(object)) this.#unread.add(object);
    return (this.#read.get(object) as T | undefined) ?? object;
  }

  /** `mattersIn` leaves out the subjects that do not, so that what is kept stays small. */
  async readAll(
    read: (shell: KubeObject) => Promise<KubeObject | undefined>,
    mattersIn: (binding: BindingObject) => BindingObject['subjects'],
  ): Promise<void> {
    for (const shell of this.#unread) {
      const live = (await read(shell)) as (RoleObject & Partial<BindingObject>) | undefined;
      const content = live?.roleRef ? { subjects: mattersIn(live as BindingObject) } : { rules: live?.rules };
      this.#read.set(shell, { ...shell, ...content });
      this.#unread.delete(shell);
    }
  }
}
