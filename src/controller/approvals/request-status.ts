import type { PermissionPlan, PermissionRequest } from '../../api/approval-kinds.js';
import { conditionOf } from '../../api/definition.js';
import { featuresConfigMap, LABELS, planName } from '../../api/names.js';
import { keyOf } from '../../api/objects.js';
import type { PermissionSet } from '../../api/permission-schema.js';
import { hasStatus, type Unsaved } from '../../kube/client.js';
import type { ClusterView } from '../core/cluster-view.js';
import type { Context } from '../core/context.js';
import { ensure, ownerReferenceTo, remove, setStatus, type Verdict } from '../core/objects.js';
import { inOrder, together, type Action } from '../core/reconciler.js';
import { Index, untracked } from '../core/tracking.js';
import type { Evaluation, PartResult } from './evaluate.js';
import { entriesFor } from './formula.js';
import { approveCommand, ceilingsBehind, headline, obstacle } from './wording.js';

const SAMPLE = 5;
const OLM_CAVEAT =
  'OLM writes the RBAC itself, so approval is all or nothing, and revoking blocks only later upgrades.';

/** Writes what a request's parts come to: its plans, its ConfigMap of features, and its status. */
export class RequestReporter {
  readonly #context: Context;
  readonly #cluster: ClusterView;
  readonly #plans;

  constructor(context: Context, cluster: ClusterView) {
    this.#context = context;
    this.#cluster = cluster;
    this.#plans = new Index(
      context.caches.plans,
      ({ metadata, spec }) => [`${metadata.namespace}/${spec.request}`],
      (plan) => plan,
      Object.is,
    );
  }

  /** Removes what is left of a request that is gone. */
  sweep(namespace: string, name: string): Action | undefined {
    return together([this.writePlans(namespace, name, []), this.#publishFeatures(namespace, name, undefined)]);
  }

  /** `problem` says why the RBAC is not in place, if it is not. */
  report(request: PermissionRequest, { parts }: Evaluation, problem: string | undefined): Action | undefined {
    const { name, namespace = '' } = request.metadata;
    const [required, ...optional] = parts as [PartResult, ...PartResult[]];
    const described = parts.map((part) => this.#describe(request, part));
    const current = optional.filter(({ phase }) => phase !== 'Retiring');
    const features = current.map(({ feature, phase }) => ({
      name: feature!,
      granted: phase === 'Approved' && (!problem || this.#wasGranted(request, feature!)),
    }));

    const [{ missing, removed }] = described as [(typeof described)[number]];
    const isOlm = request.spec.mode === 'OLM';
    const waiting = current.filter(({ phase }) => phase === 'Pending').map(({ feature }) => feature);
    const ready = (): Verdict => {
      if (required.phase === 'Blocked')
        return ['Ready', false, 'Blocked', `The request cannot be granted: ${obstacle(required)}.`];
      if (missing)
        return [
          'Ready',
          false,
          'AwaitingApproval',
          `${missing.subject} awaits approval to ${missing.first}. ${isOlm ? `${OLM_CAVEAT} ` : ''}Run: ${approveCommand(namespace, name)}`,
        ];
      if (problem) return ['Ready', false, 'NotApplied', problem];
      if (isOlm && removed)
        return [
          'Ready',
          false,
          'Ceiling',
          `OLM installs all or nothing, and ${ceilingsBehind(required)} does not let ${removed.subject} ${removed.first}.`,
        ];
      if (isOlm) return ['Ready', true, 'Approved', `It is wholly approved. ${OLM_CAVEAT}`];
      const hint =
        waiting.length > 0
          ? ` Optional features are waiting; for one, run: ${approveCommand(namespace, name, waiting[0])}`
          : '';
      return ['Ready', true, 'Approved', `Nothing required awaits approval.${hint}`];
    };
    const cutPart = removed ? 0 : described.findIndex((each) => each.removed);
    const cut = described[cutPart]?.removed;
    const degraded: Verdict = cut
      ? [
          'Degraded',
          true,
          'Ceiling',
          `Because of ${ceilingsBehind(parts[cutPart]!)}, ${cut.subject} cannot ${cut.first}. The rules are in the PermissionPlan ${described[cutPart]!.plan.metadata.name}.`,
        ]
      : ['Degraded', false, 'UnderCeiling', 'No ceiling removes anything.'];

    const namespaces = new Set(
      parts.flatMap(({ granting }) =>
        granting.flatMap((outcome) => (outcome.granted.length > 0 && outcome.namespaces) || []),
      ),
    ).size;
    // An operator that is still running its old version goes on reading a retiring feature.
    const retiring = optional
      .filter(({ phase }) => phase === 'Retiring')
      .map(({ feature, granting }) => ({ name: feature!, granted: granting.length > 0 }));
    const published =
      isOlm || optional.length === 0
        ? undefined
        : [
            ...features.map((each, at) => ({
              ...each,
              granted: each.granted || (!problem && current[at]!.granting.length > 0),
            })),
            ...retiring,
          ];
    const status = (verdicts: Verdict[]): Action | undefined =>
      this.writeStatus(request, verdicts, { features: features.length > 0 ? features : undefined, namespaces });
    const publish = this.#publishFeatures(namespace, name, published);
    const plans = this.writePlans(
      namespace,
      name,
      described.map(({ plan }) => plan),
    );
    // The plans go first, so that whoever sees Ready can rely on the revision being kept.
    if (!publish) return inOrder([plans, status([ready(), degraded])]);
    return async () => {
      await plans?.();
      const clash = await publish().then(
        () => undefined,
        (error: unknown) => error,
      );
      const taken: Verdict[] = hasStatus(clash, 409)
        ? [
            [
              'FeaturesPublished',
              false,
              'NameTaken',
              `The ConfigMap ${featuresConfigMap(name)} is not Remit's; delete or rename it.`,
            ],
          ]
        : [];
      await status([ready(), degraded, ...taken])?.();
      if (clash) throw clash as Error;
    };
  }

  writeStatus(request: PermissionRequest, verdicts: Verdict[], fields: object): Action | undefined {
    const write = setStatus(this.#context, this.#context.caches.requests, request, verdicts, fields);
    const [, isReady, reason, message] = verdicts[0]!;
    if (!write || conditionOf(request)?.reason === reason) return write;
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
  ): { plan: Unsaved<PermissionPlan> } & Partial<Record<'missing' | 'removed', ReturnType<typeof headline>>> {
    const home = request.metadata.namespace!;
    const missingSet = entriesFor(part.outcomes, 'missing', home);
    const removedSet = entriesFor(part.outcomes, 'removed', home, SAMPLE);
    const summarize = (set?: PermissionSet): ReturnType<typeof headline> | undefined =>
      set && headline(set, home, (name) => untracked(() => this.#cluster.clusterRoleRules(name)));
    const [missing, removed] = [summarize(missingSet), summarize(removedSet)];
    const spec = { ...part.history, description: part.description, missing: missingSet, removed: removedSet };
    const status = {
      phase: part.phase,
      risk: missing?.risk,
      summary: part.phase === 'Blocked' ? obstacle(part) : missing?.first,
    };
    return { plan: planObject(request, spec, status), missing, removed };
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
