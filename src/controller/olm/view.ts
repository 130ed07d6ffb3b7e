import { hashOf, LABELS } from '../../api/names.js';
import type { KubeObject, ObjectMeta } from '../../api/objects.js';
import type { Informer } from '../../kube/informer.js';
import { compareText } from '../../rbac/rule.js';
import type { ClusterView } from '../runtime/cluster-view.js';
import type { Context } from '../runtime/context.js';
import { ownerReferenceTo } from '../runtime/objects.js';
import { byNamespace, Index, whileLive } from '../runtime/tracking.js';
import { requestNameFor } from './derive.js';
import { CSV, INSTALL_PLAN, isWaiting, NOT_COPIED, OPERATOR_GROUP, type Csv } from './kinds.js';
import type { Surroundings } from './plan-requests.js';
import { placementIn } from './placement.js';
import { keepOnly, slimCsv, slimPlan, type CachedCsv, type CachedPlan } from './slim.js';

const newestFirst = (a: KubeObject & { spec?: object }, b: KubeObject & { spec?: object }): number =>
  compareText(b.metadata.creationTimestamp!, a.metadata.creationTimestamp!) ||
  generationOf(b) - generationOf(a) ||
  compareText(b.metadata.name, a.metadata.name);

/** OLM numbers the plans of a namespace. */
const generationOf = ({ spec }: { spec?: { generation?: number } }): number => spec?.generation ?? 0;

/** An upgrade has two CSVs for a while. */
const MAX_VERSIONS = 3;
/** OLM keeps five, and the rest are on their way out or made by hand. */
const MAX_PLANS = 50;

/** Tracked reads of OLM's objects. */
export class OlmView {
  readonly installPlans: Informer<CachedPlan>;
  readonly csvs: Informer<CachedCsv>;
  readonly #context: Context;
  readonly #cluster: ClusterView;
  readonly #plans;
  readonly #plannedCsvs;
  readonly #csvs;
  readonly #groups;

  constructor(context: Context, cluster: ClusterView) {
    this.#context = context;
    this.#cluster = cluster;
    this.installPlans = context.informerFor<CachedPlan>(
      { ...INSTALL_PLAN, type: undefined },
      { optional: true, slim: slimPlan },
    );
    this.csvs = context.informerFor<CachedCsv>(
      { ...CSV, type: undefined },
      { optional: true, labelSelector: NOT_COPIED, slim: slimCsv },
    );
    // OLM writes the steps and the phase in a later update, and in a gated namespace nobody else can.
    const hasPhase = whileLive((plan: CachedPlan) => (plan.status?.phase ? [plan.metadata.namespace!] : []));
    this.#plans = new Index(this.installPlans, hasPhase, (plan) => plan, { isSame: Object.is });
    this.#plannedCsvs = new Index(
      this.installPlans,
      ({ metadata, digest }) => digest.csvs.map((csv) => `${metadata.namespace}/${csv}`),
      () => true,
    );
    this.#csvs = new Index(
      this.csvs,
      whileLive(({ metadata: { namespace, name } }) => [`${namespace}/${requestNameFor(name)}`]),
      (csv): Csv => ({ ...csv, metadata: { ...csv.metadata, resourceVersion: undefined } }),
    );
    const groups = context.informerFor(OPERATOR_GROUP, { optional: true, slim: keepOnly });
    this.#groups = new Index(groups, byNamespace, ({ metadata: { name, uid, generation } }) => ({
      name,
      uid,
      generation,
    }));
  }

  isGated(namespace: string): boolean {
    return this.#cluster.namespace(namespace)?.labels[LABELS.olmGate] !== undefined;
  }

  hasPlans(namespace: string): boolean {
    return this.#plans.count(namespace) > 0;
  }

  isPlanned(namespace: string, csvName: string): boolean {
    return this.#plannedCsvs.count(`${namespace}/${hashOf(csvName)}`) > 0;
  }

  /** Newest first. None outside the gate, where anyone may have written any number of them. */
  plansIn(namespace: string): CachedPlan[] {
    return this.isGated(namespace) ? this.#plans.all(namespace).sort(newestFirst).slice(0, MAX_PLANS) : [];
  }

  /** The later plan that OLM has been let run for all the operators of this one. This one could only take them back. */
  successorOf(plan: CachedPlan): CachedPlan | undefined {
    return this.plansIn(plan.metadata.namespace!).find(
      (other) =>
        other.spec.approved &&
        generationOf(other) > generationOf(plan) &&
        newestFirst(other, plan) < 0 &&
        plan.digest.operators.every((operator) => other.digest.operators.includes(operator)),
    );
  }

  /** The newest plan for the operator behind a request. One that waits comes before those that have run. */
  planFor(namespace: string, request: string): CachedPlan | undefined {
    const operator = hashOf(request);
    const plans = this.plansIn(namespace).filter(({ digest }) => digest.operators.includes(operator));
    return plans.find((plan) => isWaiting(plan) && !this.successorOf(plan)) ?? plans[0];
  }

  /** The installed versions of the operator behind a request, newest first. */
  csvsFor(namespace: string, request: string): Csv[] {
    return this.#csvs.all(`${namespace}/${request}`).sort(newestFirst).slice(0, MAX_VERSIONS);
  }

  /** A request lasts for as long as its operator is installed or planned. */
  ownersOf(namespace: string, request: string): NonNullable<ObjectMeta['ownerReferences']> {
    const plan = this.planFor(namespace, request);
    return [...(plan ? [plan] : []), ...this.csvsFor(namespace, request)].flatMap(ownerReferenceTo);
  }

  /** It changes whenever the install mode may have. OLM needs exactly one group, so two say enough. */
  groupsIn(namespace: string): { name: string }[] {
    return this.#groups.all(namespace).slice(0, 2);
  }

  async readCsvs(namespace: string, request: string): Promise<Csv[]> {
    const reads = this.csvsFor(namespace, request).map(({ metadata }) => this.#context.client.get(CSV, metadata));
    return (await Promise.all(reads)).filter((csv) => csv !== undefined);
  }

  async readSurroundings(namespace: string): Promise<Surroundings> {
    const { client } = this.#context;
    const groups = await Promise.all(
      this.groupsIn(namespace).map(({ name }) => client.get(OPERATOR_GROUP, { name, namespace })),
    );
    return {
      client,
      placement: placementIn(
        namespace,
        groups.filter((group) => group !== undefined),
      ),
      roleExists: (name) => this.#cluster.clusterRoleRules(name) !== undefined,
    };
  }
}
