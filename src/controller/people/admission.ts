// What the webhooks check of what people ask, refuse and give themselves.
import type { PermissionRequest } from '../../api/approval-kinds.js';
import { parseDuration } from '../../api/duration.js';
import { entriesOf, type ScopedEntry } from '../../model/entries.js';
import { longestAccess } from '../../model/policy.js';
import { EVERYTHING, isUrlRule, on } from '../../rbac/rule.js';
import { subjectKey } from '../../rbac/subject.js';
import {
  ACCESS_IS_FIXED,
  describeViolation,
  MISDATED_REJECTION,
  notForRequester,
} from '../../report/policy-messages.js';
import { validate } from '../../sources/validate.js';
import { sameJson } from '../../util/collections.js';
import type { Author } from '../admission/author.js';
import { allow, deny, type Handler } from '../admission/decision.js';
import type { ApprovalModel } from '../approvals/model.js';

const ANSWER_SLACK_MS = 60_000;
const BE_ANYONE = on('', ['users'], ['impersonate']);

/** Stamps the requester. Only someone who could act as another user may name that user, as a restore does. */
export function admitAccessRequest({ policies }: ApprovalModel): Handler<PermissionRequest> {
  return async ({ object, old, author, compute }) => {
    // An update gets here only if it changes the permissions, which are on record in the requester's name.
    if (old) return deny(ACCESS_IS_FIXED);
    // A mutating webhook runs before the schema is checked.
    const { accessSpec } = await import('../../api/people-fields.js');
    const spec = await compute(() => validate(accessSpec, object.spec, () => ({ file: 'spec' })));
    const home = object.metadata.namespace!;
    const stated = spec.access.requester;
    const mayState = async (name: string): Promise<boolean> =>
      name === author.name || author.may('impersonate', { group: '', plural: 'users' }, name, null);
    const requester = stated && (await mayState(stated)) ? stated : author.name;

    const own = subjectKey({ kind: 'User', name: requester });
    if (entriesOf(spec, home).some(({ subject }) => subjectKey(subject) !== own))
      return deny(notForRequester(requester));
    const limit = longestAccess(await compute(() => policies.bearingOn(spec, home)));
    if (limit && parseDuration(spec.access.for) > parseDuration(limit.most))
      return deny(describeViolation({ type: 'lasts-too-long', ...limit }));
    return allow({ op: 'add', path: '/spec/access/requester', value: requester });
  };
}

/** A rejection shows its time to whoever it refuses. Only someone who could act as anyone may state another, as a restore does. */
export function admitRejections(now: () => number): Handler<PermissionRequest> {
  return async ({ object, old, author }) => {
    const isMisdated = (object.spec.rejections ?? []).some(
      (each) =>
        Math.abs(Date.parse(each.at) - now()) > ANSWER_SLACK_MS &&
        !old?.spec.rejections?.some((earlier) => sameJson(earlier, each)),
    );
    return isMisdated && (await author.lacks([BE_ANYONE], [null])).length > 0 ? deny(MISDATED_REJECTION) : allow();
  };
}

/**
 * A role that the approver would give to themselves without holding it. `bind` is enough only for others, or someone who
 * may both ask and approve would need nobody's consent.
 */
export async function selfApprovedRole(
  model: ApprovalModel,
  entries: readonly ScopedEntry[],
  author: Author,
  until: number,
): Promise<string | undefined> {
  for (const { entry, subject, scope } of entries) {
    // What is added to view, edit or admin reaches whoever holds one, as the approver may.
    if (!entry.clusterRole || !(subject.kind === 'ClusterRole' || author.isAmong([subject]))) continue;
    // A role that does not exist yet may come to hold anything.
    const rules = model.world().clusterRoleRules(entry.clusterRole) ?? EVERYTHING;
    const given = scope.kind === 'cluster' ? rules : rules.filter((rule) => !isUrlRule(rule));
    const lacks = await author.lacks(given, scope.kind === 'namespaces' ? scope.names : [null], until);
    if (lacks.length > 0) return entry.clusterRole;
  }
  return undefined;
}
