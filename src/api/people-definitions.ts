import * as z from 'zod';
import { LEVELS } from '../rbac/level.js';
import { protectedSelector } from './approval-definitions.js';
import { commonStatus, conditionColumn, define } from './definition.js';
import { span } from './people-fields.js';
import { RECORD_ACTIONS } from './people-kinds.js';
import { permissionFields } from './permission-schema.js';

export const APPROVAL_POLICY_DEFINITION = define({
  kind: 'ApprovalPolicy',
  shortName: 'apol',
  description:
    'Conditions on the approvals that are made in, or reach into, some namespaces. Approvals from before it keep working.',
  spec: z
    .strictObject({
      namespaceSelector: protectedSelector('a policy'),
      twoApproversFrom: z
        .enum(LEVELS)
        .optional()
        .describe('What has this risk or a worse one needs two different approvers. With low, everything does.'),
      barServiceAccounts: z.boolean().optional().describe('ServiceAccounts may not approve, so GitOps cannot either.'),
      maximumAccessDuration: span
        .optional()
        .describe('The longest that an approval for a user or a group of users may last, such as 8h.'),
    })
    .describe('Where it applies, and what it requires.'),
  status: z.strictObject(commonStatus).describe('Whether it is in effect.'),
  columns: [
    ['Two from', '.spec.twoApproversFrom'],
    ['Longest', '.spec.maximumAccessDuration'],
    conditionColumn('Ready'),
  ],
});

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

export const PERMISSION_RECORD_DEFINITION = define({
  kind: 'PermissionRecord',
  shortName: 'prec',
  controllerOwned: true,
  unlisted: true,
  description: 'One thing that happened to a request. Only Remit writes records, and they outlive what they are about.',
  spec: z
    .strictObject({
      action: z
        .enum(RECORD_ACTIONS)
        .describe('What happened. Held is a gain that the guard caught, and Resumed is the end of a decline.'),
      time: z.string().describe('When it happened, or else when Remit first saw it.'),
      actor: text('Who did it. Absent where nobody did, or where Remit could not see who.'),
      namespace: z.string().describe("The request's namespace."),
      request: z.string().describe('The PermissionRequest.'),
      feature: text('The feature, if it is about one.'),
      version: text("The request's version."),
      approval: text('The PermissionApproval, if it is about one.'),
      reason: text('Why, in the words of the actor.'),
      expiresAt: text('When the approval ends by itself.'),
      duration: text('How long the timed access that was asked for would last.'),
      needsSecond: z.boolean().optional().describe('The approval counts only together with a different approver.'),
      admitted: z.boolean().optional().describe('The held write went through, since the namespace only warns.'),
      risk: z.enum(LEVELS).optional().describe('The worst risk in the rules.'),
      summary: text('The permission behind that risk, in a few words.'),
      ...permissionFields,
      omittedRules: z.int().optional().describe('How many rules did not fit into the record.'),
    })
    .describe('Who did what, when and why, and to which rules.'),
  columns: [
    ['Time', '.spec.time'],
    ['Action', '.spec.action'],
    ['Namespace', '.spec.namespace'],
    ['Request', '.spec.request'],
    ['Actor', '.spec.actor'],
  ],
});
