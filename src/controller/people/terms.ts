// The terms that timed access and policies set for an approval that is given now.
import { PERMISSION_REQUEST } from '../../api/approval-kinds.js';
import { parseDuration } from '../../api/duration.js';
import { PERMISSION_RECORD } from '../../api/people-kinds.js';
import type { ApprovalSpec } from '../../api/permission-schema.js';
import { FROM_CACHE, ignoring, pathOf, type KubeClient } from '../../kube/client.js';
import { expiryOf } from '../../model/approval.js';
import { entriesOf } from '../../model/entries.js';
import type { RecordSpec } from '../../model/history.js';
import { longestAccess, violationOf } from '../../model/policy.js';
import { selectorFor } from '../../model/records.js';
import { endsWithin } from '../../model/timed-access.js';
import {
  ACCESS_IS_OVER,
  askedOnlyFor,
  describeViolation,
  OTHER_REQUEST,
  ownRequest,
} from '../../report/policy-messages.js';
import { RemitError } from '../../util/errors.js';
import { viewOfRequest, type ApprovalModel, type RequestView } from '../approvals/model.js';

export interface Approving {
  spec: ApprovalSpec;
  home: string;
  approver: string;
  now: number;
}

/** What goes, or went, by the name that an approval is for. */
export interface Asked {
  request?: RequestView;
  /** The timed access that the approval's users asked for under that name, if the request is not for any now. */
  earlier?: RecordSpec[];
}

/** A requester can delete or replace their request just before its approval arrives, so the cache does not decide. */
export async function readAsked(client: KubeClient, model: ApprovalModel, { spec, home }: Approving): Promise<Asked> {
  const users = new Set(entriesOf(spec, home).flatMap(({ subject }) => (subject.kind === 'User' ? subject.name : [])));
  if (users.size === 0) return { request: model.request(`${home}/${spec.request}`) };
  const live = await client.get(PERMISSION_REQUEST, { name: spec.request, namespace: home });
  const request = live && viewOfRequest(live);
  if (request?.spec.access) return { request };
  const labelSelector = selectorFor({ namespace: home, request: spec.request, action: 'Requested' });
  const records = await client
    .request<{ items: { spec: RecordSpec }[] | null }>('GET', pathOf(PERMISSION_RECORD), {
      query: { labelSelector, ...FROM_CACHE },
    })
    .catch(ignoring(404));
  return { request, earlier: records?.items?.map((record) => record.spec).filter(({ actor }) => users.has(actor!)) };
}

/**
 * Timed access runs from now, whatever later time the approver states, and is approved for one request alone.
 *
 * @throws RemitError if the request or a policy forbids the approval.
 */
export function permittedTerms(
  model: ApprovalModel,
  { spec, home, approver, now }: Approving,
  { request, earlier = [] }: Asked,
): Pick<ApprovalSpec, 'expiresAt' | 'requestUID'> {
  const bearings = model.policies.bearingOn(spec, home);
  const access = request?.spec.access;
  const requestUID = access && request.uid;
  if (spec.requestUID !== undefined && spec.requestUID !== requestUID) throw new RemitError(OTHER_REQUEST);
  let { expiresAt } = spec;
  if (access) {
    if (access.requester === approver) throw new RemitError(ownRequest(approver));
    if (model.evaluate(home, spec.request, request).parts[0]!.phase === 'Ended') throw new RemitError(ACCESS_IS_OVER);
    const spans = [access.for, longestAccess(bearings)?.most ?? access.for];
    const latest = now + Math.min(...spans.map(parseDuration));
    if (expiryOf(spec) > latest) expiresAt = new Date(latest).toISOString().replace(/\.\d+/, '');
  }
  const approvedAt = new Date(now).toISOString();
  const exceeded = earlier.find(({ duration }) => !endsWithin(duration!, { approvedAt, expiresAt }));
  if (exceeded) throw new RemitError(askedOnlyFor(exceeded.actor!, spec.request, exceeded.duration!));
  const violation = violationOf(bearings, approver, expiryOf({ expiresAt }) - now);
  if (violation) throw new RemitError(describeViolation(violation));
  return { expiresAt, requestUID };
}
