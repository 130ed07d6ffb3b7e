import type { PermissionRequest } from '../../api/approval-kinds.js';
import { BUDGETS } from '../../api/limits.js';
import type { BindingObject } from '../../api/objects.js';
import { ownerOf } from '../../api/owners.js';
import type { PermissionSet } from '../../api/permission-schema.js';
import { roleKeyOf, subjectsOfBinding } from '../../api/rbac-builders.js';
import type { Unapproved, UnapprovedBinding } from '../../api/unapproved.js';
import { isEveryone } from '../../cluster/applications.js';
import type { Approval } from '../../model/approval.js';
import type { ConditionState } from '../../model/conditions.js';
import { entriesOf } from '../../model/entries.js';
import { approvedBy, type Approved, type World } from '../../model/formula.js';
import { originOf, requestNameOf } from '../../model/origin.js';
import { excessOf, setFor, type Excess, type Held } from '../../model/unapproved.js';
import { newBudget, withOwnSteps } from '../../rbac/budget.js';
import { LEVELS, rankOf } from '../../rbac/level.js';
import { compareText, type PolicyRule, type Rules } from '../../rbac/rule.js';
import { holdersFor, homeOfSubject, subjectKey, type Subject } from '../../rbac/subject.js';
import { unapprovedCondition, unapprovedNotChecked } from '../../report/guard-report.js';
import { headline } from '../../report/request-conditions.js';
import { append, groupBy, uniqueBy } from '../../util/collections.js';
import { RemitError } from '../../util/errors.js';
import { isRemits, nativeRbac } from '../guard/native-rbac.js';
import type { Context } from '../runtime/context.js';
import { isOverBudget } from '../runtime/storage-budgets.js';
import { Index, replaying } from '../runtime/tracking.js';
import type { ApprovalModel } from './model.js';

export interface UnapprovedStatus {
  condition: ConditionState;
  unapproved?: Unapproved;
}

interface Bound extends Held {
  binding: BindingObject;
  /** The subject, or the group of its that the binding names. */
  holder: Subject;
}

const SAMPLE = { bindings: 10, rules: 5, values: 10, valueLength: 256 };
/** Each account has all the bindings of its groups, so there can be far more of these than of stored objects. */
const STEPS_PER_HOLDING = 10;

/** The guard's index leaves out all that has Remit's prefix, but a cluster admin can write or bind to such objects too. */
const isPassedOver = (binding: BindingObject): boolean =>
  !ownerOf(binding) && (isRemits(binding.metadata.name) || isRemits(binding.roleRef.name));

/** The requests that a binding's marks make it part of, one in the namespace of each account that it names. */
function applicationsOf(binding: BindingObject): string[] {
  if (ownerOf(binding)) return [];
  const origin = originOf(binding.metadata);
  if (!origin.application) return [];
  return subjectsOfBinding(binding).flatMap(({ namespace }) =>
    namespace ? [`${namespace}/${requestNameOf(origin)}`] : [],
  );
}

/** Finds what a request's accounts hold by native RBAC beyond the approvals. Its reads are tracked. */
export class UnapprovedAccess {
  readonly #context: Context;
  readonly #model: ApprovalModel;
  readonly #passedOver: Index<BindingObject, BindingObject>;
  readonly #byApplication: Index<BindingObject, Subject[]>;
  readonly #shells: Index<BindingObject, true>;

  constructor(context: Context, model: ApprovalModel) {
    this.#context = context;
    this.#model = model;
    const bindings = replaying(context.caches.roleBindings, context.caches.clusterRoleBindings);
    this.#passedOver = new Index(
      bindings,
      (binding) => (isPassedOver(binding) ? subjectsOfBinding(binding).map(subjectKey) : []),
      (binding) => binding,
    );
    this.#byApplication = new Index(bindings, applicationsOf, subjectsOfBinding);
    this.#shells = new Index(
      bindings,
      (binding) => (isOverBudget(binding) ? [binding.metadata.namespace!] : []),
      () => true,
    );
  }

  /** The lasting approvals that name a request. */
  approvalsOf(home: string, request: string): Approval[] {
    return this.#model.lastingApprovals(home).filter((approval) => approval.request === request);
  }

  /** Only those of the request's own namespace: otherwise whoever may write a request could ask what anyone holds. */
  accountsOf(home: string, application: string, sets: readonly PermissionSet[]): Subject[] {
    const subjects = [
      ...sets.flatMap((set) => entriesOf(set, home)).map(({ subject }) => subject),
      // An upgrade may bring an account that no request or approval names.
      ...this.#byApplication.all(`${home}/${application}`).flat(),
    ];
    const isOwn = (subject: Subject): boolean =>
      (isEveryone(subject) ? this.#context.namespace : homeOfSubject(subject)) === home;
    return uniqueBy(subjects.filter(isOwn), subjectKey);
  }

  heldBy(subject: Subject): Bound[] {
    const native = nativeRbac(this.#context.caches).holdingsOf(subject);
    const others = holdersFor(subject).flatMap((holder) =>
      this.#passedOver.all(subjectKey(holder)).map((binding) => ({
        binding,
        holder,
        namespace: binding.metadata.namespace ?? null,
        rules: this.#roleOf(binding)?.rules ?? [],
      })),
    );
    newBudget()(STEPS_PER_HOLDING * (native.length + others.length));
    return [...native, ...others].map((holding) => ({ ...holding, subject }));
  }

  statusOf({ metadata, spec }: Pick<PermissionRequest, 'metadata' | 'spec'>): UnapprovedStatus {
    const home = metadata.namespace!;
    try {
      return withOwnSteps(BUDGETS.unapprovedSteps, () => {
        const name = spec.approvedAs ?? metadata.name;
        const sets = [spec, ...(spec.features ?? []), ...this.approvalsOf(home, name)];
        const held = this.accountsOf(home, name, sets).flatMap((account) => this.heldBy(account));
        const world = this.#model.world();
        const byRelease = groupBy(held, ({ binding }) => originOf(binding.metadata).release?.namespace || home);
        const approvedIn = this.#approvalFinder(world);
        const excess = [...byRelease].flatMap(([releasedIn, same]) =>
          excessOf(same, () => approvedIn([home, releasedIn]), home, world),
        );
        if (excess.length === 0 && !this.#seesAll(home, held))
          return { condition: unapprovedNotChecked('over-budget') };
        const unapproved = excess.length > 0 ? { count: excess.length, sample: sampleOf(excess, home) } : undefined;
        return { condition: unapprovedCondition(metadata, unapproved), unapproved };
      });
    } catch (error) {
      if (!(error instanceof RemitError)) throw error;
      return { condition: unapprovedNotChecked('too-complex') };
    }
  }

  #roleOf(binding: BindingObject): ReturnType<Context['caches']['roles']['get']> {
    const { roles, clusterRoles } = this.#context.caches;
    return (binding.roleRef.kind === 'Role' ? roles : clusterRoles).get(roleKeyOf(binding));
  }

  #seesAll(home: string, held: readonly Bound[]): boolean {
    const isShell = ({ binding, rules }: Bound): boolean => {
      const role = rules.length === 0 && this.#roleOf(binding);
      return Boolean(role && isOverBudget(role));
    };
    return this.#shells.count(home) === 0 && !held.some(isShell);
  }

  /** Each binding may name another release's namespace, so those of one namespace are read only once. */
  #approvalFinder(world: World): (homes: readonly string[]) => Approved {
    const spend = newBudget();
    const known = new Map<string, Approved>();
    return (homes) => {
      const approved: Approved = new Map();
      // What all accounts get is approved in Remit's namespace.
      for (const namespace of new Set([...homes, this.#context.namespace])) {
        if (!known.has(namespace))
          known.set(namespace, approvedBy(this.#model.lastingApprovals(namespace), namespace, world));
        for (const [key, entries] of known.get(namespace)!) {
          spend(entries.length);
          for (const entry of entries) append(approved, key, entry);
        }
      }
      return approved;
    };
  }
}

function shortened(rules: Rules): PolicyRule[] {
  const cut = (values: string[]): string[] =>
    values.slice(0, SAMPLE.values).map((value) => value.slice(0, SAMPLE.valueLength));
  return rules
    .slice(0, SAMPLE.rules)
    .map((rule) => Object.fromEntries(Object.entries(rule).map(([key, values]) => [key, cut(values as string[])])))
    .map((rule) => rule as unknown as PolicyRule);
}

function describe({ held, missing, removed }: Excess<Bound>, home: string): UnapprovedBinding {
  const { subject, holder, namespace, binding } = held;
  const rules = [...missing, ...removed];
  const { risk, first } = headline(setFor(subject, [namespace], rules), home, () => undefined);
  return {
    subject,
    binding: { kind: binding.kind, name: binding.metadata.name, namespace: binding.metadata.namespace },
    role: `${binding.roleRef.kind} ${binding.roleRef.name}`,
    group: subjectKey(holder) === subjectKey(subject) ? undefined : holder.name,
    overCeiling: missing.length === 0 || undefined,
    risk,
    summary: first,
    rules: shortened(rules),
  };
}

/** Those that hold cluster-wide come first, since only a few can be ranked. */
function sampleOf(excess: readonly Excess<Bound>[], home: string): UnapprovedBinding[] {
  const keyOf = ({ held: { namespace, binding, subject } }: Excess<Bound>): string =>
    `${namespace ?? ''} ${binding.metadata.name} ${subject.name}`;
  const rank = ({ risk }: UnapprovedBinding): number => (risk ? rankOf(risk) : LEVELS.length);
  return excess
    .toSorted((a, b) => compareText(keyOf(a), keyOf(b)))
    .slice(0, 3 * SAMPLE.bindings)
    .map((each) => withOwnSteps(BUDGETS.unapprovedSteps / SAMPLE.bindings, () => describe(each, home)))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, SAMPLE.bindings);
}
