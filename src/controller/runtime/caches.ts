import {
  PERMISSION_APPROVAL,
  PERMISSION_CEILING,
  PERMISSION_PLAN,
  PERMISSION_REQUEST,
} from '../../api/approval-kinds.js';
import type { ObjectOf } from '../../api/definition.js';
import { ANNOTATIONS, LABELS, RBAC_PREFIX } from '../../api/names.js';
import {
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  CONFIG_MAP,
  NAMESPACE,
  ROLE,
  ROLE_BINDING,
  type BindingObject,
  type DataObject,
  type Kind,
  type KubeObject,
} from '../../api/objects.js';
import type { Informer, InformerOptions } from '../../kube/informer.js';
import { APPLICATION_ANNOTATIONS } from '../../model/origin.js';
import { KIB } from '../../util/size.js';
import { StorageBudgets } from './storage-budgets.js';
import type { Feed } from './tracking.js';
import * as tenancy from '../../api/tenancy-kinds.js';

export const KINDS = {
  namespaces: NAMESPACE,
  roles: ROLE,
  clusterRoles: CLUSTER_ROLE,
  roleBindings: ROLE_BINDING,
  clusterRoleBindings: CLUSTER_ROLE_BINDING,
  featureMaps: CONFIG_MAP,
  requests: PERMISSION_REQUEST,
  plans: PERMISSION_PLAN,
  approvals: PERMISSION_APPROVAL,
  ceilings: PERMISSION_CEILING,
  organizations: tenancy.ORGANIZATION,
  projects: tenancy.PROJECT,
  organizationTemplates: tenancy.ORGANIZATION_ROLE_TEMPLATE,
  organizationRoles: tenancy.ORGANIZATION_ROLE,
  organizationBindings: tenancy.ORGANIZATION_ROLE_BINDING,
  projectTemplates: tenancy.PROJECT_ROLE_TEMPLATE,
  projectRoles: tenancy.PROJECT_ROLE,
  projectBindings: tenancy.PROJECT_ROLE_BINDING,
};

export type Caches = { [Name in keyof typeof KINDS]: Informer<ObjectOf<(typeof KINDS)[Name]>> };

export type Feeds = { [Name in keyof typeof KINDS]: Feed<ObjectOf<(typeof KINDS)[Name]>> };

export type InformerFactory = <T extends KubeObject>(kind: Kind<T>, options?: InformerOptions<T>) => Informer<T>;

const READ_ANNOTATIONS = new Set<string>(Object.values(ANNOTATIONS).filter((key) => key !== ANNOTATIONS.inventory));

/** Others' annotations can take 256 KiB. Objects that lose them are only ever patched, or are Remit's own. */
function keepOwnAnnotations({ kind, metadata }: KubeObject): void {
  const isTraced =
    kind === ROLE_BINDING.kind || kind === CLUSTER_ROLE_BINDING.kind || kind === PERMISSION_APPROVAL.kind;
  const all = Object.entries(metadata.annotations ?? {});
  const own = all.filter(
    ([key, value]) =>
      READ_ANNOTATIONS.has(key) || (isTraced && APPLICATION_ANNOTATIONS.includes(key) && value.length < KIB),
  );
  if (own.length < all.length) metadata.annotations = Object.fromEntries(own);
}

const MAX_SHARED = 2000;
const shared = new Map<string, unknown>();

/** One copy of a value that thousands of objects repeat. Cached objects are never changed, so they can share it. */
function share<T>(value: T): T {
  const key = JSON.stringify(value) ?? '';
  if (key.length > KIB) return value;
  if (shared.size >= MAX_SHARED) shared.clear();
  if (!shared.has(key)) shared.set(key, value);
  return shared.get(key) as T;
}

function slim(object: KubeObject): void {
  keepOwnAnnotations(object);
  if (object.kind === CONFIG_MAP.kind) (object as DataObject).binaryData = undefined;
  if (object.kind === NAMESPACE.kind) Object.assign(object, { spec: undefined, status: undefined });
  if (object.kind !== ROLE_BINDING.kind) return;
  const { metadata, roleRef, subjects } = object as BindingObject;
  Object.assign(metadata, { name: share(metadata.name), labels: share(metadata.labels), creationTimestamp: undefined });
  Object.assign(object, { roleRef: share(roleRef), subjects: share(subjects) });
}

/** Tenants can store these, in any number and size. The controller's own RBAC and plans follow from what fits. */
const isTenantWritten = (kind: Kind, { metadata }: KubeObject): boolean =>
  kind.namespaced ? kind !== PERMISSION_PLAN && !metadata.name.startsWith(RBAC_PREFIX) : kind === tenancy.ORGANIZATION;

function createCache(kind: Kind, informerFor: InformerFactory, storage: StorageBudgets): Informer<KubeObject> {
  const cache: Informer<KubeObject> = informerFor(kind, {
    labelSelector: kind === CONFIG_MAP ? LABELS.request : undefined,
    slim(object) {
      slim(object);
      if (isTenantWritten(kind, object)) storage.admit(object, cache);
    },
  });
  cache.subscribe((before, after) => after ?? storage.release(before!));
  return cache;
}

export function createCaches(informerFor: InformerFactory, storage: StorageBudgets): Caches {
  const entries = Object.entries(KINDS).map(([name, kind]) => [name, createCache(kind, informerFor, storage)]);
  return Object.fromEntries(entries) as Caches;
}
