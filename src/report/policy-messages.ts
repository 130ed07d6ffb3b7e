// Why an approval, or a request for timed access, is refused.
import { notReadyBecause, type ConditionState } from '../model/conditions.js';
import type { PolicyViolation } from '../model/policy.js';

const causeOf = (violation: PolicyViolation): string =>
  violation.type === 'barred-account'
    ? `ApprovalPolicy ${violation.policy} does not let ServiceAccounts approve`
    : `ApprovalPolicy ${violation.policy} lets a person's access last at most ${violation.most}`;

export const describeViolation = (violation: PolicyViolation): string =>
  `${causeOf(violation)}; ${violation.type === 'barred-account' ? 'a person has to approve this' : `pass --for ${violation.most} or less`}`;

export const violatingApproval = (violation: PolicyViolation): ConditionState =>
  notReadyBecause('Invalid', `It grants nothing: ${causeOf(violation)}. Delete it and approve again.`);

export const ownRequest = (requester: string): string =>
  `${requester} asked for this access, so someone else has to approve it`;

export const ownRole = (approver: string, role: string): string =>
  `this would give ClusterRole ${role} to ${approver}, who does not hold it for that long, so someone else has to approve it`;

export const ACCESS_IS_FIXED = 'the permissions of timed access cannot be changed: make a new request';

export const ACCESS_IS_OVER = 'this access has ended for good; its requester has to ask anew';

export const notForRequester = (requester: string): string =>
  `a request for timed access may name no other subject than its requester, the User ${requester}`;

export const OTHER_REQUEST = 'the request for timed access that requestUID names is no longer there';

export const askedOnlyFor = (requester: string, request: string, span: string): string =>
  `${requester} asked for access as ${request} for ${span} only, and that request is gone; approve it for no longer, or use another name`;

export const MISDATED_REJECTION = 'a rejection must state the present time';
