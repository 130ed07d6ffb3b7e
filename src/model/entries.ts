// The two spellings of the same thing: entries in a custom resource, and grants in the algebra.
import type { Location } from '../util/errors.js';
import type { PermissionEntry, PermissionSet, SubjectRef } from '../api/permission-schema.js';
import { minimize } from '../rbac/algebra.js';
import { grantKey, minimizeGrants, type Grant, type SourcedRule } from '../rbac/grant.js';
import { compareText, isUrlRule, sortedUnique, type PolicyRule } from '../rbac/rule.js';
import { canonicalSubject, isUserFacingRole, serviceAccount, subjectKey, type Subject } from '../rbac/subject.js';
import { groupBy, uniqueBy } from '../util/collections.js';
import { CLUSTER, listedIn, scopeAt, type Scope } from './scope.js';
import { mergeScoped, type ScopedGrant } from './scoped-grant.js';
import {
  isSelectedNamespaces,
  outsideRole,
  selectedNamespaces,
  unresolvedKey,
  type OutsideRole,
  type Permissions,
  type SelectedNamespaces,
  type Unresolved,
} from './unresolved.js';

/** A subject that follows a ClusterRole's rules, whatever they become. */
export interface RoleFollowing {
  subject: Subject;
  namespace: string | null;
  clusterRole: string;
}

export const subjectOfRef = ({ kind, name, namespace }: SubjectRef, home: string): Subject =>
  canonicalSubject({ kind, name, namespace: namespace || home });

/** `home` is the namespace of the object that holds the entry. */
export function subjectOfEntry({ serviceAccountName, subject, aggregateTo }: PermissionEntry, home: string): Subject {
  if (aggregateTo) return { kind: 'ClusterRole', name: aggregateTo };
  return subject ? subjectOfRef(subject, home) : serviceAccount(home, serviceAccountName!);
}

export interface ScopedEntry {
  entry: PermissionEntry;
  subject: Subject;
  scope: Scope;
}

export function entriesOf({ permissions = [], clusterPermissions = [] }: PermissionSet, home: string): ScopedEntry[] {
  const scopeOfEntry = ({ namespaceSelector: selector, namespaces: names = [home] }: PermissionEntry): Scope =>
    selector ? { kind: 'selector', selector } : { kind: 'namespaces', names };
  return [
    ...permissions.map((entry) => ({ entry, subject: subjectOfEntry(entry, home), scope: scopeOfEntry(entry) })),
    ...clusterPermissions.map((entry) => ({ entry, subject: subjectOfEntry(entry, home), scope: CLUSTER })),
  ];
}

/** Where an entry, and each of its rules, was written. */
export type Tracer = (entry: PermissionEntry) => { at: Location; sources: SourcedRule[] };

/** What a set hands out, as the algebra takes it. Selectors and followed roles are settled only by a cluster. */
export function permissionsOf(set: PermissionSet, home: string, trace?: Tracer): Permissions {
  const permissions: Permissions = { grants: [], unresolved: [] };
  for (const { entry, subject, scope } of entriesOf(set, home)) {
    const { rules = [], clusterRole } = entry;
    const { at, sources } = trace?.(entry) ?? {};
    if (scope.kind === 'selector') {
      const inNamespaces = rules.filter((rule) => !isUrlRule(rule));
      if (clusterRole || inNamespaces.length > 0)
        permissions.unresolved.push(
          selectedNamespaces({
            subject,
            namespaceSelector: scope.selector,
            rules: inNamespaces,
            clusterRole,
            sources,
            at,
          }),
        );
    }
    for (const namespace of listedIn(scope)) {
      if (!clusterRole) permissions.grants.push({ subject, namespace, rules, ...(sources && { sources }) });
      else
        permissions.unresolved.push(
          outsideRole({ kind: 'ClusterRole', name: clusterRole }, subject, scopeAt(namespace), at),
        );
    }
  }
  return permissions;
}

/** kube-system is shown by itself, since its accounts control the cluster. */
function scopesToShow(scope: Scope): Scope[] {
  if (scope.kind !== 'namespaces' || scope.names.length < 2 || !scope.names.includes('kube-system')) return [scope];
  return [scopeAt('kube-system'), { kind: 'namespaces', names: scope.names.filter((name) => name !== 'kube-system') }];
}

/** A set as people should see it: an entry's namespaces are one scope, so that a thousand are one line. */
export function shownPermissions(
  set: PermissionSet,
  home: string,
  rulesOfRole: (name: string) => PolicyRule[] | undefined,
): { grants: ScopedGrant[]; unresolved: OutsideRole[] } {
  const shown = entriesOf(set, home).flatMap((scoped) =>
    scopesToShow(scoped.scope).map((scope) => ({ ...scoped, scope })),
  );
  return {
    grants: mergeScoped(
      shown.map(({ entry, subject, scope }) => ({
        subject,
        scope,
        rules: entry.rules ?? rulesOfRole(entry.clusterRole!) ?? [],
      })),
    ),
    unresolved: shown.flatMap(({ entry: { clusterRole: name }, subject, scope }) =>
      name ? [outsideRole({ kind: 'ClusterRole', name }, subject, scope)] : [],
    ),
  };
}

export const ruleCount = (sets: readonly PermissionSet[]): number =>
  sets
    .flatMap(({ permissions = [], clusterPermissions = [] }) => [...permissions, ...clusterPermissions])
    .reduce((sum, { rules }) => sum + (rules?.length ?? 1), 0);

export const isEmptySet = (set: PermissionSet | undefined): boolean =>
  !set?.permissions?.length && !set?.clusterPermissions?.length;

/** The entries of several sets, as they are, in one. */
export function joinSets(sets: readonly (PermissionSet | undefined)[]): PermissionSet {
  const joined: PermissionSet = {};
  for (const field of ['permissions', 'clusterPermissions'] as const) {
    const entries = uniqueBy<PermissionEntry>(
      sets.flatMap((set) => set?.[field] ?? []),
      (entry) => JSON.stringify(entry),
    );
    if (entries.length > 0) joined[field] = entries;
  }
  return joined;
}

/** An entry cannot add rules to a built-in role other than view, edit and admin. */
export const fitsAnEntry = (subject: Subject): boolean => isUserFacingRole(subject) || !subject.kind.endsWith('Role');

function holderOf(subject: Subject, home: string): PermissionEntry {
  if (subject.kind === 'ClusterRole') return { aggregateTo: subject.name as PermissionEntry['aggregateTo'] };
  if (subject.kind === 'ServiceAccount' && subject.namespace === home) return { serviceAccountName: subject.name };
  return { subject: subject as SubjectRef };
}

/** The canonical entries for grants and followed roles: equal meaning gives equal entries. */
export function toPermissionSet(
  grants: readonly Grant[],
  followed: readonly RoleFollowing[],
  home: string,
  selected: readonly SelectedNamespaces[] = [],
): PermissionSet {
  const byPlace = (a: RoleFollowing, b: RoleFollowing): number =>
    compareText(grantKey(a), grantKey(b)) || compareText(a.clusterRole, b.clusterRole);
  const items = [
    ...minimizeGrants(grants).map(({ subject, namespace, rules }) => ({ subject, namespace, content: { rules } })),
    ...followed
      .toSorted(byPlace)
      .map(({ subject, namespace, clusterRole }) => ({ subject, namespace, content: { clusterRole } })),
  ];
  const set: PermissionSet = {};
  const alike = groupBy(items, ({ subject, namespace, content }) =>
    JSON.stringify([subjectKey(subject), namespace === null, content]),
  );
  for (const same of alike.values()) {
    const { subject, namespace, content } = same[0]!;
    const namespaces = namespace === null ? [home] : sortedUnique(same.map((item) => item.namespace!));
    const entry = { ...holderOf(subject, home), ...(namespaces.join() !== home && { namespaces }), ...content };
    (set[namespace === null ? 'clusterPermissions' : 'permissions'] ??= []).push(entry);
  }
  for (const item of selected.toSorted((a, b) => compareText(unresolvedKey(a), unresolvedKey(b)))) {
    const { subject, namespaceSelector, clusterRole, rules } = item;
    const content = clusterRole ? { clusterRole } : { rules: minimize(rules) };
    (set.permissions ??= []).push({ ...holderOf(subject, home), namespaceSelector, ...content });
  }
  return set;
}

/** What of the unresolved items an entry can ask for, and what none can say. */
export function splitUnresolved(unresolved: readonly Unresolved[]): {
  followed: RoleFollowing[];
  selected: SelectedNamespaces[];
  rest: Unresolved[];
} {
  const isFollowed = (item: Unresolved): item is OutsideRole =>
    item.kind === 'role' && item.role.kind === 'ClusterRole';
  return {
    followed: unresolved
      .filter(isFollowed)
      .map(({ subject, namespace, role }) => ({ subject, namespace, clusterRole: role.name })),
    selected: unresolved.filter(isSelectedNamespaces),
    rest: unresolved.filter((item: Unresolved) => !isFollowed(item) && !isSelectedNamespaces(item)),
  };
}

const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

/** The API server refuses a whole binding for one ServiceAccount whose name no account can have. */
export const isBindable = ({ kind, name }: Subject): boolean => kind !== 'ServiceAccount' || DNS_SUBDOMAIN.test(name);
