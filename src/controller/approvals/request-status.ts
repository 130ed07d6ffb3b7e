import { isInGrantMode, type PermissionPlan, type PermissionRequest } from '../../api/approval-kinds.js';
import { featuresConfigMap, LABELS, planName } from '../../api/names.js';
import { keyOf } from '../../api/objects.js';
import type { PermissionSet } from '../../api/permission-schema.js';
import { hasStatus, type Unsaved } from '../../kube/client.js';
import { conditionOf, type ConditionState } from '../../model/conditions.js';
import type { Evaluation, PartResult } from '../../model/evaluation.js';
import { grantedEntries } from '../../model/granted.js';
import { rejectionFor } from '../../model/plan-digest.js';
import { entriesFor, fittedPlan } from '../../model/plan-entries.js';
import {
  degradation,
  featuresNotPublished,
  headline,
  obstacle,
  plansNotWritten,
  readiness,
  type DescribedPart,
  type Headline,
} from '../../report/request-conditions.js';
import type { ClusterView } from '../runtime/cluster-view.js';
import type { Context } from '../runtime/context.js';
import { ensure, MAX_STORED_BYTES, ownerReferenceTo, remove, setStatus } from '../runtime/objects.js';
import { together, type Action } from '../runtime/reconciler.js';
import { Index, untracked } from '../runtime/tracking.js';
import type { UnapprovedAccess } from './unapproved.js';

const SAMPLE = 5;

const failureOf = (action: Action | undefined): Promise<Error | undefined> =>
  Promise.resolve(action?.()).then(
    () => undefined,
    (error: unknown) => error as Error,
  );

/** Writes what a request's parts come to: its plans, its ConfigMap of features, and its status. */
export class RequestReporter {
  readonly access: UnapprovedAccess;
  readonly #context: Context;
  readonly #cluster: ClusterView;
  readonly #plans;

  constructor(context: Context, cluster: ClusterView, access: UnapprovedAccess) {
    this.access = access;
    this.#context = context;
    this.#cluster = cluster;
    this.#plans = new Index(
      context.caches.plans,
      ({ metadata, spec }) => [`${metadata.namespace}/${spec.request}`],
      (plan) => plan,
      { isSame: Object.is },
    );
  }

  /** Removes what is left of a request that is gone. */
  sweep(namespace: string, name: string): Action | undefined {
    return together([this.writePlans(namespace, name, []), this.#publishFeatures(namespace, name, undefined)]);
  }

  /** `problem` says why the RBAC is not in place, if it is not. */
  report(request: PermissionRequest, evaluation: Evaluation, problem: string | undefined): Action | undefined {
    const { parts } = evaluation;
    const { name, namespace = '' } = request.metadata;
    const described = parts.map((part) => this.#describe(request, part, evaluation));
    const states = [readiness(request, described, problem), degradation(described)];
    const optional = parts.slice(1);
    // A feature is announced only once its RBAC is in place.
    const isOn = ({ feature, granting, phase }: PartResult): boolean =>
      (phase === 'Approved' || granting.length > 0) && (!problem || this.#wasGranted(request, feature!));
    const features = optional
      .filter(({ phase }) => phase !== 'Retiring')
      .map((part) => ({ name: part.feature!, granted: part.phase === 'Approved' && isOn(part) }));
    // Old pods go on reading a feature for as long as an earlier revision of it is granted.
    const published =
      request.spec.mode === 'OLM' || optional.length === 0
        ? undefined
        : optional.map((part) => ({ name: part.feature!, granted: isOn(part) }));

    const reached = parts
      .flatMap(({ granting }) => granting)
      .filter(({ granted, entry }) => granted.length > 0 && !entry.hook);
    const { condition, unapproved } = this.access.statusOf(request);
    states.push(condition);
    const fields = {
      unapproved,
      features: features.length > 0 ? features : undefined,
      namespaces: new Set(reached.flatMap(({ namespaces }) => namespaces ?? [])).size,
    };
    const plans = this.writePlans(
      namespace,
      name,
      described.map(({ plan }) => plan),
    );
    const publish = this.#publishFeatures(namespace, name, published);
    if (!plans && !publish) return this.writeStatus(request, states, fields);

    // The plans go first, so that whoever sees Ready can rely on the revision being kept.
    return async () => {
      const unplanned = await failureOf(plans);
      // A conflict only means that a cache was a moment behind.
      if (hasStatus(unplanned, 404, 409)) throw unplanned;
      const unpublished = await failureOf(publish);
      const ready = unplanned ? plansNotWritten(unplanned.message) : states[0]!;
      const clash = hasStatus(unpublished, 409) ? [featuresNotPublished(name)] : [];
      await this.writeStatus(request, [ready, ...states.slice(1), ...clash], fields)?.();
      const failure = unplanned ?? unpublished;
      if (failure) throw failure;
    };
  }

  writeStatus(request: PermissionRequest, states: ConditionState[], fields: object): Action | undefined {
    const write = setStatus(this.#context, this.#context.caches.requests, request, states, fields);
    const { holds: isReady, reason, message } = states[0]!;
    const before = conditionOf(request)?.reason;
    // An adopted request is Ready from the start, and its approval has an event that says so.
    const isNews = before ? before !== reason : !(isReady && request.spec.mode === 'Guard');
    if (!write || !isNews) return write;
    return async () => {
      await write();
      this.#context.events(request, reason, message, isReady ? 'Normal' : 'Warning');
    };
  }

  writePlans(namespace: string, request: string, wanted: readonly Unsaved<PermissionPlan>[]): Action | undefined {
    const { plans } = this.#context.caches;
    const stale = this.#plans
      .all(`${namespace}/${request}`)
      .filter(({ metadata }) => !wanted.some((plan) => plan.metadata.name === metadata.name));
    return together([
      ...wanted.map((plan) => ensure(this.#context, plans, plan)),
      ...stale.map((plan) => remove(this.#context, plans, plan)),
    ]);
  }

  #wasGranted(request: PermissionRequest, feature: string): boolean {
    return request.status?.features?.some(({ name, granted }) => name === feature && granted) ?? false;
  }

  #describe(
    request: PermissionRequest,
    part: PartResult,
    { firstApproversOf }: Evaluation,
  ): DescribedPart & { plan: Unsaved<PermissionPlan> } {
    const home = request.metadata.namespace!;
    const missingSet = entriesFor(part.outcomes, 'missing', home);
    const removedSet = entriesFor(part.outcomes, 'removed', home, SAMPLE);
    const summarize = (set?: PermissionSet): Headline | undefined =>
      set && headline(set, home, (name) => untracked(() => this.#cluster.clusterRoleRules(name)));
    const [missing, removed] = [summarize(missingSet), summarize(removedSet)];
    // Where an installer writes the RBAC, no revision keeps any access, so the plan needs no copy of one.
    const grants = isInGrantMode(request.spec);
    const kept = grants ? { ...part.history, granted: grantedEntries(part, home) } : { feature: part.feature };
    const spec = fittedPlan(
      { ...kept, description: part.description, missing: missingSet, removed: removedSet },
      MAX_STORED_BYTES,
    );
    const isPending = part.phase === 'Pending';
    const rejection = isPending ? rejectionFor(request.spec, part.feature, spec.missing) : undefined;
    const answers = { rejection, firstApprovers: isPending ? firstApproversOf?.(part.feature) : undefined };
    const status = {
      ...answers,
      phase: rejection ? ('Rejected' as const) : part.phase,
      risk: missing?.risk,
      summary: part.phase === 'Blocked' ? obstacle(part) : missing?.first,
    };
    return {
      ...answers,
      part,
      planName: planName(request.metadata.name, part.feature),
      plan: planObject(request, spec, status),
      missing,
      removed,
    };
  }

  /** It has no owner reference, so that removing Remit switches no feature off. */
  #publishFeatures(
    namespace: string,
    request: string,
    features: { name: string; granted: boolean }[] | undefined,
  ): Action | undefined {
    const { featureMaps } = this.#context.caches;
    const metadata = { name: featuresConfigMap(request), namespace, labels: { [LABELS.request]: request } };
    if (features)
      return ensure(this.#context, featureMaps, {
        metadata,
        data: Object.fromEntries(features.map(({ name, granted }) => [name, String(granted)])),
      });
    const stale = featureMaps.get(keyOf(metadata));
    return stale && remove(this.#context, featureMaps, stale);
  }
}

export function planObject(
  request: PermissionRequest,
  spec: Partial<PermissionPlan['spec']>,
  status: PermissionPlan['status'],
): Unsaved<PermissionPlan> {
  const { name, namespace, generation } = request.metadata;
  return {
    metadata: {
      name: planName(name, spec.feature),
      namespace,
      labels: { [LABELS.request]: name },
      ownerReferences: ownerReferenceTo(request),
    },
    spec: { request: name, requestGeneration: generation!, version: request.spec.version, ...spec },
    status,
  };
}
