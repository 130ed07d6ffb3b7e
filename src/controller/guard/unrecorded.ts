// A release's record does not show all that Helm writes: `crds/` comes before it, and a label that is dropped is not in it.
import { PERMISSION_REQUEST, type PermissionRequest } from '../../api/approval-kinds.js';
import { isKind } from '../../api/objects.js';
import { describeUnrecorded } from '../../report/guard-refusals.js';
import { allow, type Decision } from '../admission/decision.js';
import { accountOfNamespace } from '../runtime/accounts.js';
import { objection, type Guard, type Knock } from './door.js';
import { policyHash } from './journal-entries.js';
import { modeTouchedBy } from './self-approval.js';

/** No approval that the release goes on to write can add to such a request. Flux puts one back when it corrects drift. */
function isAnswered(
  { model, judge }: Guard,
  { metadata, spec }: PermissionRequest,
  { signal }: Knock,
): Promise<boolean> {
  const home = metadata.namespace!;
  const parts = (): boolean =>
    model
      .evaluate(home, metadata.name, { spec })
      .parts.every(({ phase }) => phase === 'Approved' || phase === 'Declined');
  return judge.compute(accountOfNamespace(home), parts, signal);
}

/** The webhook is called when Helm writes one of the objects that decide on access, or an enforced namespace's labels. */
export async function admitHelmsPolicy(guard: Guard, knock: Knock): Promise<Decision> {
  const { guarded, judge } = guard;
  const { object, user, stake } = knock;
  // Admitted releases are noted only while a namespace is enforced.
  if (guarded.overall() !== 'enforce') return allow();
  stake.mode = 'enforce';
  const isRequest = isKind(PERMISSION_REQUEST, object);
  if (isRequest && modeTouchedBy(guarded, object) !== 'enforce') return allow();
  const hash = policyHash(object);
  const releases = await judge.admittedReleases();
  if (releases.some(({ by, objects }) => by === user && objects.includes(hash))) return allow();
  if (isRequest && (await isAnswered(guard, object, knock))) return allow();
  return objection(stake.mode, knock, describeUnrecorded(object));
}
