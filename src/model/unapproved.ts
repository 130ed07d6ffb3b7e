// What native RBAC gives beyond the approvals. The controller reports it, `adopt` approves it and `revoke` cuts it.
import { keyOf } from '../api/objects.js';
import { roleKeyOf } from '../api/rbac-builders.js';
import { hashOf } from '../api/names.js';
import type { BindingObject } from '../api/objects.js';
import type { PermissionEntry, PermissionSet } from '../api/permission-schema.js';
import { missing } from '../rbac/algebra.js';
import { newBudget, stepCache } from '../rbac/budget.js';
import { BUILTIN_BINDINGS, BUILTIN_ROLES } from '../rbac/builtins.js';
import { grantLookup, type Grant } from '../rbac/grant.js';
import type { PolicyRule, Rules } from '../rbac/rule.js';
import { canonicalSubject, subjectKey, type Subject } from '../rbac/subject.js';
import { groupBy, weakCache } from '../util/collections.js';
import { judge, type Approved, type World } from './formula.js';

export interface Held {
  subject: Subject;
  namespace: string | null;
  rules: Rules;
  binding?: BindingObject;
}

export interface Excess<Item extends Held> {
  held: Item;
  /** The part that is approved. */
  granted: PolicyRule[];
  /** Under the ceilings, but not approved. */
  missing: PolicyRule[];
  /** Above a ceiling. */
  removed: PolicyRule[];
}

/** One entry for a subject in some namespaces, or cluster-wide. */
export function setFor(subject: Subject, namespaces: readonly (string | null)[], rules: Rules): PermissionSet {
  const holder = subject.kind === 'ClusterRole' ? { aggregateTo: subject.name } : { subject };
  const entry = { ...holder, rules } as PermissionEntry;
  return namespaces.includes(null)
    ? { clusterPermissions: [entry] }
    : { permissions: [{ ...entry, namespaces: namespaces as string[] }] };
}

/** What Kubernetes itself gives, going by the table and not by labels, which anybody can copy. */
const givenByDefault = grantLookup(
  BUILTIN_BINDINGS.flatMap(({ namespace, roleRef, subjects }) => {
    const key = roleKeyOf({ roleRef, namespace });
    const rules = BUILTIN_ROLES.find((role) => keyOf(role) === key)?.rules ?? [];
    return subjects.map((each): Grant => ({ subject: canonicalSubject(each), namespace: namespace ?? null, rules }));
  }),
);

/** OLM lets each version of an operator report on itself and read its certificate, under names that change. */
function isOlmBookkeeping({ apiGroups = [], resources = [], resourceNames = [], verbs }: PolicyRule): boolean {
  const target = `${resources.join()}.${apiGroups.join()}`;
  if (resourceNames.length !== 1) return false;
  if (target === 'secrets.') return verbs.join() === 'get' && resourceNames[0]!.endsWith('-service-cert');
  return target === 'operatorconditions.operators.coreos.com' && !verbs.includes('*');
}

const beyond = stepCache<PolicyRule[]>();

function beyondDefaults({ subject, namespace, rules, binding }: Held): Rules {
  const labels = binding?.metadata.labels ?? {};
  const isOlms = namespace === subject.namespace && ('olm.managed' in labels || 'olm.owner' in labels);
  if (isOlms) newBudget()(rules.length);
  if (isOlms && rules.every(isOlmBookkeeping)) return [];
  const defaults = givenByDefault({ subject, namespace }).map((grant) => grant.rules);
  return beyond([rules, ...defaults], () => missing(rules, defaults.flat()));
}

const digests = weakCache<{ digest: string }>();

/** Those of `held` that give more than Kubernetes' defaults and the approvals do, or more than a ceiling allows. */
export function excessOf<Item extends Held>(
  held: readonly Item[],
  approved: () => Approved,
  home: string,
  world: World,
): Excess<Item>[] {
  // An operator may have a copy of one role in each of a thousand namespaces.
  const alike = groupBy(held, ({ subject, namespace, rules }) => {
    const { digest } = digests([rules], () => ({ digest: hashOf(rules) }));
    const place =
      namespace === null || namespace === subject.namespace || namespace.startsWith('kube-') ? namespace : '';
    return `${subjectKey(subject)} ${place} ${digest}`;
  });
  let approvals: Approved | undefined;
  return [...alike.values()].flatMap((same) => {
    const rules = beyondDefaults(same[0]!);
    if (rules.length === 0) return [];
    const byNamespace = groupBy(same, ({ namespace }) => namespace);
    const set = setFor(same[0]!.subject, [...byNamespace.keys()], rules);
    return judge(set, '', (approvals ??= approved()), home, world)
      .outcomes.filter((outcome) => outcome.missing.length + outcome.removed.length > 0)
      .flatMap(({ namespaces, absent, ...split }) =>
        [...(namespaces ?? [null]), ...absent]
          .flatMap((namespace) => byNamespace.get(namespace)!)
          .map((each) => ({ held: each, granted: split.granted, missing: split.missing, removed: split.removed })),
      );
  });
}
