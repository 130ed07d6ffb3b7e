// The second step of adopting: an approval for each application, and a request that keeps it in view.
import pLimit from 'p-limit';
import { PERMISSION_APPROVAL, PERMISSION_REQUEST, type PermissionApproval } from '../../api/approval-kinds.js';
import { keyOf } from '../../api/objects.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import type { Adoption, AdoptionResult } from '../../model/adoption.js';
import { consentTo, type Consent } from '../../model/decision.js';
import { isEmptySet, joinSets } from '../../model/entries.js';
import { adoptionReason } from '../../report/adoption-report.js';
import { RemitError } from '../../util/errors.js';
import type { AppRef } from '../application.js';
import { awaitAccepted, createApproval, refusalOf } from '../decisions.js';
import { withSeconded } from '../people/seconded.js';

const AT_ONCE = 16;

export const needsApproval = ({ permissions, ownApi }: Adoption): boolean =>
  !isEmptySet(permissions) || !isEmptySet(ownApi?.permissions);

const consentFor = (adoption: Adoption, reason?: string): Consent => ({
  ...consentTo(adoption),
  reason: reason ?? adoptionReason(adoption),
});

/** One application's refusal does not stop the others, but a cluster that is out of reach stops them all. */
function forEach<Item extends AppRef>(
  adoptions: readonly Item[],
  work: (adoption: Item) => Promise<Partial<AdoptionResult>>,
): Promise<AdoptionResult[]> {
  const limit = pLimit(AT_ONCE);
  return limit.map(adoptions, async (adoption) => {
    const { name, namespace } = adoption;
    try {
      return { name, namespace, ...(await work(adoption)) };
    } catch (error) {
      if (error instanceof RemitError && !hasStatus(error, 0, 500)) return { name, namespace, problem: error.message };
      limit.clearQueue();
      throw error;
    }
  });
}

/** The applications that the user may not approve, each with the reason. */
export async function refusedAdoptions(client: KubeClient, adoptions: readonly Adoption[]): Promise<AdoptionResult[]> {
  const results = await forEach(adoptions.filter(needsApproval), async (adoption) => ({
    problem: await refusalOf(client, adoption, consentFor(adoption)),
  }));
  return results.filter(({ problem }) => problem !== undefined);
}

/** All is written before anything is waited for, so that the controller checks one approval while the next is sent. */
export async function adoptAll(
  client: KubeClient,
  adoptions: readonly Adoption[],
  reason?: string,
): Promise<AdoptionResult[]> {
  const created = new Map<string, PermissionApproval>();
  const written = await forEach(adoptions, async (adoption) => {
    const approval = needsApproval(adoption) && (await createApproval(client, adoption, consentFor(adoption, reason)));
    if (!adoption.hasStandIn) await keepInView(client, adoption);
    if (approval) created.set(keyOf(adoption), approval);
    return {};
  });
  const listed = await listAgain(client, [...created.values()]);
  const results = await forEach(written, async (result) => {
    const approval = created.get(keyOf(result));
    if (!approval) return result;
    const { metadata, status } = await awaitAccepted(client, listed.get(approval.metadata.uid) ?? approval);
    return { approval: metadata.name, needsSecond: status?.needsSecond };
  });
  return withSeconded(client, results);
}

/** By uid. One list takes the place of a read for each, since the controller has checked most of them by now. */
async function listAgain(
  client: KubeClient,
  approvals: readonly PermissionApproval[],
): Promise<Map<string | undefined, PermissionApproval>> {
  if (approvals.length <= AT_ONCE) return new Map();
  const [namespace, another] = new Set(approvals.map(({ metadata }) => metadata.namespace));
  const listed = await client.list(PERMISSION_APPROVAL, { namespace: another ? undefined : namespace });
  return new Map(listed.map((approval) => [approval.metadata.uid, approval]));
}

/** The request lists what the application holds, so that its accounts are still known once the approval is revoked. */
async function keepInView(client: KubeClient, { name, namespace, held, permissions }: Adoption): Promise<void> {
  const ref = { name, namespace };
  try {
    await client.create(PERMISSION_REQUEST, { metadata: ref, spec: { mode: 'Guard', ...held } });
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    const stored = await client.get(PERMISSION_REQUEST, ref);
    if (stored?.spec.mode !== 'Guard' || isEmptySet(permissions)) return;
    await client.patch(PERMISSION_REQUEST, ref, { spec: joinSets([stored.spec, permissions]) });
  }
}
