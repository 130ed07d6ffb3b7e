// The settings of an install. They are the chart's values, and `remit init` takes the same files.
import * as z from 'zod';
import { GROUP } from '../api/names.js';
import { objectName } from '../api/permission-schema.js';
import { DEFAULT_RETENTION } from '../model/retention.js';
import { mergeValues } from '../sources/repo/helm/values.js';
import { DEFAULT_SCOPE, DEFAULT_SESSION } from './console-defaults.js';
import { affinity, labels, toleration } from './scheduling-schema.js';

/** The first two are how Remit finds its objects. An aggregation label would hand the controller's role to others. */
const RESERVED_LABELS = new RegExp(`^app\\.kubernetes\\.io/name$|^${GROUP.replace('.', '\\.')}/|aggregate-to`);

const extraLabels = labels
  .refine((all) => !Object.keys(all).some((key) => RESERVED_LABELS.test(key)), {
    error: `cannot set app.kubernetes.io/name, a ${GROUP}/ label or an aggregation label`,
  })
  .meta({ allOf: [{ propertyNames: { not: { pattern: RESERVED_LABELS.source } } }] });

/** The controller is not root, so it cannot open a lower port. */
const port = z.int().min(1024).max(65_535);
const quantities = z.record(
  z.string().regex(/^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/),
  z.union([z.string(), z.number(), z.null()]),
);
const ipFamily = z.enum(['IPv4', 'IPv6']);

type Section<Shape extends Record<string, z.ZodType>> = z.ZodObject<
  { [Key in keyof Shape]: z.ZodOptional<Shape[Key]> },
  z.core.$strict
>;

/** Each key may be absent, or null as in Helm. The type leaves null out, since `withDefaults` removes it. */
function section<Shape extends Record<string, z.ZodType>>(shape: Shape): Section<Shape> {
  const nullish = Object.entries(shape).map(([key, schema]) => [key, schema.nullish()]);
  return z.strictObject(Object.fromEntries(nullish)) as never;
}

export const valuesSchema = section({
  image: z.string().describe('The controller image. None is published: build it from the Dockerfile.'),
  imagePullPolicy: z.enum(['', 'Always', 'IfNotPresent', 'Never']).describe('Empty leaves it to Kubernetes.'),
  imagePullSecrets: z.array(z.strictObject({ name: objectName })).describe('Each as {name: SECRET}.'),
  replicas: z.int().min(0).max(99).describe('With one, the webhooks are down whenever its node is.'),
  resources: section({ requests: quantities, limits: quantities }).describe(
    'Enough for 1,000 namespaces. For 10,000, request 400Mi.',
  ),
  priorityClassName: z.string().describe('Keeps the pods from being evicted for less important ones.'),
  nodeSelector: labels.describe('Added to kubernetes.io/os: linux.'),
  tolerations: z.array(toleration).describe('As in a pod.'),
  affinity: affinity.describe('As in a pod. The replicas prefer different nodes without it.'),
  commonLabels: extraLabels.describe('For every object, and for the pods.'),
  podLabels: extraLabels.describe('For the pods only.'),
  podAnnotations: z.record(z.string(), z.string()).describe('For the pods only.'),
  hostNetwork: z.boolean().describe('For an API server that cannot reach pods. Each replica needs a node of its own.'),
  ports: section({ webhook: port, health: port }).describe(
    "The pods' ports, as {webhook: PORT, health: PORT}. The defaults suit the platform: see docs/operations.md.",
  ),
  service: section({
    ipFamilyPolicy: z.enum(['SingleStack', 'PreferDualStack', 'RequireDualStack']),
    ipFamilies: z.array(ipFamily).max(2),
  }).describe("Takes ipFamilyPolicy and ipFamilies. Without them the Service has the cluster's first family."),
  serviceMonitor: section({
    enabled: z.boolean(),
    labels: extraLabels,
    interval: z.string().regex(/^(\d+(ms|s|m|h))*$/, 'must be a span such as 30s'),
  }).describe('For the Prometheus Operator. Its labels are those that your Prometheus selects on.'),
  console: section({
    enabled: z.boolean(),
    url: z
      .string()
      .regex(
        /^(https:\/\/[^\s/?#]+\/?|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?\/?)?$/,
        'must start with https:// and have no path',
      ),
    issuer: z.string().regex(/^(https:\/\/[^\s?#]+)?$/, 'must start with https://'),
    clientId: z.string(),
    scope: z.string().regex(/^$|(^| )openid( |$)/, 'must include openid'),
    sessionLifetime: z.string().regex(/^(\d+[smhd])*$/, 'must be a span such as 8h'),
    issuerCaConfigMap: z.string(),
    resources: section({ requests: quantities, limits: quantities }),
  }).describe('One console for the team, with sign-in by OIDC: see docs/console.md. Notifications link to its url.'),
  webhookUrl: z
    .string()
    .regex(/^(https:\/\/[^\s?#]+)?$/, 'must start with https:// and have no query')
    .describe('Where the API server finds the webhooks, if not at the Service.'),
  guard: section({ exemptUsers: z.array(z.string().min(1).max(512)).max(100) }).describe(
    "The guard does not check what exemptUsers write, such as a cloud's add-on manager or a restore tool.",
  ),
  history: section({
    keepFor: z.string().regex(/^([1-9]\d*[smhd])+$/, 'must be a span such as 400d'),
    maxRecords: z.int().min(1).max(1_000_000),
  }).describe('How long PermissionRecords are kept, and how many: see docs/people.md.'),
  global: z.looseObject({}).describe('Not read. Helm passes it to every subchart.'),
  enabled: z.boolean().describe("Not read. It is for a parent chart's condition."),
}).meta({ title: "Remit's values" });

export type Values = z.infer<typeof valuesSchema>;

/** The chart's values.yaml. The resources come from the benchmark. */
export const DEFAULT_VALUES = {
  image: '',
  imagePullPolicy: '',
  imagePullSecrets: [],
  replicas: 2,
  resources: { requests: { cpu: '100m', memory: '192Mi' }, limits: { memory: '768Mi' } },
  priorityClassName: '',
  nodeSelector: {},
  tolerations: [],
  affinity: {},
  commonLabels: {},
  podLabels: {},
  podAnnotations: {},
  hostNetwork: false,
  ports: {},
  service: {},
  serviceMonitor: { enabled: false, labels: {}, interval: '' },
  console: {
    enabled: false,
    url: '',
    issuer: '',
    clientId: '',
    scope: DEFAULT_SCOPE,
    sessionLifetime: DEFAULT_SESSION,
    issuerCaConfigMap: '',
    resources: { requests: { cpu: '50m', memory: '192Mi' }, limits: { memory: '768Mi' } },
  },
  webhookUrl: '',
  guard: { exemptUsers: [] },
  history: DEFAULT_RETENTION,
} satisfies Values;

/** The values over the defaults, less whatever a null took back. */
export const withDefaults = (values: Values): Values =>
  JSON.parse(
    JSON.stringify(mergeValues<Values>(DEFAULT_VALUES, values), (_key, value) => value ?? undefined),
  ) as Values;
