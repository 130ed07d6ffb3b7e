import { RemitError } from '../util/errors.js';

/** Who is granted something. A ClusterRole or Role as subject stands for whoever is bound to that role. */
export interface Subject {
  kind: 'ServiceAccount' | 'User' | 'Group' | 'ClusterRole' | 'Role';
  name: string;
  namespace?: string;
}

const SERVICE_ACCOUNT_USER = /^system:serviceaccount:([^:]+):([^:]+)$/;

export const serviceAccount = (namespace: string, name: string): Subject => ({
  kind: 'ServiceAccount',
  name,
  namespace,
});

/** One spelling for each identity: a User named like a ServiceAccount is that account. */
export function canonicalSubject({ kind, name, namespace }: Subject): Subject {
  if (kind === 'ServiceAccount' || kind === 'Role') return { kind, name, namespace };
  const account = kind === 'User' ? SERVICE_ACCOUNT_USER.exec(name) : null;
  return account ? serviceAccount(account[1]!, account[2]!) : { kind, name };
}

export function subjectKey(subject: Subject): string {
  const { kind, namespace = '', name } = canonicalSubject(subject);
  return JSON.stringify([kind, namespace, name]);
}

export function formatSubject({ kind, name, namespace }: Subject): string {
  return `${kind} ${namespace === undefined ? name : `${namespace}/${name}`}`;
}

/** Reads `sa:NAME`, `sa:NAMESPACE/NAME`, `user:NAME`, `group:NAME`, or an account's full user name. */
export function parseSubject(text: string, defaultNamespace: string): Subject {
  if (SERVICE_ACCOUNT_USER.test(text)) return canonicalSubject({ kind: 'User', name: text });
  const [, kind, name] = /^(sa|serviceaccount|user|group)[:/](.+)$/is.exec(text) ?? [];
  if (!kind || !name)
    throw new RemitError(`"${text}" names no subject`, {
      hint: 'write sa:NAME, sa:NAMESPACE/NAME, user:NAME or group:NAME',
    });
  if (/^[ug]/i.test(kind)) return canonicalSubject({ kind: /^u/i.test(kind) ? 'User' : 'Group', name });
  const [first, second] = name.split(/[/:]/);
  return second ? serviceAccount(first!, second) : serviceAccount(defaultNamespace, name);
}

/** The name and groups that the API server gives a request from this subject. */
export function userInfoOf(subject: Subject): { user: string | undefined; groups: string[] } {
  const { kind, name, namespace } = canonicalSubject(subject);
  if (kind === 'ServiceAccount')
    return {
      user: `system:serviceaccount:${namespace}:${name}`,
      groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'],
    };
  if (kind === 'User')
    return { user: name, groups: [name === 'system:anonymous' ? 'system:unauthenticated' : 'system:authenticated'] };
  return { user: undefined, groups: kind === 'Group' ? [name] : [] };
}

/** The roles that others aggregate into, each feeding the next. */
export const USER_FACING_ROLES = ['view', 'edit', 'admin'] as const;

export const aggregationLabel = (role: string): string => `rbac.authorization.k8s.io/aggregate-to-${role}`;

export const isUserFacingRole = ({ kind, name }: Subject): boolean =>
  kind === 'ClusterRole' && USER_FACING_ROLES.some((role) => role === name);

/** The subject, and every other subject whose permissions it always has. */
export function holdersFor(subject: Subject): Subject[] {
  if (isUserFacingRole(subject)) {
    const feeding = USER_FACING_ROLES.slice(0, USER_FACING_ROLES.findIndex((role) => role === subject.name) + 1);
    return feeding.map((name) => ({ kind: 'ClusterRole', name }));
  }
  if (subject.kind === 'Group') return [subject];
  return [subject, ...userInfoOf(subject).groups.map((name): Subject => ({ kind: 'Group', name }))];
}

/** The namespace whose accounts a subject is the group of. */
export const homeOfGroup = ({ kind, name }: Subject): string | undefined =>
  kind === 'Group' ? /^system:serviceaccounts:([a-z0-9-]+)$/.exec(name)?.[1] : undefined;

/** The namespace of an account, or of the group of one namespace's accounts. */
export const homeOfSubject = (subject: Subject): string | undefined =>
  subject.kind === 'ServiceAccount' ? subject.namespace : homeOfGroup(subject);
