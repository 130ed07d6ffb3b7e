// Groups a cluster's RBAC into applications, by the marks that installers leave. It needs no Secret, and does no I/O.
import { keyOf, type BindingObject, type KubeObject, type RoleObject } from '../api/objects.js';
import { roleKeyOf, subjectsOfBinding } from '../api/rbac-builders.js';
import { originOf, requestNameOf, type Origin } from '../model/origin.js';
import { compareText, type PolicyRule } from '../rbac/rule.js';
import { aggregationLabel, homeOfSubject, subjectKey, USER_FACING_ROLES, type Subject } from '../rbac/subject.js';
import { groupBy, uniqueBy } from '../util/collections.js';

/** Objects as the API server gives them, with their annotations and managed fields. */
export interface StoredRbac {
  roles: readonly RoleObject[];
  bindings: readonly BindingObject[];
  /** ServiceAccounts. */
  accounts: readonly KubeObject[];
}

/** What one subject gets from one binding. */
export interface Holding {
  subject: Subject;
  namespace: string | null;
  /** Absent where a label adds the role to view, edit or admin. */
  binding?: BindingObject;
  /** Absent if it does not exist, or could not be read. */
  role?: RoleObject;
  rules: PolicyRule[];
}

export interface LiveApplication {
  /** The name of its request. */
  name: string;
  namespace: string;
  origin: Origin;
  /** The ServiceAccounts among the subjects of `holdings`. */
  accounts: Subject[];
  holdings: Holding[];
}

export interface Grouping {
  /** For a caller who knows more than an object's marks say, such as the release that a hook belongs to. */
  originOf?: (object: KubeObject) => Origin;
  /** Where grants to all accounts, all users or anonymous callers belong. Without it, only a release's are listed. */
  everyoneIn?: string;
}

const EVERYONE = ['system:serviceaccounts', 'system:authenticated', 'system:unauthenticated'];

/** Whether every account has what the subject has. Any pod can also call anonymously. */
export const isEveryone = ({ kind, name }: Subject): boolean =>
  kind === 'Group' ? EVERYONE.includes(name) : kind === 'User' && name === 'system:anonymous';

/** One for each subject of each binding, and for each label that adds a role to view, edit or admin. */
export function holdingsOf({ roles, bindings }: Omit<StoredRbac, 'accounts'>): Holding[] {
  const byKey = new Map(roles.map((role) => [keyOf(role.metadata), role]));
  const bound = bindings.flatMap((binding) => {
    const role = byKey.get(roleKeyOf(binding));
    const held = { namespace: binding.metadata.namespace ?? null, binding, role, rules: role?.rules ?? [] };
    return subjectsOfBinding(binding).map((subject): Holding => ({ subject, ...held }));
  });
  const labelled = roles.flatMap((role) =>
    USER_FACING_ROLES.filter(
      (name) => !role.metadata.namespace && role.metadata.labels?.[aggregationLabel(name)] === 'true',
    ).map((name): Holding => ({
      subject: { kind: 'ClusterRole', name },
      namespace: null,
      role,
      rules: role.rules ?? [],
    })),
  );
  return [...bound, ...labelled];
}

/**
 * What an account holds belongs to the application that made the binding, else to the one that made the account, else
 * to the account alone, and always in the account's namespace. A Helm release also has what it grants to anybody else.
 */
export function groupApplications(rbac: StoredRbac, grouping: Grouping = {}): LiveApplication[] {
  const { originOf: marksOf = ({ metadata }) => originOf(metadata), everyoneIn } = grouping;
  const accounts = new Map(rbac.accounts.map((account) => [keyOf(account.metadata), account]));
  const placed = holdingsOf(rbac).flatMap((holding) => {
    const { subject, binding, role } = holding;
    const own = marksOf(binding ?? role!);
    const account = subject.kind === 'ServiceAccount' ? accounts.get(keyOf(subject)) : undefined;
    const inherited = !own.application && account ? marksOf(account) : undefined;
    const origin = inherited?.application ? inherited : own;
    const homes = new Set([isEveryone(subject) ? everyoneIn : homeOfSubject(subject), own.release?.namespace]);
    const name = requestNameOf(origin, subject.name);
    return [...homes].flatMap((namespace) => (namespace ? [{ name, namespace, origin, holding }] : []));
  });
  return [...groupBy(placed, keyOf).values()]
    .map((same): LiveApplication => {
      const { name, namespace, origin } = same.find((each) => each.origin.application) ?? same[0]!;
      const holdings = same.map(({ holding }) => holding);
      const subjects = holdings.map(({ subject }) => subject).filter(({ kind }) => kind === 'ServiceAccount');
      return { name, namespace, origin, accounts: uniqueBy(subjects, subjectKey), holdings };
    })
    .sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name));
}
