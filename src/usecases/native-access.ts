import type { PermissionSet } from '../api/permission-schema.js';
import { subjectsOfBinding } from '../api/rbac-builders.js';
import { readAccessPaths } from '../cluster/live-rbac.js';
import type { KubeClient } from '../kube/client.js';
import { roleLookup } from '../model/application.js';
import { entriesOf, shownPermissions, toPermissionSet, joinSets } from '../model/entries.js';
import { includesScope, scopeOf } from '../model/scope.js';
import type { AccessPath } from '../rbac/access.js';
import { intersect } from '../rbac/algebra.js';
import type { PolicyRule } from '../rbac/rule.js';
import { subjectKey, type Subject } from '../rbac/subject.js';
import { readApplication, type AppRef } from './application.js';

/**
 * What the subjects of a request hold through bindings that name them, whoever wrote those. Of a binding that the
 * controller reports as unapproved, only the approved part counts.
 */
export async function nativeAccessOf(client: KubeClient, ref: AppRef): Promise<PermissionSet> {
  const { request, approvals, roles } = await readApplication(client, ref);
  const sets = [request.spec, ...(request.spec.features ?? []), ...approvals.map(({ spec }) => spec)];
  const own = new Set(entriesOf(joinSets(sets), ref.namespace).map(({ subject }) => subjectKey(subject)));
  const isOwn = (subject: Subject): boolean => own.has(subjectKey(subject));
  const paths = await readAccessPaths(client, undefined, (binding) => subjectsOfBinding(binding).some(isOwn));

  const inForce = joinSets(approvals.filter(({ status }) => status?.phase === 'InForce').map(({ spec }) => spec));
  const approved = shownPermissions(inForce, ref.namespace, roleLookup(roles)).grants;
  const approvedPartOf = (path: AccessPath): PolicyRule[] => {
    const covering = approved.filter(
      ({ subject, scope }) => subjectKey(subject) === subjectKey(path.subject) && includesScope(scope, scopeOf(path)),
    );
    return intersect(
      path.rules,
      covering.flatMap(({ rules }) => rules),
    );
  };
  const isReported = (path: AccessPath): boolean =>
    (request.status?.unapproved?.sample ?? []).some(
      ({ subject, binding: { kind, name, namespace = null } }) =>
        path.binding === `${kind} ${name}` &&
        path.namespace === namespace &&
        subjectKey(subject as Subject) === subjectKey(path.subject),
    );
  const grants = paths
    .filter(({ subject }) => isOwn(subject))
    .map((path) => (isReported(path) ? { ...path, rules: approvedPartOf(path) } : path));
  return toPermissionSet(grants, [], ref.namespace);
}
