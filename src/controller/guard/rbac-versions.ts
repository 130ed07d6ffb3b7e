// Roles and bindings as the guard compares them, whether they are stored, on their way there, or only proposed.
import { keyOf, type BindingObject, type RoleObject } from '../../api/objects.js';
import { roleKeyOf, subjectsOfBinding } from '../../api/rbac-builders.js';
import { isEveryone } from '../../cluster/applications.js';
import type { Rules } from '../../rbac/rule.js';
import type { LabelSelector } from '../../rbac/selector.js';
import { holdersFor, homeOfSubject, type Subject } from '../../rbac/subject.js';
import { weakCache } from '../../util/collections.js';

export interface RoleVersion {
  /** `namespace/name`, or the name of a ClusterRole. A name cannot hold a slash. */
  key: string;
  labels?: Readonly<Record<string, string>>;
  selectors?: readonly LabelSelector[];
  rules: Rules;
  /** A hook's object, which Helm deletes before it creates it. */
  isRecreated?: boolean;
}

export interface BindingVersion {
  key: string;
  /** The key of its role. */
  role: string;
  subjects: readonly Subject[];
  isRecreated?: boolean;
}

/** What one write, or one release, would store. */
export interface RbacChange {
  roles: readonly RoleVersion[];
  bindings: readonly BindingVersion[];
}

export const namespaceOfKey = (key: string): string | null => (key.includes('/') ? key.split('/', 1)[0]! : null);
export const nameOfKey = (key: string): string => key.slice(key.indexOf('/') + 1);

const roleVersions = weakCache<RoleVersion>();

export const roleVersion = (role: RoleObject): RoleVersion =>
  roleVersions([role], () => ({
    key: keyOf(role.metadata),
    labels: role.metadata.namespace ? undefined : role.metadata.labels,
    selectors: role.aggregationRule && (role.aggregationRule.clusterRoleSelectors ?? []),
    rules: role.rules ?? [],
  }));

export const bindingVersion = (binding: BindingObject): BindingVersion => ({
  key: keyOf(binding.metadata),
  role: roleKeyOf(binding),
  subjects: subjectsOfBinding(binding),
});

export const ALL_ACCOUNTS = 'system:serviceaccounts';
const ALL_USERS = 'system:authenticated';

/** The subject and its groups. Unlike `holdersFor`, it also knows which groups lie within which. */
export function holdersOf(subject: Subject): Subject[] {
  if (subject.kind !== 'Group') return holdersFor(subject);
  const { name } = subject;
  const wider = name.startsWith(`${ALL_ACCOUNTS}:`)
    ? [ALL_ACCOUNTS, ALL_USERS]
    : name === ALL_ACCOUNTS
      ? [ALL_USERS]
      : [];
  return [subject, ...wider.map((group): Subject => ({ kind: 'Group', name: group }))];
}

export const EVERY_NAMESPACE = '*';

/** Whose accounts a subject stands for: one namespace's, every namespace's, or none. */
export const accountsIn = (subject: Subject): string | undefined =>
  isEveryone(subject) ? EVERY_NAMESPACE : homeOfSubject(subject);
