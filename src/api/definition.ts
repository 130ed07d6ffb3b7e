import * as z from 'zod';
import { API_VERSION, GROUP, LABELS } from './names.js';
import { CRD, typeMetaOf, type Kind, type KubeObject } from './objects.js';
import { ownKind } from './own-kinds.js';
import type { CelRule } from './permission-schema.js';

interface Description<Spec extends z.ZodType, Status extends z.ZodType> {
  /** One of `OWN_KINDS`. */
  kind: string;
  shortName: string;
  description: string;
  spec: Spec;
  status?: Status;
  /** Only the controller writes the kind, so its status needs no subresource. */
  controllerOwned?: boolean;
  /** There are too many for `kubectl get remit` to list them. */
  unlisted?: boolean;
  /** Heading, JSONPath, and the type if not text. */
  columns: [name: string, jsonPath: string, type?: string][];
  /** Rules on the whole object, such as on its name. */
  checks?: CelRule[];
}

export type Resource<Spec, Status> = KubeObject & { spec: Spec; status?: Status };

/** A custom resource. Its TypeScript type, its CRD and its reference page all come from this one value. */
export type Definition<Spec extends z.ZodType = z.ZodType, Status extends z.ZodType = z.ZodType> = Description<
  Spec,
  Status
> &
  Kind<Resource<z.infer<Spec>, z.infer<Status>>>;

export type ObjectOf<K extends Kind> = NonNullable<K['type']>;

export function define<Spec extends z.ZodType, Status extends z.ZodType>(
  description: Description<Spec, Status>,
): Definition<Spec, Status> {
  return { ...description, ...ownKind(description.kind) };
}

export const condition = z.strictObject({
  type: z.string().describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('The cause, in one word.'),
  message: z.string().describe('The cause, and what to do about it.'),
  observedGeneration: z.int().optional().describe('The generation that it speaks of.'),
  lastTransitionTime: z.string().describe('When status last changed.'),
});
export type Condition = z.infer<typeof condition>;

export const commonStatus = {
  observedGeneration: z
    .int()
    .optional()
    .describe('The generation that this status speaks of; -1 until the controller has seen the object.'),
  conditions: z.array(condition).optional().describe('Ready, and others.'),
};

export const conditionColumn = (type: string, field = 'status', heading = type): [string, string] => [
  heading,
  `.status.conditions[?(@.type=="${type}")].${field}`,
];

export interface OpenApiSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  required?: string[];
  properties?: Record<string, OpenApiSchema>;
  items?: OpenApiSchema;
}

export function schemaOf({ description, spec, status, controllerOwned, checks }: Definition): OpenApiSchema {
  const fields = z.object({ spec, ...(status && { status: status.optional() }) });
  const schema = z.toJSONSchema(fields, {
    target: 'openapi-3.0',
    io: 'input',
    override({ jsonSchema }) {
      // A structural schema prunes unknown keys by itself, and may not say so.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.format) delete jsonSchema.pattern;
      delete jsonSchema.propertyNames;
      // The controller copies entries that were checked already, and the API server limits what a CRD's checks may cost.
      if (controllerOwned) delete jsonSchema['x-kubernetes-validations'];
      if (jsonSchema.type === 'integer') Object.assign(jsonSchema, { minimum: undefined, maximum: undefined });
    },
  }) as OpenApiSchema;
  const properties = {
    apiVersion: { type: 'string' },
    kind: { type: 'string' },
    metadata: { type: 'object' },
    ...schema.properties,
  };
  return JSON.parse(
    JSON.stringify({ ...schema, description, properties, 'x-kubernetes-validations': checks }),
  ) as OpenApiSchema;
}

export function crdOf(definition: Definition): KubeObject {
  const { kind, plural, shortName, namespaced, status, controllerOwned, unlisted, columns } = definition;
  const hasSubresource = status !== undefined && !controllerOwned;
  const schema = schemaOf(definition);
  // Flux and Helm take an object with no status for ready, and one that is behind its generation for in progress.
  if (hasSubresource) schema.properties!.status!.default = { observedGeneration: -1 };
  const version = {
    name: API_VERSION.split('/')[1],
    served: true,
    storage: true,
    subresources: hasSubresource ? { status: {} } : undefined,
    additionalPrinterColumns: [...columns, ['Age', '.metadata.creationTimestamp', 'date']].map(
      ([name, jsonPath, type = 'string']) => ({ name, jsonPath, type }),
    ),
    schema: { openAPIV3Schema: schema },
  };
  const crd = {
    ...typeMetaOf(CRD),
    metadata: {
      name: `${plural}.${GROUP}`,
      labels: { [LABELS.api]: 'true' },
      // Deleting a CRD deletes every approval or tenant of its kind.
      annotations: { 'helm.sh/resource-policy': 'keep', 'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false' },
    },
    spec: {
      group: GROUP,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind,
        plural,
        singular: kind.toLowerCase(),
        shortNames: [shortName],
        categories: unlisted ? undefined : ['remit'],
      },
      versions: [version],
    },
  };
  return crd;
}
