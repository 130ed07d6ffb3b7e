import * as z from 'zod';
import { LEVELS } from '../rbac/level.js';
import { attemptSchema } from './attempt.js';
import { commonStatus, conditionColumn, define } from './definition.js';
import { API_LIMITS } from './limits.js';
import { GROUP } from './names.js';
import { peopleApprovalStatus, peoplePlanStatus, peopleRequestChecks, peopleRequestFields } from './people-fields.js';
import {
  approvalSpec,
  cel,
  dnsLabel,
  labelSelector,
  permissionFields,
  permissionSet,
  policyRules,
} from './permission-schema.js';
import { unapprovedSchema } from './unapproved.js';

const feature = z.strictObject({
  name: dnsLabel.describe('The name that approvals and the ConfigMap use.'),
  description: z.string().max(1024).optional().describe('What it is for, as an approver should read it.'),
  ...permissionFields,
});

export const PERMISSION_REQUEST_DEFINITION = define({
  kind: 'PermissionRequest',
  shortName: 'preq',
  description:
    'What an application asks for. It grants nothing by itself: the application gets requested ∩ approved ∩ ceiling.',
  spec: z
    .strictObject({
      version: z.string().max(128).optional().describe("The application's version, for approvers to read."),
      mode: z
        .enum(['Grant', 'Verify', 'OLM', 'Guard'])
        .optional()
        .describe(
          'Grant (the default) writes RBAC. Verify only reports whether the accounts hold it already. OLM is set by the OLM gate, where OLM writes the RBAC. Guard is set by the guard and by adopt, where an installer writes it.',
        ),
      attempt: attemptSchema.optional(),
      ...permissionFields,
      features: z
        .array(feature)
        .max(API_LIMITS.features)
        .optional()
        .meta({
          description: 'Optional parts. Each is granted whole or not at all, and blocks nothing.',
          'x-kubernetes-list-type': 'map',
          'x-kubernetes-list-map-keys': ['name'],
        }),
      declinedFeatures: z
        .array(dnsLabel)
        .max(API_LIMITS.features)
        .optional()
        .describe('Features to leave out, even if they are approved.'),
      approvedAs: dnsLabel
        .optional()
        .describe(
          "Another request in this namespace, whose approvals count in place of this one's own. A hook's short-lived request has it.",
        ),
      keepPreviousFor: z
        .string()
        .max(32)
        .regex(/^(0|([0-9]+[smhd])+)$/)
        .optional()
        .describe(
          'How long the previous revision keeps its access after an upgrade, such as 0s or 1h. Defaults to 10m.',
        ),
      ...peopleRequestFields,
    })
    .describe('What is asked for.'),
  status: z
    .strictObject({
      ...commonStatus,
      features: z
        .array(
          z.strictObject({
            name: z.string().describe('The feature.'),
            granted: z.boolean().describe('Whether the application has it.'),
          }),
        )
        .optional()
        .describe('Which features are granted.'),
      namespaces: z.int().optional().describe('In how many namespaces something is granted.'),
      unapproved: unapprovedSchema.optional(),
    })
    .describe(
      'Ready means that nothing required awaits approval. Degraded means that a ceiling removes something. Unapproved means that its accounts hold more than is approved.',
    ),
  columns: [
    ['Version', '.spec.version'],
    conditionColumn('Ready'),
    conditionColumn('Degraded'),
    conditionColumn('Unapproved'),
    conditionColumn('Ready', 'reason', 'Reason'),
  ],
  checks: [
    {
      rule: "self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')",
      message: 'the name must be at most 63 characters, with no dots',
    },
    ...peopleRequestChecks,
  ],
});

const revision = z.strictObject(permissionFields);

const PLAN_PHASES = [
  'Pending',
  'Approved',
  'Declined',
  'Blocked',
  'Retiring',
  'Rejected',
  'Ended',
  'Held',
  'NotHeld',
] as const;

export const PERMISSION_PLAN_DEFINITION = define({
  kind: 'PermissionPlan',
  shortName: 'pplan',
  controllerOwned: true,
  description:
    "One part of a request, the required one or a feature, with what it still lacks. The controller writes plans; they are the approver's inbox.",
  spec: z
    .strictObject({
      request: z.string().describe('The PermissionRequest.'),
      requestGeneration: z.int().describe('The generation of the request that this plan speaks of.'),
      feature: z.string().optional().describe('The feature; absent for the required part.'),
      version: z.string().optional().describe("The request's version."),
      description: z.string().optional().describe("The feature's description."),
      missing: permissionSet
        .optional()
        .describe("What awaits approval, in the form of an approval's spec. In Verify mode, what is not held."),
      removed: permissionSet.optional().describe('What ceilings remove, with a sample of the namespaces.'),
      granted: revision
        .extend({ tooLarge: z.boolean().optional().describe('It did not fit into the plan, and is left out.') })
        .optional()
        .describe(
          'What Remit grants now, through every revision that counts. Absent means all that is asked if the phase is Approved, and otherwise nothing.',
        ),
      lastApproved: revision
        .optional()
        .describe('The last revision that was wholly approved. It keeps its access while an upgrade waits.'),
      previous: z
        .array(revision.extend({ until: z.string().describe('When it loses its access.') }))
        .optional()
        .describe('Earlier revisions that keepPreviousFor still protects.'),
      endsAt: z.string().optional().describe('When timed access that was granted ends for good.'),
    })
    .describe('What the part lacks, and what it had.'),
  status: z
    .strictObject({
      phase: z
        .enum(PLAN_PHASES)
        .describe(
          'Pending awaits an approver, and Rejected was refused by one. Ended is timed access that is over. Blocked cannot be granted as it stands. Retiring is a feature that the request dropped. Held and NotHeld are the results of Verify mode.',
        ),
      risk: z.enum(LEVELS).optional().describe('The worst risk in what is missing.'),
      summary: z.string().optional().describe('What is missing or in the way, in a few words.'),
      ...peoplePlanStatus,
    })
    .describe('Where the part stands.'),
  columns: [
    ['Request', '.spec.request'],
    ['Feature', '.spec.feature'],
    ['Phase', '.status.phase'],
    ['Risk', '.status.risk'],
    ['Summary', '.status.summary'],
  ],
});

export const PERMISSION_APPROVAL_DEFINITION = define({
  kind: 'PermissionApproval',
  shortName: 'papp',
  description: 'A snapshot of permissions that someone who holds them has approved. Deleting it revokes them.',
  spec: approvalSpec,
  status: z
    .strictObject({
      ...commonStatus,
      phase: z
        .enum(['InForce', 'Expired', 'Invalid'])
        .optional()
        .describe('Invalid means that the webhook did not admit it, so it grants nothing.'),
      approvedBy: z.string().optional().describe('Who approved it.'),
      approvedAt: z.string().optional().describe('When.'),
      localEntries: z
        .array(z.int())
        .optional()
        .describe(
          'The positions in spec.permissions of the entries that the approver held only in the named namespaces. They do not count in a namespace that is younger than the approval.',
        ),
      ...peopleApprovalStatus,
      checkedUID: z.string().optional().describe('The object whose stamp was checked. A copy is checked anew.'),
    })
    .describe("The controller's verdict on the approver's stamp."),
  columns: [
    ['Request', '.spec.request'],
    ['Feature', '.spec.feature'],
    ['Phase', '.status.phase'],
    ['By', '.status.approvedBy'],
    ['Expires', '.spec.expiresAt'],
  ],
});

const isProtected = (key: string): string =>
  `${key}.startsWith('${GROUP}/') || ${key} == 'kubernetes.io/metadata.name'`;

export const protectedSelector = (selecting: string): z.ZodOptional<typeof labelSelector> =>
  labelSelector.optional().meta({
    description: `The namespaces, by ${GROUP}/ labels and kubernetes.io/metadata.name only, which their users cannot change. Absent selects all.`,
    ...cel({
      rule: `(!has(self.matchLabels) || self.matchLabels.all(k, ${isProtected('k')})) && (!has(self.matchExpressions) || self.matchExpressions.all(e, ${isProtected('e.key')}))`,
      message: `${selecting} selects only by ${GROUP}/ labels and kubernetes.io/metadata.name`,
    }),
  });

export const PERMISSION_CEILING_DEFINITION = define({
  kind: 'PermissionCeiling',
  shortName: 'pceil',
  description:
    'The most that can be granted in some namespaces, and to the requests that live in them. Every ceiling that selects a namespace applies.',
  spec: z
    .strictObject({
      namespaceSelector: protectedSelector('a ceiling'),
      maximumPermissions: policyRules
        .max(API_LIMITS.rules)
        .optional()
        .describe('The most that can be granted inside namespaces. If it is absent, nothing can.'),
      maximumClusterPermissions: policyRules
        .max(API_LIMITS.rules)
        .optional()
        .describe('The most that can be granted cluster-wide. If it is absent, nothing can.'),
    })
    .describe('Where it applies, and what it allows.'),
  status: z.strictObject(commonStatus).describe('Whether it is in effect.'),
  columns: [['Selector', '.spec.namespaceSelector'], conditionColumn('Ready')],
});
