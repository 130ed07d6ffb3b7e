// granted = requested ∩ approved ∩ ceiling, for one set of entries. Pure: the cluster comes in as a `World`.
import { BUDGETS } from '../api/limits.js';
import type { PermissionEntry, PermissionSet } from '../api/permission-schema.js';
import { canonical, intersect, missing } from '../rbac/algebra.js';
import { newBudget, stepCache } from '../rbac/budget.js';
import { isUrlRule, type PolicyRule, type Rules } from '../rbac/rule.js';
import { requirementsOf, selects, type LabelSelector } from '../rbac/selector.js';
import { holdersFor, subjectKey, type Subject } from '../rbac/subject.js';
import { groupBy, sameJson } from '../util/collections.js';
import { RemitError } from '../util/errors.js';
import { jsonBytes } from '../util/size.js';
import { countsIn, type Approval } from './approval.js';
import { entriesOf, type RoleFollowing, type ScopedEntry } from './entries.js';
import { includesSelector, listedIn } from './scope.js';

export interface NamespaceView {
  name: string;
  labels: Record<string, string>;
  createdAt?: string;
  terminating: boolean;
}

export interface Ceiling {
  /** Such as `PermissionCeiling teams`. */
  name: string;
  inNamespaces: Rules;
  inCluster: Rules;
}

export interface World {
  namespace(name: string): NamespaceView | undefined;
  namespaces(): NamespaceView[];
  clusterRoleRules(name: string): PolicyRule[] | undefined;
  ceilingsOf(namespace: NamespaceView): Ceiling[];
}

/** The result for one entry in the namespaces where the same approvals and ceilings apply to it. */
export interface Outcome {
  entry: PermissionEntry;
  subject: Subject;
  /** Null is cluster-wide. Only those that exist can be granted in; `absent` has the others. */
  namespaces: string[] | null;
  absent: string[];
  /** The entry, approvals and ceilings behind it. */
  causes: string[];
  ceilings: string[];
  granted: PolicyRule[];
  missing: PolicyRule[];
  removed: PolicyRule[];
}

export interface Judgement {
  outcomes: Outcome[];
  /** Followed ClusterRoles that do not exist. */
  unresolved: string[];
}

/** Somewhere that an entry would hold. Without `namespace`, it stands for all that a selector may come to match. */
type Target = { namespace: NamespaceView; exists: boolean } | { selector: LabelSelector } | 'cluster';

interface ApprovedEntry {
  approval: string;
  subject: string;
  rules: Rules;
  clusterRole?: string;
  hook?: boolean;
  appliesIn(target: Target): boolean;
}

const NO_RULES: Rules = [];
/** What it takes to find the approvals and ceilings of one namespace, besides a step for each of those. */
const STEPS_PER_TARGET = 4;
const TOO_MANY_TARGETS = 'the entries reach too many namespaces';

const absentNamespace = (name: string): NamespaceView => ({
  name,
  labels: { 'kubernetes.io/metadata.name': name },
  terminating: false,
});

function approvedEntries(approvals: readonly Approval[], home: string, world: World): ApprovedEntry[] {
  return approvals.flatMap((approval) =>
    entriesOf(approval, home).map(({ entry, subject, scope }, position): ApprovedEntry => {
      const listed = new Set(listedIn(scope));
      const { namespaceSelector: selector } = entry;
      return {
        approval: approval.name,
        subject: subjectKey(subject),
        rules: entry.rules ?? world.clusterRoleRules(entry.clusterRole!) ?? NO_RULES,
        clusterRole: entry.clusterRole,
        hook: entry.hook,
        appliesIn(target) {
          if (listed.has(null) || target === 'cluster') return listed.has(null);
          if ('selector' in target) return selector !== undefined && includesSelector(selector, target.selector);
          const { name, labels, createdAt } = target.namespace;
          return selector ? selects(selector, labels) : listed.has(name) && countsIn(approval, position, createdAt);
        },
      };
    }),
  );
}

function targetsOf({ entry: { namespaceSelector: selector }, scope }: ScopedEntry, world: World): Target[] {
  if (selector) {
    newBudget(TOO_MANY_TARGETS)(world.namespaces().length * (1 + requirementsOf(selector).length));
    const matching = world.namespaces().filter(({ labels, terminating }) => !terminating && selects(selector, labels));
    // With no namespace to judge by, an unapproved entry would look approved.
    return matching.length > 0 ? matching.map((namespace) => ({ namespace, exists: true })) : [{ selector }];
  }
  return [...new Set(listedIn(scope))].map((name) => {
    if (name === null) return 'cluster';
    const namespace = world.namespace(name);
    return { namespace: namespace ?? absentNamespace(name), exists: namespace?.terminating === false };
  });
}

/** The approvals that count for a part, by subject. */
export type Approved = Map<string, ApprovedEntry[]>;

export const approvedBy = (approvals: readonly Approval[], home: string, world: World): Approved =>
  groupBy(approvedEntries(approvals, home, world), ({ subject }) => subject);

/** Whether an approval lets the subject follow the role there, whatever its rules become. */
export function followsRole(
  approved: Approved,
  { subject, namespace, clusterRole }: RoleFollowing,
  world: World,
): boolean {
  const target: Target =
    namespace === null
      ? 'cluster'
      : { namespace: world.namespace(namespace) ?? absentNamespace(namespace), exists: true };
  return holdersFor(subject).some((holder) =>
    approved.get(subjectKey(holder))?.some((entry) => entry.clusterRole === clusterRole && entry.appliesIn(target)),
  );
}

/**
 * `label` tells this set's entries from those of the request's other parts and revisions. Where Remit `grants` the set
 * itself, what was approved for a hook counts only for a hook.
 */
export function judge(
  set: PermissionSet,
  label: string,
  approved: Approved,
  home: string,
  world: World,
  grants = false,
): Judgement {
  const homeCeilings = world.ceilingsOf(world.namespace(home) ?? absentNamespace(home));
  const judgement: Judgement = { outcomes: [], unresolved: [] };
  for (const [index, scoped] of entriesOf(set, home).entries()) {
    const { entry, subject } = scoped;
    const asked = entry.rules ?? world.clusterRoleRules(entry.clusterRole!);
    if (!asked) {
      judgement.unresolved.push(entry.clusterRole!);
      continue;
    }
    const candidates = holdersFor(subject)
      .flatMap((holder) => approved.get(subjectKey(holder)) ?? [])
      .filter(({ hook }) => !grants || !hook || entry.hook);
    for (const { applying, ceilings, ...where } of classesOf(scoped, candidates, homeCeilings, world)) {
      const names = [...new Set(ceilings.map(({ name }) => name))];
      const causes = [`${label}#${index}`, ...applying.map(({ approval }) => approval), ...names];
      const clusterWide = where.namespaces === null;
      const limits = ceilings.map((ceiling) => (clusterWide ? ceiling.inCluster : ceiling.inNamespaces));
      const split = applyFormula(
        asked,
        clusterWide,
        [...new Set(limits)],
        applying.map(({ rules }) => rules),
      );
      judgement.outcomes.push({ entry, subject, ...where, causes, ceilings: names, ...split });
    }
  }
  return judgement;
}

/** Targets of one entry to which the same approvals and ceilings apply, so that one result serves them all. */
interface TargetClass extends Pick<Outcome, 'namespaces' | 'absent'> {
  applying: ApprovedEntry[];
  ceilings: Ceiling[];
}

function classesOf(
  scoped: ScopedEntry,
  candidates: readonly ApprovedEntry[],
  homeCeilings: Ceiling[],
  world: World,
): Iterable<TargetClass> {
  const spend = newBudget(TOO_MANY_TARGETS);
  const classes = new Map<string, TargetClass>();
  for (const target of targetsOf(scoped, world)) {
    const named = target !== 'cluster' && 'namespace' in target ? target : undefined;
    const ceilings = named ? [...homeCeilings, ...world.ceilingsOf(named.namespace)] : homeCeilings;
    spend(STEPS_PER_TARGET + candidates.length + ceilings.length);
    let signature = '';
    for (const candidate of candidates) signature += candidate.appliesIn(target) ? '1' : '0';
    for (const { name } of ceilings) signature += `/${name}`;
    let alike = classes.get(signature);
    if (!alike) {
      const applying = candidates.filter((candidate) => candidate.appliesIn(target));
      alike = { applying, ceilings, namespaces: target === 'cluster' ? null : [], absent: [] };
      classes.set(signature, alike);
    }
    if (named) (named.exists ? alike.namespaces! : alike.absent).push(named.namespace.name);
  }
  return classes.values();
}

type Split = Pick<Outcome, 'granted' | 'missing' | 'removed'>;

/** What is allowed could be worked out, but would not fit into a role. */
export class TooLarge extends RemitError {}

const splits = stepCache<Split & { fits: boolean }>();
const [CLUSTER_WIDE, NAMESPACED] = [{}, {}];

/** Most changes leave most lists of rules as they were, so a revocation costs only what it touches. */
function applyFormula(
  asked: Rules,
  clusterWide: boolean,
  ceilings: readonly Rules[],
  approvals: readonly Rules[],
): Split {
  const { fits, ...split } = splits([asked, ...ceilings, clusterWide ? CLUSTER_WIDE : NAMESPACED, ...approvals], () => {
    const wanted = canonical(clusterWide ? asked : asked.filter((rule) => !isUrlRule(rule)));
    const allowed = ceilings.reduce<PolicyRule[]>((rules, ceiling) => intersect(rules, ceiling), wanted);
    const approved = approvals.flat();
    // Most approvals are a copy of what was asked.
    const isCopied = approvals.some((rules) => sameJson(rules, asked));
    const lacking = isCopied ? [] : approved.length === 0 ? allowed : missing(allowed, approved);
    return {
      granted: lacking.length === 0 ? allowed : intersect(allowed, approved),
      missing: lacking,
      removed: sameJson(wanted, allowed) ? [] : missing(wanted, allowed),
      fits: jsonBytes(allowed) <= BUDGETS.objectBytes,
    };
  });
  if (!fits) throw new TooLarge('the rules are too large for a role');
  return split;
}
