import table from './builtins.generated.json' with { type: 'json' };
import type { KnownResource } from './resources.js';
import type { PolicyRule } from './rule.js';
import type { LabelSelector } from './selector.js';
import type { Subject } from './subject.js';

export interface BuiltinRole {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  selectors?: LabelSelector[];
  rules: PolicyRule[];
}

export interface BuiltinBinding {
  name: string;
  namespace?: string;
  roleRef: { kind: 'Role' | 'ClusterRole'; name: string };
  subjects: Subject[];
}

export const BUILTIN_ROLES = table.roles as unknown as readonly BuiltinRole[];
export const BUILTIN_BINDINGS = table.bindings as readonly BuiltinBinding[];

const inGroup = (group: string, namespaced: boolean, resources: string[]): KnownResource[] =>
  resources.map((resource) => ({ group, resource, namespaced }));

const KUBELET_ENDPOINTS = ['checkpoint', 'configz', 'healthz', 'log', 'metrics', 'pods', 'stats'];

/** What the authorizer is asked about although discovery does not list it. */
export const UNLISTED_RESOURCES: readonly KnownResource[] = [
  ...inGroup('', false, ['users', 'groups', ...KUBELET_ENDPOINTS.map((endpoint) => `nodes/${endpoint}`)]),
  ...inGroup('authentication.k8s.io', false, ['uids', 'userextras/scopes']),
  ...inGroup('certificates.k8s.io', false, ['signers']),
];

export const BUILTIN_RESOURCES: readonly KnownResource[] = [...table.resources, ...UNLISTED_RESOURCES];
