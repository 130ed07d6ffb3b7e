// A release's record does not show all that Helm writes: `crds/` comes before it, a dropped label or a request that an
// earlier version left is not in it, and Flux corrects drift without one.
import {
  isInGrantMode,
  PERMISSION_APPROVAL,
  PERMISSION_REQUEST,
  type PermissionApproval,
  type PermissionRequest,
} from '../../api/approval-kinds.js';
import { isKind, type KubeObject } from '../../api/objects.js';
import { FLUX_HELM_MANAGER, helmReleaseOf, isHelmHook, originOf } from '../../model/origin.js';
import { onlyTightens } from '../../model/tightening.js';
import { describeOwnRequest, describeUnrecorded } from '../../report/guard-refusals.js';
import { sameJson } from '../../util/collections.js';
import { allow, type Decision } from '../admission/decision.js';
import { accountOfNamespace } from '../runtime/accounts.js';
import { objection, type Guard, type Knock } from './door.js';
import { policyHash } from './journal-entries.js';
import { asRefusal } from './judge.js';
import { modeTouchedBy } from './self-approval.js';

/** Whether the write gives nobody anything, whatever approvals the same release goes on to write. */
function isHarmless({ model }: Guard, { object, old, fieldManager }: Knock): boolean {
  if (!isKind(PERMISSION_REQUEST, object)) return onlyTightens(object, old);
  const { metadata, spec } = object;
  if (!isInGrantMode(spec)) return true;
  // Flux labels even what is in `crds/`, so `ownRequestOf` will know whose it is. Plain Helm leaves that to the chart.
  if (fieldManager === FLUX_HELM_MANAGER && helmReleaseOf(metadata)) return true;
  const { parts } = model.evaluate(metadata.namespace!, metadata.name, { spec });
  return parts.every(({ phase }) => phase === 'Approved' || phase === 'Declined');
}

/** A hook carries no mark, so it may be any release's. So may an approval that lacks Flux's. */
function mayShareRelease({ metadata }: PermissionRequest, { object, fieldManager }: Knock): boolean {
  const [{ release }, helmRelease] = [originOf(metadata), helmReleaseOf(metadata)];
  if (isHelmHook(metadata) || (release && sameJson(release, originOf(object.metadata).release))) return true;
  if (fieldManager !== FLUX_HELM_MANAGER || !helmRelease) return false;
  return sameJson(helmRelease, helmReleaseOf(object.metadata) ?? helmRelease);
}

/** A request that the approval would answer, and that its own release wrote. The cache may not have heard of it yet. */
async function ownRequestOf(
  { context, guarded }: Guard,
  knock: Knock<PermissionApproval>,
): Promise<KubeObject | undefined> {
  const { metadata, spec } = knock.object;
  if (modeTouchedBy(guarded, knock.object) !== 'enforce') return undefined;
  const requests = await context.client.list(PERMISSION_REQUEST, { namespace: metadata.namespace }).catch(asRefusal);
  return requests.find(
    (request) => (request.spec.approvedAs ?? request.metadata.name) === spec.request && mayShareRelease(request, knock),
  );
}

/** The webhook is called when Helm writes one of the objects that decide on access, or an enforced namespace's labels. */
export async function admitHelmsPolicy(guard: Guard, knock: Knock): Promise<Decision> {
  const { guarded, judge } = guard;
  const { object, user, stake, signal } = knock;
  // Admitted releases are noted only while a namespace is enforced.
  if (guarded.overall() !== 'enforce') return allow();
  if (isKind(PERMISSION_REQUEST, object) && modeTouchedBy(guarded, object) !== 'enforce') return allow();
  stake.mode = 'enforce';
  const hash = policyHash(object);
  const releases = await judge.admittedReleases();
  if (!releases.some(({ by, objects }) => by === user && objects.includes(hash))) {
    const account = accountOfNamespace(object.metadata.namespace ?? guard.context.namespace);
    const passes = await judge.compute(account, () => isHarmless(guard, knock), signal);
    return passes ? allow() : objection(stake.mode, knock, describeUnrecorded(object));
  }
  const own = isKind(PERMISSION_APPROVAL, object) && (await ownRequestOf(guard, knock as Knock<PermissionApproval>));
  return own ? objection(stake.mode, knock, describeOwnRequest(object, own)) : allow();
}
