// Objects that make a controller install something else, and the objects that decide what that is.
import { hashOf } from '../../api/names.js';
import { groupOf } from '../../api/objects.js';
import type { OpaqueObject } from '../../model/unresolved.js';
import { INSTALLER_SOURCES, INSTALLERS, isAmong, OLM_INSTALLERS, TEMPLATES } from '../../rbac/controllers.js';
import { hasKind, type Manifest } from '../../sources/manifest.js';
import { isMapping, type Mapping } from '../../sources/yaml/aliases.js';
import { parseDocument } from '../../sources/yaml/parse.js';
import { groupBy } from '../../util/collections.js';
import { RemitError } from '../../util/errors.js';
import { dig, keepingNulls, meaningOf, withoutPaths } from './meaning.js';

const under = (parents: string[], keys: string[]): string[] =>
  parents.flatMap((parent) => keys.map((key) => `${parent}.${key}`));

/** What says when, how often and how patiently something is installed, and not what. Anything else counts. */
const TIMING = [
  'status',
  ...under(['spec'], ['interval', 'retryInterval', 'timeout', 'suspend', 'paused', 'dependsOn', 'maxHistory']),
  ...under(['spec'], ['wait', 'waitStrategy', 'healthChecks', 'healthCheckExprs', 'driftDetection']),
  ...under(['spec'], ['syncPeriod', 'pollingInterval', 'backOffLimit', 'updateStrategy.registryPoll']),
  ...under(['spec'], ['chart.spec.interval', 'source.image.pollIntervalMinutes']),
  ...under(under(['spec'], ['install', 'upgrade', 'rollback', 'uninstall', 'test']), [
    'timeout',
    'remediation',
    'strategy',
    'disableWait',
    'disableWaitForJobs',
    'cleanupOnFail',
  ]),
  ...under(
    ['spec', 'spec.template.spec'],
    ['syncPolicy.retry', 'syncPolicy.automated', 'revisionHistoryLimit', 'info'],
  ),
  ...under(['spec.generators.*.*', 'spec.generators.*.*.generators.*.*'], ['requeueAfterSeconds']),
  'spec.syncWindows',
].map((path) => path.split('.'));

export const isInstallerKind = (group: string, kind: string): boolean =>
  [OLM_INSTALLERS, INSTALLERS, TEMPLATES].some((kinds) => isAmong(kinds, group, kind));

/** An unknown kind that names a Helm chart is there to install it. */
const installs = ({ object: { apiVersion, kind, spec } }: Manifest): boolean =>
  !isSource(groupOf(apiVersion), kind) &&
  (isInstallerKind(groupOf(apiVersion), kind) || ['chart', 'chartRef', 'helmChart'].some((key) => dig(spec, key)));

const isSource = (group: string, kind: string): boolean => isAmong(INSTALLER_SOURCES, group, kind);

export const isInstallerOrSource = (manifest: Manifest): boolean =>
  installs(manifest) || isSource(groupOf(manifest.object.apiVersion), manifest.object.kind);

/** One item for each installer, each source, and each ConfigMap or Secret that an installer reads. A changed one is new. */
export function installerItems(manifests: readonly Manifest[], defaultNamespace: string): OpaqueObject[] {
  const namespaceOf = ({ object }: Manifest): string => object.metadata.namespace || defaultNamespace;
  const itemOf = (manifest: Manifest, content: unknown): OpaqueObject => {
    const { kind, metadata } = manifest.object;
    return {
      kind: 'installer',
      reference: `${kind} ${metadata.name} ${hashOf(meaningOf([namespaceOf(manifest), content]))}`,
      namespace: null,
      object: { kind, name: metadata.name },
      ...(!installs(manifest) && { feeds: true }),
      at: manifest.at,
    };
  };

  const objects = manifests.filter(isInstallerOrSource);
  const own = objects.map((manifest): OpaqueObject => {
    const { apiVersion: _, kind, metadata, ...content } = manifest.object;
    const formerReference = `${kind} ${metadata.name} ${hashOf(meaningOf([metadata.namespace, false, content]))}`;
    return { ...itemOf(manifest, [withoutPaths(content, TIMING), valuesOf(content.spec)]), formerReference };
  });

  const readers = groupBy(
    objects.flatMap((manifest) =>
      valueReferences(manifest).map((ref) => ({ ...ref, namespace: namespaceOf(manifest) })),
    ),
    ({ namespace, kind, name }) => `${namespace}/${kind}/${name}`,
  );
  const values = manifests.flatMap((manifest) => {
    const references = readers.get(`${namespaceOf(manifest)}/${storeOf(manifest)}/${storedName(manifest)}`);
    return references ? [itemOf(manifest, valuesIn(manifest, references))] : [];
  });
  return [...own, ...values];
}

/** The Helm values that are written into a spec, wherever Flux and Argo CD have them. */
function valuesOf(spec: unknown): unknown[] {
  const sources = [spec, dig(spec, 'template', 'spec')].flatMap((holder) => [
    ...mappingsAt(holder, 'source'),
    ...mappingsAt(holder, 'sources'),
  ]);
  return [dig(spec, 'values'), ...sources.map((source) => dig(source, 'helm', 'valuesObject'))]
    .filter(isMapping)
    .map(keepingNulls);
}

interface ValueReference {
  kind: string;
  name: string;
  /** The one key that is read, and whether as YAML. Otherwise all of them are. */
  only?: { key: string; isYaml: boolean };
}

const mappingsAt = (node: unknown, ...path: string[]): Mapping[] => [dig(node, ...path)].flat().filter(isMapping);

function valueReferences(manifest: Manifest): ValueReference[] {
  const { spec } = manifest.object;
  const isFlux = hasKind(manifest, 'helm.toolkit.fluxcd.io', 'HelmRelease');
  const referenceTo = ({ kind = 'Secret', name }: Mapping): ValueReference => ({
    kind: String(kind),
    name: String(name),
  });
  return [
    ...mappingsAt(spec, 'valuesFrom').map((entry) => ({
      ...referenceTo(entry),
      ...(isFlux && {
        only: { key: typeof entry.valuesKey === 'string' ? entry.valuesKey : 'values.yaml', isYaml: !entry.targetPath },
      }),
    })),
    ...mappingsAt(spec, 'postBuild', 'substituteFrom').map(referenceTo),
    ...['secretRef', 'configMapRef'].flatMap((key) =>
      mappingsAt(spec, 'kubeConfig', key).map(({ name }) =>
        referenceTo({ kind: key === 'secretRef' ? 'Secret' : 'ConfigMap', name }),
      ),
    ),
    // Those of k3s, Cluster API and Carvel.
    ...[...mappingsAt(spec, 'valuesSecrets'), ...mappingsAt(spec, 'resources')].map(referenceTo),
    ...mappingsAt(spec, 'values').flatMap((entry) => mappingsAt(entry, 'secretRef').map(referenceTo)),
  ];
}

/** A SealedSecret, an ExternalSecret and their like become a Secret. */
const storeOf = ({ object: { kind } }: Manifest): string => (kind.endsWith('Secret') ? 'Secret' : kind);
const storedName = ({ object }: Manifest): string =>
  [dig(object, 'spec', 'target', 'name'), object.metadata.name].find((name) => typeof name === 'string') as string;

/** The texts of a ConfigMap or Secret, by key. */
export function textsOf({ object }: Manifest): Map<string, string> {
  const entries = (field: string, isEncoded: boolean): [string, string][] =>
    Object.entries(isMapping(object[field]) ? object[field] : {}).map(([key, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      return [key, isEncoded && !object.sops ? Buffer.from(text, 'base64').toString() : text];
    });
  return new Map([
    ...entries('data', object.kind === 'Secret'),
    ...entries('binaryData', true),
    ...entries('stringData', false),
  ]);
}

function valuesIn(manifest: Manifest, references: readonly ValueReference[]): unknown {
  if (!hasKind(manifest, '', 'ConfigMap', 'Secret')) return withoutPaths(manifest.object.spec, [['refreshInterval']]);
  const byKey = groupBy(references, ({ only }) => only?.key);
  const read = [...textsOf(manifest)].flatMap(([key, text]) => {
    const readers = [...(byKey.get(key) ?? []), ...(byKey.get(undefined)?.slice(0, 1) ?? [])];
    return readers.length === 0 ? [] : [[key, readers.every(({ only }) => only?.isYaml) ? parsedValues(text) : text]];
  });
  return Object.fromEntries(read);
}

/** More than a ConfigMap can hold. */
const MAX_PARSED_VALUES = 1 << 20;

/** Comments and layout do not count, where the text is plainly one YAML document. */
function parsedValues(text: string): unknown {
  if (text.length > MAX_PARSED_VALUES || /[*]\w/.test(text)) return text;
  try {
    return keepingNulls(parseDocument({ text, line: 1, json: false }, 'values').value);
  } catch (error) {
    if (error instanceof RemitError) return text;
    throw error;
  }
}
