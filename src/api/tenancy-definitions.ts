import * as z from 'zod';
import { commonStatus, conditionColumn, define, type Definition } from './definition.js';
import { API_LIMITS } from './limits.js';
import { GROUP } from './names.js';
import {
  cel,
  dnsLabel,
  labelSelector,
  objectName,
  policyRules,
  subjectSchema,
  type CelRule,
} from './permission-schema.js';
import { SCOPES, type RoleKind } from './tenancy-kinds.js';

const rules = policyRules.max(API_LIMITS.rules);
const subjects = z.array(subjectSchema).max(API_LIMITS.subjects);
const scopes = z.array(z.enum(SCOPES)).min(1).max(2);
const bindTo = z
  .array(z.enum(['Owners', 'Everyone']))
  .max(2)
  .optional()
  .describe(
    "Who gets the role without a binding. Owners means the organization's owners everywhere, and a project's owners in that project. Everyone adds the subjects of the organization's bindings in its namespace, and those of a project's bindings in that project.",
  );

const tenantFields = {
  owners: subjects
    .min(1)
    .describe('Who runs the tenant. There must be at least one owner, and Remit fills in the creator.'),
  namespace: dnsLabel
    .optional()
    .describe('An existing namespace to use, once a cluster admin has labelled it for this tenant.'),
  deletionPolicy: z
    .enum(['Retain', 'Delete'])
    .optional()
    .describe('What becomes of the namespace when the tenant is deleted. Defaults to Retain.'),
};

const fixedNamespace = cel({
  rule: 'has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__)',
  message: 'namespace cannot be changed',
});

/** Both names must fit into one namespace name, in only one way. */
const tenantName = (most: number): CelRule => ({
  rule: `self.metadata.name.size() <= ${most} && !self.metadata.name.contains('--') && !self.metadata.name.contains('.')`,
  message: `the name must be at most ${most} characters, with no dots and no "--"`,
});

const templateName: CelRule = {
  rule: 'self.metadata.name.size() <= 63',
  message: 'the name must be at most 63 characters',
};

const tenantStatus = {
  ...commonStatus,
  namespace: z.string().optional().describe('The namespace that it has.'),
  members: z.array(subjectSchema).optional().describe('The first 50 of its owners and bound subjects.'),
  memberCount: z.int().optional().describe('How many members it has.'),
};

export const ORGANIZATION_DEFINITION = define({
  kind: 'Organization',
  shortName: 'org',
  description:
    'A tenant with a namespace, projects, and a ceiling made of the templates that select it. Changing a label that a template selects on takes the verb escalate.',
  spec: z
    .strictObject({
      ...tenantFields,
      maximumPermissions: rules
        .optional()
        .describe('Lowers both of its ceilings to at most these rules. Changing it takes the verb escalate.'),
      namespaceLabels: z
        .record(z.string(), z.string().max(63))
        .optional()
        .meta({
          description:
            "Labels for its namespace and its projects', such as Pod Security's. Changing them takes the verb escalate.",
          maxProperties: 64,
          ...cel({
            rule: `self.all(k, !k.startsWith('${GROUP}/') && k != 'kubernetes.io/metadata.name')`,
            message: `${GROUP}/ labels and the name label cannot be set here`,
          }),
        }),
    })
    .meta({ description: 'Who owns it, and its limits.', ...fixedNamespace }),
  status: z
    .strictObject({
      ...tenantStatus,
      projects: z.int().optional().describe('How many projects it has.'),
      maximumPermissions: z
        .strictObject({
          organization: policyRules.describe("The ceiling in the organization's namespace."),
          project: policyRules.describe('The ceiling in each project.'),
        })
        .optional()
        .describe('The most that any role of it can give.'),
      templates: z
        .array(
          z.strictObject({
            name: z.string().describe('The template.'),
            scopes: scopes.describe('The ceilings that it raises.'),
            rules: policyRules.describe('What it adds to them.'),
          }),
        )
        .optional()
        .describe('The templates behind the ceilings.'),
    })
    .describe(
      'Its namespace, ceilings and members. WithinCeiling is False while a native binding gives more than a ceiling. LabelsConfirmed is False while a template passes it over for a label that it set itself.',
    ),
  columns: [
    ['Namespace', '.status.namespace'],
    conditionColumn('Ready'),
    ['Projects', '.status.projects', 'integer'],
    ['Members', '.status.memberCount', 'integer'],
  ],
  checks: [tenantName(28)],
});

export const PROJECT_DEFINITION = define({
  kind: 'Project',
  shortName: 'proj',
  description:
    "A namespace of an organization; it lives in the organization's namespace. Changing a label that a template selects on takes an owner of the organization.",
  spec: z.strictObject(tenantFields).meta({ description: 'Who owns it.', ...fixedNamespace }),
  status: z.strictObject(tenantStatus).describe('Its namespace and members.'),
  columns: [
    ['Namespace', '.status.namespace'],
    conditionColumn('Ready'),
    ['Members', '.status.memberCount', 'integer'],
  ],
  checks: [tenantName(29)],
});

const readyOnly = z.strictObject(commonStatus).describe('Whether it is in effect.');

export const ORGANIZATION_ROLE_TEMPLATE_DEFINITION = define({
  kind: 'OrganizationRoleTemplate',
  shortName: 'ort',
  description: 'Raises the ceilings of the organizations that it selects, and makes an OrganizationRole in each.',
  spec: z
    .strictObject({
      rules: rules.optional().describe('What it allows.'),
      clusterRole: objectName
        .optional()
        .describe('A ClusterRole to use in place of rules. Later changes to it apply too.'),
      scopes: scopes.describe("Where it holds: the organization's namespace, its projects, or both."),
      bindTo,
      organizationSelector: labelSelector
        .optional()
        .describe('The organizations, by their labels. Absent selects all.'),
    })
    .meta({
      description: 'What it allows, where, and to whom.',
      ...cel({
        rule: 'has(self.rules) != has(self.clusterRole)',
        message: 'give exactly one of rules and clusterRole',
      }),
    }),
  status: readyOnly,
  columns: [['Scopes', '.spec.scopes'], ['Bind to', '.spec.bindTo'], conditionColumn('Ready')],
  checks: [templateName],
});

export const PROJECT_ROLE_TEMPLATE_DEFINITION = define({
  kind: 'ProjectRoleTemplate',
  shortName: 'prt',
  description:
    "Makes a ProjectRole in each project that it selects. It lives in the organization's namespace, and raises no ceiling.",
  spec: z
    .strictObject({
      rules: rules.describe('What it asks for.'),
      bindTo,
      projectSelector: labelSelector.optional().describe('The projects, by their labels. Absent selects all.'),
    })
    .describe('What it asks for, where, and for whom.'),
  status: readyOnly,
  columns: [['Bind to', '.spec.bindTo'], conditionColumn('Ready'), conditionColumn('Degraded')],
  checks: [templateName],
});

const verdict = {
  acceptedRules: policyRules.optional().describe('The part under the ceiling, which is granted.'),
  rejectedRules: policyRules
    .optional()
    .describe(
      'The part above the ceiling, which is not granted. A wildcard that is only partly accepted is listed here whole.',
    ),
};
const roleColumns: Definition['columns'] = [
  conditionColumn('Ready'),
  conditionColumn('Degraded'),
  ['Template', `.metadata.labels.${GROUP.replace('.', '\\.')}/template`],
];

export const ORGANIZATION_ROLE_DEFINITION = define({
  kind: 'OrganizationRole',
  shortName: 'orole',
  description:
    "A role that holds in an organization's namespace and in all its projects, as far as each ceiling allows.",
  spec: z
    .strictObject({
      rules: rules.describe('What it asks for. Remit never edits this.'),
      scopes: scopes.optional().describe('Limits where it holds. Defaults to both.'),
    })
    .describe('What it asks for.'),
  status: z
    .strictObject({
      ...commonStatus,
      ...verdict,
      projects: z.strictObject(verdict).optional().describe('The same for the projects.'),
    })
    .describe("What holds in the organization's namespace, and in its projects."),
  columns: roleColumns,
});

export const PROJECT_ROLE_DEFINITION = define({
  kind: 'ProjectRole',
  shortName: 'prole',
  description: "A role that holds in one project's namespace, as far as the ceiling allows.",
  spec: z
    .strictObject({ rules: rules.describe('What it asks for. Remit never edits this.') })
    .describe('What it asks for.'),
  status: z.strictObject({ ...commonStatus, ...verdict }).describe('What holds.'),
  columns: roleColumns,
});

const bindingSpec = z.strictObject({
  roleRef: z.strictObject({
    kind: z.enum(['OrganizationRole', 'ProjectRole']),
    name: objectName.describe('Its name. The binding waits for a role that does not exist yet.'),
  }),
  subjects: subjects.optional().describe('Who gets the role.'),
});

function defineBinding(
  kind: string,
  shortName: string,
  description: string,
  roleKinds: RoleKind[],
): Definition<typeof bindingSpec, typeof readyOnly> {
  const roleRef = bindingSpec.shape.roleRef.extend({ kind: z.enum(roleKinds).describe('The kind of role.') }).meta({
    description: 'The role. It cannot be changed.',
    ...cel({ rule: 'self == oldSelf', message: 'roleRef cannot be changed' }),
  });
  const spec = bindingSpec.extend({ roleRef }).describe('Who gets which role.') as typeof bindingSpec;
  return define({
    kind,
    shortName,
    description,
    spec,
    status: readyOnly,
    columns: [['Role', '.spec.roleRef.name'], conditionColumn('Ready')],
  });
}

export const ORGANIZATION_ROLE_BINDING_DEFINITION = defineBinding(
  'OrganizationRoleBinding',
  'orb',
  "Gives an OrganizationRole in the organization's namespace and in all its projects.",
  ['OrganizationRole'],
);
export const PROJECT_ROLE_BINDING_DEFINITION = defineBinding(
  'ProjectRoleBinding',
  'prb',
  'Gives a ProjectRole or an OrganizationRole in one project.',
  ['OrganizationRole', 'ProjectRole'],
);
