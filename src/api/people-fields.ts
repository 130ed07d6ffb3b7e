// What people write on a request: their own timed access, and their reasons for saying no.
import * as z from 'zod';
import { API_LIMITS, MAX_REASON } from './limits.js';
import { dnsLabel, permissionSet } from './permission-schema.js';

export const MAX_USER_NAME = 512;

export const span = z
  .string()
  .max(32)
  .regex(/^([0-9]+[smhd])+$/, 'must be a span such as 1h');
export const userName = z.string().max(MAX_USER_NAME);
export const reasonText = z.string().max(MAX_REASON);

const answer = z.strictObject({
  by: userName.describe('Who decided. It must be the name of the user who writes the entry.'),
  at: z.iso.datetime({ offset: true }).describe('When.'),
  reason: reasonText.optional().describe('Why.'),
});

export const peopleRequestFields = {
  access: z
    .strictObject({
      for: span.describe('How long the access lasts, counted from its approval.'),
      reason: reasonText.optional().describe('Why it is needed.'),
      requester: userName.optional().describe('Who asked. The webhook sets it, and their approvals do not count.'),
    })
    .optional()
    .describe(
      'Makes this a request for timed access, which is granted once and only to its requester. It cannot be changed.',
    ),
  rejections: z
    .array(
      answer.extend({
        feature: dnsLabel.optional().describe('The feature; absent for the required part.'),
        digest: z.string().max(64).describe('Identifies what was missing. The rejection ends when that changes.'),
      }),
    )
    .max(API_LIMITS.features + 1)
    .optional()
    .describe('Written by remit reject. Only someone who may create approvals here can change the list.'),
  declines: z
    .array(
      answer.extend({
        feature: dnsLabel.describe('One of declinedFeatures.'),
        byApprover: z
          .boolean()
          .optional()
          .describe('An approver declined it, so only an approver can take it up again.'),
      }),
    )
    .max(API_LIMITS.features)
    .optional()
    .describe('Written by remit decline: who declined each feature, and why.'),
};

/** What the webhook reads of a request for timed access. */
export const accessSpec = permissionSet.loose().extend({ access: peopleRequestFields.access.unwrap() });

export const peopleRequestChecks = [
  {
    rule: 'has(self.spec.access) == has(oldSelf.spec.access) && (!has(self.spec.access) || self.spec.access == oldSelf.spec.access)',
    message: 'the terms of timed access cannot be changed: make a new one',
  },
  {
    rule: "!has(self.spec.access) || (!has(self.spec.features) && !has(self.spec.approvedAs) && self.spec.?mode.orValue('Grant') == 'Grant')",
    message: 'a request for timed access has no features, approvedAs or other mode',
  },
];

export const peoplePlanStatus = {
  rejection: answer.optional().describe('Who rejected what is missing, and why.'),
  firstApprovers: z
    .array(z.string())
    .optional()
    .describe('Who has approved already, where a policy asks for a second approver.'),
};

export const peopleApprovalStatus = {
  needsSecond: z
    .boolean()
    .optional()
    .describe('An ApprovalPolicy lets it count only for what a different person has approved too.'),
  countsAs: z
    .string()
    .optional()
    .describe('Who first gave the approval, if it was restored and needs a second approver.'),
};

export type Answer = z.infer<typeof answer>;
