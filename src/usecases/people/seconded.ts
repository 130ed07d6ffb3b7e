// Whether an approval that needs a second approver has one.
import { PERMISSION_APPROVAL, type PermissionApproval } from '../../api/approval-kinds.js';
import { keyOf } from '../../api/objects.js';
import type { KubeClient } from '../../kube/client.js';
import type { AdoptionResult } from '../../model/adoption.js';
import type { Approval } from '../../model/approval.js';
import { entriesOf } from '../../model/entries.js';
import { seconded } from '../../model/seconding.js';
import { sameJson } from '../../util/collections.js';
import { listOwn } from '../application.js';

const lastingOf = (approvals: readonly PermissionApproval[]): Approval[] =>
  approvals
    .filter(
      ({ metadata, spec, status }) => status?.phase === 'InForce' && !metadata.deletionTimestamp && !spec.expiresAt,
    )
    .map(({ metadata: { name }, spec, status }) => ({ ...spec, ...status, name }));

/** The keys of the lasting approvals in a namespace that count for all that they list. */
async function wholeIn(client: KubeClient, namespace: string): Promise<string[]> {
  const given = lastingOf(await listOwn(client, PERMISSION_APPROVAL, { namespace }));
  const listed = new Map(given.map((approval) => [approval.name, entriesOf(approval, namespace)]));
  return seconded(given, namespace)
    .filter((approval) => sameJson(entriesOf(approval, namespace), listed.get(approval.name)))
    .map(({ name }) => keyOf({ name, namespace }));
}

/** Leaves `needsSecond` only where nobody else has approved the same. It reads nothing if no result has it. */
export async function withSeconded(client: KubeClient, results: readonly AdoptionResult[]): Promise<AdoptionResult[]> {
  const whole = new Set<string>();
  for (const namespace of new Set(results.filter(({ needsSecond }) => needsSecond).map((each) => each.namespace)))
    for (const key of await wholeIn(client, namespace)) whole.add(key);
  return results.map((result) =>
    whole.has(`${result.namespace}/${result.approval}`) ? { ...result, needsSecond: undefined } : result,
  );
}
