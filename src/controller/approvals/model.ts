import { PERMISSION_REQUEST, type PermissionApproval, type PermissionRequest } from '../../api/approval-kinds.js';
import { BUDGETS } from '../../api/limits.js';
import { keyOf } from '../../api/objects.js';
import { expiryOf, type Approval } from '../../model/approval.js';
import { evaluate, type Evaluation } from '../../model/evaluation.js';
import { firstApprovers } from '../../model/first-approvers.js';
import type { Ceiling, NamespaceView, World } from '../../model/formula.js';
import { seconded } from '../../model/seconding.js';
import { countsFor, grantedOnce } from '../../model/timed-access.js';
import { StepBudget, withOwnSteps } from '../../rbac/budget.js';
import { compareText, type Rules } from '../../rbac/rule.js';
import { selects } from '../../rbac/selector.js';
import { sameJson } from '../../util/collections.js';
import { Policies } from '../people/policies.js';
import { accountOfNamespace } from '../runtime/accounts.js';
import { ClusterView } from '../runtime/cluster-view.js';
import type { Context } from '../runtime/context.js';
import { isOverBudget } from '../runtime/storage-budgets.js';
import { ALL, byKey, Index, whileLive } from '../runtime/tracking.js';
import { StampChecks, stampFields, wasChecked } from './stamp-checks.js';

export interface Dependencies {
  cluster: ClusterView;
  /** The ceiling of the tenant that a namespace is labelled for. */
  tenantCeiling(namespace: NamespaceView): Ceiling | undefined;
  stampKey: () => string | undefined;
}

export interface RequestView {
  /** Absent for a request that is not stored, which has no earlier revisions. */
  uid?: string;
  createdAt?: string;
  spec: PermissionRequest['spec'];
}

export const viewOfRequest = ({ metadata, spec }: PermissionRequest): RequestView => ({
  uid: metadata.uid,
  createdAt: metadata.creationTimestamp,
  spec,
});

const NO_RULES: Rules = [];

/** What decides whether and where an approval counts. Its other changes wake nobody. */
const standingOf = (approval: PermissionApproval): unknown => [
  approval.metadata.uid,
  wasChecked(approval) && approval.status!.phase === 'Invalid',
  stampFields(approval),
  approval.status?.needsSecond,
  approval.status?.countsAs,
  approval.spec,
];

/** Tracked reads of requests, approvals and ceilings, and what they come to. */
export class ApprovalModel {
  readonly stamps: StampChecks;
  readonly policies: Policies;
  readonly #context: Context;
  readonly #dependencies: Dependencies;
  readonly #requests;

  readonly #histories;
  readonly #approvals;
  readonly #ceilings;

  constructor(context: Context, dependencies: Dependencies) {
    this.#context = context;
    this.#dependencies = dependencies;
    const { requests, plans, approvals, ceilings } = context.caches;
    this.stamps = new StampChecks(approvals, dependencies.stampKey);
    this.policies = new Policies(context, dependencies.cluster);
    this.#requests = new Index(requests, (request) => (isOverBudget(request) ? [] : byKey(request)), viewOfRequest, {
      onChange: 'edit',
    });

    this.#histories = new Index(
      plans,
      ({ metadata, spec }) => [`${metadata.namespace}/${spec.request}`],
      ({ metadata, spec: { feature, lastApproved, previous, endsAt } }) => ({
        requestUid: metadata.ownerReferences?.[0]?.uid,
        feature,
        lastApproved,
        previous,
        endsAt,
      }),
      { onChange: 'edit' },
    );
    this.#approvals = new Index(
      approvals,
      whileLive((approval) =>
        isOverBudget(approval)
          ? []
          : [`${approval.metadata.namespace}/${approval.spec.request}`, approval.metadata.namespace!],
      ),
      (approval) => approval,
      { isSame: (a, b) => sameJson(standingOf(a), standingOf(b)) },
    );
    // A ceiling that is being deleted still applies, and a new one takes away.
    this.#ceilings = new Index(
      ceilings,
      () => [ALL],
      ({ metadata, spec }) => ({
        name: `PermissionCeiling ${metadata.name}`,
        selector: spec.namespaceSelector ?? {},
        inNamespaces: spec.maximumPermissions ?? NO_RULES,
        inCluster: spec.maximumClusterPermissions ?? NO_RULES,
      }),
      { onArrival: 'withdrawal' },
    );
    requests.subscribe((before, after) => {
      if (before && (!after || isOverBudget(after))) context.steps.release(stepsIdOf(keyOf(before.metadata)));
    });
  }

  /** Undefined if it is gone, or if its account has no room for it. */
  request(key: string): RequestView | undefined {
    return this.#requests.one(key);
  }

  /** Counts only the approvals that last beyond `horizon`. */
  evaluate(home: string, name: string, { uid, createdAt, spec }: RequestView, horizon = 0): Evaluation {
    const { client, steps } = this.#context;
    const now = client.serverTime();
    const key = `${home}/${name}`;
    const histories = uid ? this.#histories.all(key).filter(({ requestUid }) => requestUid === uid) : [];
    const endsAt = histories[0]?.endsAt;
    const isGuard = spec.mode === 'Guard';
    const given = isGuard
      ? this.#lasting(home)
      : this.#given(home, `${home}/${spec.approvedAs ?? name}`, Math.max(now, horizon)).filter((approval) =>
          countsFor({ uid, createdAt, access: spec.access, wasGranted: endsAt !== undefined }, approval),
        );
    const scoped = (list: Approval[]): Approval[] => (isGuard ? list.map(forAnyPart) : list);

    const account = accountOfNamespace(home);
    const allowance = steps.allowance(account, stepsIdOf(key));
    const seconding = new StepBudget(allowance);
    const approvals = scoped(counted(given, home, seconding));
    const circumstances = { home, histories, approvals, world: this.world(), now, allowance };
    const found = evaluate(spec, circumstances);
    const spent = Math.max(found.steps, seconding.spent);
    if (uid && horizon === 0) steps.record(account, stepsIdOf(key), { limit: allowance, spent });

    const changesAt = given.reduce(
      (first, approval) => Math.min(first, expiryOf(approval)),
      found.changesAt ?? Infinity,
    );
    const evaluation = {
      ...found,
      changesAt: changesAt === Infinity ? undefined : changesAt,
      firstApproversOf: firstApprovers(spec, { ...circumstances, approvals: scoped(given) }),
    };
    return spec.access ? grantedOnce(evaluation, given, { endsAt, now, horizon }) : evaluation;
  }

  /** Those of a namespace, for any request, under which an installer may write RBAC: which never expires by itself. */
  lastingApprovals(home: string): Approval[] {
    return counted(this.#lasting(home), home, BUDGETS.stepsPerObject).map(forAnyPart);
  }

  #lasting(home: string): Approval[] {
    const isDeclined = ({ request: name, feature }: Approval): boolean => {
      if (feature === undefined) return false;
      const request = this.request(`${home}/${name}`);
      // A request for which there is no room may decline anything.
      if (!request) return this.#context.caches.requests.get(`${home}/${name}`) !== undefined;
      return request.spec.declinedFeatures?.includes(feature) ?? false;
    };
    return this.#given(home, home, Number.MAX_SAFE_INTEGER).filter((approval) => !isDeclined(approval));
  }

  /** The approvals in force, whether or not they have been seconded. `key` is a request's, or a namespace. */
  #given(home: string, key: string, horizon: number): Approval[] {
    // Until the namespace is in the cache, nobody can say which ceilings apply.
    const known = this.#dependencies.cluster.namespace(home) ? this.#approvals.all(key) : [];
    const effort = new StepBudget(BUDGETS.freeSteps);
    return known
      .filter((approval) => this.stamps.isValid(approval) && expiryOf(approval.spec) > horizon)
      .flatMap((approval): Approval[] => {
        const verdict = this.policies.verdictWithin(effort, approval);
        return !verdict || verdict.violation
          ? []
          : [{ ...approval.spec, ...stampFields(approval), ...verdict, name: approval.metadata.name }];
      })
      .sort((a, b) => compareText(a.name, b.name));
  }

  world(): World {
    const { cluster } = this.#dependencies;
    const ceilings = this.#ceilings.all(ALL).sort((a, b) => compareText(a.name, b.name));
    const known = new Map<string, Ceiling[]>();
    let namespaces: NamespaceView[] | undefined;
    const ceilingsOf = (namespace: NamespaceView): Ceiling[] => {
      const tenant = this.#dependencies.tenantCeiling(namespace);
      return [...ceilings.filter(({ selector }) => selects(selector, namespace.labels)), ...(tenant ? [tenant] : [])];
    };
    return {
      namespace: (name) => cluster.namespace(name),
      namespaces: () => (namespaces ??= cluster.namespaces()),
      clusterRoleRules: (name) => cluster.clusterRoleRules(name),
      ceilingsOf(namespace) {
        if (!known.has(namespace.name)) known.set(namespace.name, ceilingsOf(namespace));
        return known.get(namespace.name)!;
      },
    };
  }
}

const counted = (given: readonly Approval[], home: string, steps: StepBudget | number): Approval[] =>
  withOwnSteps(steps, () => seconded(given, home));

const forAnyPart = (approval: Approval): Approval => ({ ...approval, feature: undefined });

const stepsIdOf = (key: string): string => `${PERMISSION_REQUEST.kind} ${key}`;
