// The writes of a restore. What limits access goes before what grants it, so stopping anywhere leaves no more than the backup had.
import {
  PERMISSION_APPROVAL,
  PERMISSION_CEILING,
  PERMISSION_PLAN,
  PERMISSION_REQUEST,
  type PermissionPlan,
  type PermissionRequest,
} from '../../api/approval-kinds.js';
import { CLUSTER_ROLE, isKind, keyOf, NAMESPACE, type Kind, type KubeObject } from '../../api/objects.js';
import { APPROVAL_POLICY, PERMISSION_RECORD } from '../../api/people-kinds.js';
import * as tenancy from '../../api/tenancy-kinds.js';
import { ownerReferenceTo } from '../../controller/runtime/objects.js';
import { controllerUser } from '../../deploy/names.js';
import { hasStatus, ignoring, type KubeClient } from '../../kube/client.js';
import { waitFor } from '../../kube/wait.js';
import type { Backup, RestoreDetails } from '../../model/backup.js';
import { chunks, sameJson } from '../../util/collections.js';
import { RemitError } from '../../util/errors.js';
import { awaitEach } from '../await-each.js';
import { requestKeyOf, restoreConditions, toCreate } from './approvals.js';
import type { RestorePlan } from './compare.js';
import { isAppliedServerSide } from './portable.js';
import { byIdentity, byKey, identityOf, ofKind } from './snapshot.js';

const { ORGANIZATION_ROLE_TEMPLATE, PROJECT_ROLE_TEMPLATE, ORGANIZATION_ROLE, PROJECT_ROLE } = tenancy;

/** A tenant's role stands in for a template of its name, so roles go before templates, and those before bindings. */
const ORDER: Kind[] = [
  PERMISSION_CEILING,
  tenancy.ORGANIZATION,
  tenancy.PROJECT,
  ORGANIZATION_ROLE,
  PROJECT_ROLE,
  ORGANIZATION_ROLE_TEMPLATE,
  PROJECT_ROLE_TEMPLATE,
  tenancy.ORGANIZATION_ROLE_BINDING,
  tenancy.PROJECT_ROLE_BINDING,
  PERMISSION_APPROVAL,
  // Approvals from before a policy keep working.
  APPROVAL_POLICY,
  PERMISSION_REQUEST,
];

/** The guard counts a feature's approval unless its request declines it, and timed access is approved for a request that is there. */
const precedesApprovals = ({ spec }: PermissionRequest): boolean =>
  Boolean(spec.access ?? spec.declinedFeatures?.length);

const keepsSame = (plan: PermissionPlan | undefined, saved: PermissionPlan): boolean =>
  plan !== undefined &&
  (['lastApproved', 'previous', 'endsAt'] as const).every((field) => sameJson(plan.spec[field], saved.spec[field]));

const WRITES_AT_ONCE = 16;
const CONTROLLER_WAIT_MS = 300_000;

async function inBatches<T>(items: readonly T[], write: (item: T) => Promise<unknown>): Promise<void> {
  for (const batch of chunks(items, WRITES_AT_ONCE)) {
    const results = await Promise.allSettled(batch.map(write));
    for (const result of results) if (result.status === 'rejected') throw result.reason as Error;
  }
}

/** The controller watches each kind apart, so only a status shows that it knows an object. */
export function awaitObserved(client: KubeClient, kind: Kind): Promise<KubeObject[]> {
  return awaitEach(client, {
    what: `Remit's controller to see every ${kind.kind}`,
    kind,
    read: () => client.list(kind),
    objectsIn: (objects) => objects,
    isPending: ({ metadata, status }: KubeObject & { status?: { observedGeneration?: number } }) =>
      !metadata.deletionTimestamp && status?.observedGeneration !== metadata.generation,
    timeoutMs: CONTROLLER_WAIT_MS,
  });
}

export class RestoreWriter {
  readonly #client: KubeClient;
  readonly #saved: readonly KubeObject[];
  readonly #plan: RestorePlan;
  readonly #refused: RestoreDetails['refused'] = [];

  constructor(client: KubeClient, backup: Backup, plan: RestorePlan) {
    this.#client = client;
    this.#saved = backup.objects;
    this.#plan = plan;
  }

  /** Returns what the cluster refused. `namespace` is Remit's own. */
  async write(namespace: string): Promise<RestoreDetails['refused']> {
    await this.#removeDefaultTemplates();
    await inBatches(this.#plan.labelled, ({ metadata }) => this.#client.patch(NAMESPACE, metadata, { metadata }));
    for (const kind of [NAMESPACE, CLUSTER_ROLE]) {
      await this.#create(kind);
      await this.#returnFields(kind, await this.#client.list(kind));
    }
    for (const kind of ORDER) {
      // An installation that has not been upgraded has no policies to wait for.
      if (kind === APPROVAL_POLICY && ofKind(kind, this.#saved).length === 0) continue;
      await (kind === PERMISSION_APPROVAL ? this.#createApprovals() : this.#create(kind));
      const present = await awaitObserved(this.#client, kind);
      await this.#returnFields(kind, present);
      if (kind === PERMISSION_APPROVAL) await this.#checkApprovals(present);
      if (kind === PERMISSION_REQUEST) await this.#restoreRevisions(present);
    }
    // Not even a cluster admin may write a record in their own name.
    await this.#create(PERMISSION_RECORD, this.#client.as(controllerUser(namespace)));
    return this.#refused;
  }

  /** Nothing shows that the controller has seen a deletion, so they are emptied first. */
  async #removeDefaultTemplates(): Promise<void> {
    const { removed } = this.#plan;
    await inBatches(removed, ({ metadata }) =>
      this.#client.patch(ORGANIZATION_ROLE_TEMPLATE, metadata, { spec: { rules: [] } }),
    );
    await awaitObserved(this.#client, ORGANIZATION_ROLE_TEMPLATE);
    await inBatches(removed, ({ metadata }) => this.#client.delete(ORGANIZATION_ROLE_TEMPLATE, metadata));
  }

  #create(kind: Kind, client = this.#client): Promise<void> {
    const objects = ofKind(kind, this.#plan.created).filter(
      (object) => !(isKind(PERMISSION_REQUEST, object) && precedesApprovals(object)),
    );
    return inBatches(objects, (object) => this.#createOne(kind, object, object, client));
  }

  /** Other approvals go before requests for timed access, or the webhook would take one of the same name for theirs. */
  async #createApprovals(): Promise<void> {
    const requests = ofKind(PERMISSION_REQUEST, this.#plan.created).filter(precedesApprovals);
    for (const isTimed of [false, true]) {
      const first = requests.filter(({ spec }) => (spec.access !== undefined) === isTimed);
      await inBatches(first, (request) => this.#createOne(PERMISSION_REQUEST, request));
      const present = byKey(await awaitObserved(this.#client, PERMISSION_REQUEST));
      const refused = new Map(this.#refused.map(({ object, reason }) => [identityOf(object), reason]));
      const approvals = ofKind(PERMISSION_APPROVAL, this.#plan.created);
      await inBatches(
        approvals.filter(({ spec }) => (spec.requestUID !== undefined) === isTimed),
        async (approval) => {
          const key = requestKeyOf(approval);
          // Without its request, nothing would say that the feature is declined.
          const reason = approval.spec.feature && refused.get(`${PERMISSION_REQUEST.kind} ${key}`);
          if (reason) this.#refused.push({ object: approval, reason });
          else await this.#createOne(PERMISSION_APPROVAL, approval, toCreate(approval, present.get(key)));
        },
      );
    }
  }

  /** One tenant's object that the cluster refuses must not keep everyone else out, unless it holds access back. */
  async #createOne(kind: Kind, saved: KubeObject, object = saved, client = this.#client): Promise<void> {
    try {
      await client.create(kind, { ...object, metadata: { ...object.metadata, managedFields: undefined } });
    } catch (error) {
      if (!hasStatus(error, 400, 403, 409, 413, 422)) throw error;
      if (this.#limitsAccess(saved)) throw new RemitError(`${identityOf(saved)} was refused: ${error.message}`);
      this.#refused.push({ object: saved, reason: error.message });
    }
  }

  #limitsAccess({ kind, metadata: { name } }: KubeObject): boolean {
    if ([NAMESPACE.kind, PERMISSION_CEILING.kind, APPROVAL_POLICY.kind].includes(kind)) return true;
    return this.#saved.some((template) => template.kind === `${kind}Template` && template.metadata.name === name);
  }

  /** Otherwise the restore would own every field, and a rule or subject that is later removed in Git would stay. */
  #returnFields(kind: Kind, present: readonly KubeObject[]): Promise<void> {
    const unclaimed = byIdentity(present.filter(({ metadata }) => !isAppliedServerSide(metadata)));
    const applied = ofKind(kind, this.#saved).filter(
      (object) => object.metadata.managedFields && unclaimed.has(identityOf(object)),
    );
    return inBatches(applied, ({ metadata }) =>
      this.#client.patch(kind, metadata, { metadata: { managedFields: metadata.managedFields } }),
    );
  }

  #checkApprovals(present: readonly KubeObject[]): Promise<void> {
    const saved = byIdentity(ofKind(PERMISSION_APPROVAL, this.#saved));
    return inBatches(ofKind(PERMISSION_APPROVAL, present), async (approval) => {
      const original = saved.get(identityOf(approval));
      if (!original || approval.metadata.deletionTimestamp) return;
      if (approval.status?.phase !== 'Invalid') return restoreConditions(this.#client, approval, original);
      this.#refused.push({ object: original, reason: approval.status.conditions?.[0]?.message ?? 'Invalid' });
    });
  }

  async #restoreRevisions(requests: readonly KubeObject[]): Promise<void> {
    const present = byKey(requests);
    const plans = byKey(await this.#client.list(PERMISSION_PLAN));
    const differing = ofKind(PERMISSION_PLAN, this.#saved).filter(
      (saved) => !keepsSame(plans.get(keyOf(saved.metadata)), saved),
    );
    await inBatches(differing, async (plan) => {
      const request = present.get(keyOf({ namespace: plan.metadata.namespace, name: plan.spec.request }));
      // The controller writes the same plans, and may come first.
      if (request) await waitFor(identityOf(plan), () => this.#writeRevisions(plan, request).catch(ignoring(404, 409)));
    });
  }

  async #writeRevisions(saved: PermissionPlan, request: KubeObject): Promise<true> {
    const { lastApproved, previous, endsAt } = saved.spec;
    const plan = await this.#client.get(PERMISSION_PLAN, saved.metadata);
    if (!plan) {
      const metadata = { ...saved.metadata, ownerReferences: ownerReferenceTo(request) };
      await this.#client.create(PERMISSION_PLAN, { ...saved, metadata });
    } else if (!keepsSame(plan, saved))
      await this.#client.replace(PERMISSION_PLAN, { ...plan, spec: { ...plan.spec, lastApproved, previous, endsAt } });
    return true;
  }
}
