import * as z from 'zod';
import { USER_FACING_ROLES } from '../rbac/subject.js';
import { API_LIMITS } from './limits.js';
import { DNS_LABEL } from './names.js';

export interface CelRule {
  rule: string;
  message: string;
}

/** Metadata that makes the API server check CEL rules on a field. */
export const cel = (...rules: CelRule[]): Record<string, CelRule[]> => ({ 'x-kubernetes-validations': rules });

const values = (description: string): z.ZodArray<z.ZodString> =>
  z.array(z.string().max(API_LIMITS.valueLength)).max(API_LIMITS.valuesPerList).describe(description);

export const dnsLabel = z.string().max(63).regex(DNS_LABEL, 'must be lower-case letters, digits and dashes');
export const objectName = z.string().min(1).max(253);

const policyRule = z
  .strictObject({
    apiGroups: values('API groups: "" is the core group, "*" is all.').min(1).optional(),
    resources: values('Resources, such as pods or pods/log; "*" is all.').min(1).optional(),
    resourceNames: values('Limits the rule to these names. Absent means any name.').optional(),
    nonResourceURLs: values('URL paths, in place of resources. They hold only cluster-wide.').min(1).optional(),
    verbs: values('Verbs, such as get or create; "*" is all.').min(1),
  })
  .refine(
    (rule) =>
      rule.nonResourceURLs
        ? !rule.apiGroups && !rule.resources && !rule.resourceNames
        : rule.apiGroups && rule.resources,
    'a rule needs apiGroups and resources, or nonResourceURLs alone',
  )
  .meta(
    cel({
      rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)',
      message: 'a rule needs apiGroups and resources, or nonResourceURLs alone',
    }),
  );

export const policyRules = z.array(policyRule);

export const subjectSchema = z.strictObject({
  kind: z.enum(['ServiceAccount', 'User', 'Group']).describe('What kind of identity it is.'),
  name: objectName.describe('Its name.'),
  namespace: dnsLabel.optional().describe("A ServiceAccount's namespace. Defaults to the object's own."),
  apiGroup: z.string().max(63).optional().describe('Ignored, so that a subject can be copied from a RoleBinding.'),
});

const labelKey = z.string().max(317);
const labelValue = z.string().max(63);

export const labelSelector = z.strictObject({
  matchLabels: z
    .record(z.string(), labelValue)
    .optional()
    .meta({ description: 'Labels that must all be present.', maxProperties: 16 }),
  matchExpressions: z
    .array(
      z.strictObject({
        key: labelKey.describe('The label.'),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How it is tested.'),
        values: z.array(labelValue).max(API_LIMITS.namespaces).optional().describe('The values for In and NotIn.'),
      }),
    )
    .max(16)
    .optional()
    .describe('Tests that must all pass.'),
});

const holder = {
  serviceAccountName: objectName.optional().describe("A ServiceAccount in the object's own namespace."),
  subject: subjectSchema.optional().describe('Any other ServiceAccount, user or group.'),
};
const content = {
  rules: policyRules.optional().describe('What the subject may do.'),
  clusterRole: objectName.optional().describe('A ClusterRole to use in place of rules. Later changes to it apply too.'),
  hook: z
    .boolean()
    .optional()
    .describe(
      "For an installer's hook. It needs approval like any entry, but grants nothing: the hook's own objects give the access, for as long as they exist.",
    ),
};
/** A rule on an entry, which the API server checks in CEL and Remit checks in the files that it reads. */
interface EntryCheck extends CelRule {
  holds(entry: Record<string, unknown>): boolean;
}

const stated = (entry: Record<string, unknown>, ...fields: string[]): number =>
  fields.filter((field) => entry[field] !== undefined).length;

const checked = <Schema extends z.ZodObject>(schema: Schema, ...checks: EntryCheck[]): Schema =>
  checks
    .reduce((refined, check) => refined.refine((entry) => check.holds(entry), check.message), schema)
    .meta(cel(...checks.map(({ rule, message }) => ({ rule, message }))));

const oneContent: EntryCheck = {
  rule: 'has(self.rules) != has(self.clusterRole)',
  holds: (entry) => stated(entry, 'rules', 'clusterRole') === 1,
  message: 'give exactly one of rules and clusterRole',
};

const namespacedEntry = checked(
  z.strictObject({
    ...holder,
    ...content,
    namespaces: z
      .array(dnsLabel)
      .min(1)
      .max(API_LIMITS.namespaces)
      .optional()
      .describe("Where it holds. Defaults to the object's own namespace."),
    namespaceSelector: labelSelector
      .optional()
      .describe('Holds in every namespace with these labels, in place of namespaces.'),
  }),
  {
    rule: 'has(self.serviceAccountName) != has(self.subject)',
    holds: (entry) => stated(entry, 'serviceAccountName', 'subject') === 1,
    message: 'give exactly one of serviceAccountName and subject',
  },
  oneContent,
  {
    rule: '!has(self.namespaces) || !has(self.namespaceSelector)',
    holds: (entry) => stated(entry, 'namespaces', 'namespaceSelector') < 2,
    message: 'give namespaces or namespaceSelector, not both',
  },
);

const clusterEntry = checked(
  z.strictObject({
    ...holder,
    aggregateTo: z
      .enum(USER_FACING_ROLES)
      .optional()
      .describe('Adds the rules to this built-in role, in place of a subject.'),
    ...content,
  }),
  {
    rule: 'has(self.aggregateTo) ? !has(self.serviceAccountName) && !has(self.subject) : has(self.serviceAccountName) != has(self.subject)',
    holds: (entry) => stated(entry, 'serviceAccountName', 'subject', 'aggregateTo') === 1,
    message: 'give exactly one of serviceAccountName, subject and aggregateTo',
  },
  oneContent,
);

export const permissionFields = {
  permissions: z.array(namespacedEntry).optional().describe('Permissions inside namespaces.'),
  clusterPermissions: z.array(clusterEntry).optional().describe('Permissions in the whole cluster.'),
};

export const permissionSet = z.strictObject(permissionFields);

export const approvalSpec = z
  .strictObject({
    request: dnsLabel.describe('The PermissionRequest in this namespace that it approves. It need not exist yet.'),
    requestUID: z
      .string()
      .max(64)
      .optional()
      .describe('The webhook sets it for timed access. The approval then counts for no other request of that name.'),
    feature: dnsLabel
      .optional()
      .describe('Limits the approval to one feature. Without it, the approval counts for every part.'),
    ...permissionFields,
    delegate: z
      .boolean()
      .optional()
      .describe(
        "Lets the listed ServiceAccounts pass what is listed on to guarded accounts, by writing roles and bindings, under the recipient's ceiling.",
      ),
    expiresAt: z.iso.datetime({ offset: true }).optional().describe('When the approval ends by itself.'),
    reason: z.string().max(1024).optional().describe('Why it was approved.'),
  })
  .meta({
    description: 'What is approved. It cannot be changed; delete the approval to revoke it.',
    ...cel({
      rule: 'self == oldSelf',
      message: 'an approval cannot be changed: create another, and delete this one to revoke it',
    }),
  });

export type PermissionEntry = z.infer<typeof namespacedEntry> & z.infer<typeof clusterEntry>;
export type PermissionSet = z.infer<typeof permissionSet>;
export type ApprovalSpec = z.infer<typeof approvalSpec>;
export type SubjectRef = z.infer<typeof subjectSchema>;
