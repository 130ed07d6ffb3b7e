import type { PolicyRule } from '../rbac/rule.js';
import type { LabelSelector } from '../rbac/selector.js';

export interface ObjectMeta {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string }[];
  managedFields?: { manager?: string }[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** A Role or a ClusterRole. The API server sends null for no rules. */
export interface RoleObject extends KubeObject {
  rules?: PolicyRule[] | null;
  aggregationRule?: { clusterRoleSelectors?: LabelSelector[] };
}

export interface BindingSubject {
  kind: 'ServiceAccount' | 'User' | 'Group';
  name: string;
  namespace?: string;
  apiGroup?: string;
}

/** A RoleBinding or a ClusterRoleBinding. */
export interface BindingObject extends KubeObject {
  roleRef: { apiGroup?: string; kind: 'Role' | 'ClusterRole'; name: string };
  subjects?: BindingSubject[];
}

export interface DataObject extends KubeObject {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

/** Where the API server keeps one kind of object. */
export interface Kind<T extends KubeObject = KubeObject> {
  group: string;
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Never set: it ties the kind to the type of its objects. */
  type?: T;
}

export const groupOf = (apiVersion: string): string => (apiVersion.includes('/') ? apiVersion.split('/')[0]! : '');

export function kindOf<T extends KubeObject>(
  apiVersion: string,
  kind: string,
  plural: string,
  namespaced: boolean,
): Kind<T> {
  return { group: groupOf(apiVersion), apiVersion, kind, plural, namespaced };
}

export const isKind = <T extends KubeObject>(kind: Kind<T>, object: KubeObject): object is T =>
  object.kind === kind.kind && groupOf(object.apiVersion) === kind.group;

export const typeMetaOf = ({ apiVersion, kind }: Kind): { apiVersion: string; kind: string } => ({ apiVersion, kind });

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export const keyOf = ({ namespace, name }: { namespace?: string | null; name: string }): string =>
  namespace ? `${namespace}/${name}` : name;

const RBAC = 'rbac.authorization.k8s.io/v1';
export const ROLE = kindOf<RoleObject>(RBAC, 'Role', 'roles', true);
export const CLUSTER_ROLE = kindOf<RoleObject>(RBAC, 'ClusterRole', 'clusterroles', false);
export const ROLE_BINDING = kindOf<BindingObject>(RBAC, 'RoleBinding', 'rolebindings', true);
export const CLUSTER_ROLE_BINDING = kindOf<BindingObject>(RBAC, 'ClusterRoleBinding', 'clusterrolebindings', false);
export const NAMESPACE = kindOf('v1', 'Namespace', 'namespaces', false);
export const SERVICE_ACCOUNT = kindOf('v1', 'ServiceAccount', 'serviceaccounts', true);
export const CONFIG_MAP = kindOf<DataObject>('v1', 'ConfigMap', 'configmaps', true);
export const SECRET = kindOf<DataObject>('v1', 'Secret', 'secrets', true);
export const CRD = kindOf('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions', false);
