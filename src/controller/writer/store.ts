import pLimit from 'p-limit';
import { RBAC_PREFIX } from '../../api/names.js';
import { keyOf, type BindingObject, type KubeObject, type RoleObject } from '../../api/objects.js';
import { ownerOf } from '../../api/owners.js';
import { roleKeyOf } from '../../api/rbac-builders.js';
import { ApiError } from '../../kube/client.js';
import type { Informer } from '../../kube/informer.js';
import { jsonBytes, KIB } from '../../util/size.js';
import type { Context } from '../runtime/context.js';
import { Index, replaying, untracked } from '../runtime/tracking.js';

export type RbacObject = RoleObject | BindingObject;

/** Writes in flight over all owners; the API server gains little from more. */
const MAX_IN_FLIGHT = 48;

const MAX_RBAC_BYTES = 1450 * KIB;

export const idOf = ({ kind, metadata }: KubeObject): string => `${kind} ${keyOf(metadata)}`;

const same = { isSame: Object.is };
const itself = <T>(object: T): T => object;

/**
 * Remit's RBAC objects as they are: reads from the caches, and writes that the caches see at once.
 * Its reads are not tracked, or an owner would be woken by its own writes; `onForeignChange` reports the others.
 */
export class RbacStore {
  readonly #context: Context;
  /** Creations come by the thousand, and what takes away never waits behind them. */
  readonly #limits = { creating: pLimit(MAX_IN_FLIGHT), changing: pLimit(MAX_IN_FLIGHT) };
  readonly #writing = new Set<string>();
  /** The uids of objects deleted here, whose watch events may still be on their way. */
  readonly #deleted = new Set<string>();
  readonly #roles;
  readonly #bindings;
  readonly #bindingsByRole;
  readonly #onForeignChange: (object: RbacObject, isEdit: boolean) => void;

  /** `onForeignChange` hears of every object of Remit's that this store did not write itself. */
  constructor(context: Context, onForeignChange: (object: RbacObject, isEdit: boolean) => void) {
    this.#context = context;
    this.#onForeignChange = onForeignChange;
    const { roles, clusterRoles, roleBindings, clusterRoleBindings } = context.caches;
    const byOwner = (object: KubeObject): string[] => [ownerOf(object)].filter((owner) => owner !== undefined);
    const bindings = replaying(roleBindings, clusterRoleBindings);
    this.#roles = new Index(replaying(roles, clusterRoles), byOwner, itself, same);
    this.#bindings = new Index(bindings, byOwner, itself, same);
    const byRole = (binding: BindingObject): string[] => (ownerOf(binding) ? [roleKeyOf(binding)] : []);
    this.#bindingsByRole = new Index(bindings, byRole, itself, same);

    for (const informer of [roles, clusterRoles, roleBindings, clusterRoleBindings] as Informer<RbacObject>[])
      informer.subscribe((before, after) => {
        const object = (before ?? after)!;
        if (!object.metadata.name.startsWith(RBAC_PREFIX) || this.#writing.has(idOf(object))) return;
        const isEcho = this.#deleted.has(object.metadata.uid!);
        if (before) onForeignChange(before, !isEcho);
        if (after) onForeignChange(after, false);
      });
  }

  role(key: string): RoleObject | undefined {
    return untracked(() => this.#context.caches[key.includes('/') ? 'roles' : 'clusterRoles'].get(key));
  }

  binding(key: string): BindingObject | undefined {
    return untracked(() => this.#context.caches[key.includes('/') ? 'roleBindings' : 'clusterRoleBindings'].get(key));
  }

  has(object: RbacObject): boolean {
    return this['roleRef' in object ? 'binding' : 'role'](keyOf(object.metadata)) !== undefined;
  }

  rolesOf(owner: string): RoleObject[] {
    return untracked(() => this.#roles.all(owner));
  }

  bindingsOf(owner: string): BindingObject[] {
    return untracked(() => this.#bindings.all(owner));
  }

  bindingsTo(roleKey: string): BindingObject[] {
    return untracked(() => this.#bindingsByRole.all(roleKey));
  }

  /** Creates the object, or replaces exactly the version that it carries. */
  put(object: RbacObject): Promise<void> {
    return this.#write(object, async (informer) => {
      const { client } = this.#context;
      // etcd's own refusal would look like a passing fault of the server.
      if (jsonBytes(object) > MAX_RBAC_BYTES) throw new ApiError(413, 'it is too large to be stored');
      const written = await (object.metadata.resourceVersion
        ? client.replace(informer.kind, object)
        : client.create(informer.kind, object));
      informer.noteWritten(written);
      return written.metadata.resourceVersion;
    });
  }

  delete(object: RbacObject): Promise<void> {
    return this.#write(object, async (informer) => {
      const answer = await this.#context.client.delete(informer.kind, object.metadata);
      if (answer?.metadata.finalizers?.length) {
        informer.noteWritten(answer as RbacObject);
        return answer.metadata.resourceVersion;
      }
      informer.noteDeleted(object);
      this.#deleted.add(object.metadata.uid!);
      setTimeout(() => this.#deleted.delete(object.metadata.uid!), 10_000).unref();
      return undefined;
    });
  }

  /** `send` gives the version that it left behind; any other in the cache is someone else's doing. */
  async #write(
    object: RbacObject,
    send: (informer: Informer<RbacObject>) => Promise<string | undefined>,
  ): Promise<void> {
    const { caches, metrics } = this.#context;
    const informer = {
      Role: caches.roles,
      ClusterRole: caches.clusterRoles,
      RoleBinding: caches.roleBindings,
      ClusterRoleBinding: caches.clusterRoleBindings,
    }[object.kind] as Informer<RbacObject>;
    this.#writing.add(idOf(object));
    try {
      const version = await this.#limits[object.metadata.resourceVersion ? 'changing' : 'creating'](() =>
        send(informer),
      );
      metrics.rbacWrites.inc();
      if (informer.get(keyOf(object.metadata))?.metadata.resourceVersion !== version)
        this.#onForeignChange(object, true);
    } finally {
      this.#writing.delete(idOf(object));
    }
  }
}
