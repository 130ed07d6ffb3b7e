import { join, resolve } from 'node:path';
import { RemitError } from '../util/errors.js';
import { parseManifests, type Manifest, type ParsedFile } from './manifest.js';
import { isMapping } from './yaml/aliases.js';
import { parseDocument, type Locate } from './yaml/parse.js';
import { splitDocuments } from './yaml/split.js';
import { outputOf, ProgramFailure } from './program.js';
import { tracer } from './trace.js';
import { looksGranting } from './chart/dependence.js';
import { renderElsewhere, type Elsewhere } from './chart/elsewhere.js';
import { chartFiles, type ChartFiles } from './chart/files.js';
import { schemaRefersOutside } from './chart/schema.js';
import { rendersAlike } from './chart/steady.js';
import { valuesFor } from './chart/values.js';
import { decodeText } from './files.js';
import { markVarying, steadyKeys } from './chart/varying.js';

export interface HelmOptions {
  /** Defaults to the chart's name. */
  releaseName?: string;
  values?: readonly string[];
  /** Values in hand, which come before the files. */
  valuesText?: string;
  set?: readonly string[];
  /** What the chart's `.Capabilities` should report. */
  apiVersions?: readonly string[];
  kubeVersion?: string;
  /** More flags for `helm template`. */
  flags?: readonly string[];
  /** What locations call a packed chart, in place of its path. */
  shownAs?: string;
  /** Spares the upgrade's rendering where nothing in the chart seems to ask for one, which halves a repository's time. */
  skipsAlikeUpgrade?: boolean;
}

export interface RenderedChart extends ParsedFile {
  releaseName: string;
  version: string;
  annotations?: Record<string, string>;
  elsewhere?: Elsewhere;
}

async function helm(args: string[], input?: string): Promise<string> {
  const output = await outputOf('helm', args, { input });
  if (output !== undefined) return output;
  throw new RemitError('this is a Helm chart, and helm is not on PATH', {
    hint: 'install Helm, or pass the output of helm template',
  });
}

/** Everything that the chart creates: hooks, tests, `crds/`, and what it renders only when upgrading. */
export async function renderChart(
  path: string,
  isFolder: boolean,
  namespace: string,
  options: HelmOptions,
): Promise<RenderedChart> {
  const shown = options.shownAs ?? path;
  const fileOf = (name: string): string =>
    options.shownAs ? `${shown}/${name}` : isFolder ? join(path, name) : `${path}:${name}`;
  const files = await chartFiles(path, isFolder, shown);
  const { name, version, annotations } = metadataOf(files, fileOf('Chart.yaml'));
  const releaseName = options.releaseName ?? name;
  const values = await valuesFor(options.values ?? [], options.valuesText);
  const flags = (flag: string, texts: readonly string[] = []): string[] => texts.map((text) => `--${flag}=${text}`);
  const args = [
    'template',
    `--namespace=${namespace}`,
    ...flags('values', values.files),
    ...flags('set', options.set),
    ...flags('api-versions', options.apiVersions),
    ...flags('kube-version', options.kubeVersion ? [options.kubeVersion] : []),
    ...(schemaRefersOutside(files) ? ['--skip-schema-validation'] : []),
    ...(options.flags ?? []),
  ];
  const templateOf = new Map<Locate, string>();
  const parse = parserFor(shown, isFolder, fileOf, templateOf);
  const render = (folder: string, content: ChartFiles, more: string[]): Promise<ParsedFile> => {
    const once = options.skipsAlikeUpgrade && rendersAlike(content, [...values.texts, ...args]);
    const run = (mode: string[]): Promise<string> =>
      helm([...args, ...more, ...mode, '--', releaseName, folder], values.input);
    return once ? run(['--include-crds']).then(parse) : installAndUpgrade(run, parse, shown);
  };

  const parsed = await render(resolve(path), files, []);
  const elsewhere = await renderElsewhere(files, parsed.manifests, {
    render: async (folder, copy, more) => (await render(folder, copy, more)).manifests,
    locate: (template) => ({ file: fileOf(template) }),
    granting: new Set(parsed.manifests.filter(mayGrant).flatMap(({ locate }) => templateOf.get(locate) ?? [])),
    hasKubeVersion: options.kubeVersion !== undefined,
  });
  return { ...parsed, releaseName, version, annotations, elsewhere };
}

function metadataOf(
  files: ChartFiles,
  file: string,
): { name: string; version: string; annotations?: Record<string, string> } {
  const content = files.get('Chart.yaml');
  if (!content) throw new RemitError('there is no such file, so this is no Helm chart', { at: { file } });
  const documents = splitDocuments(decodeText(content), file).map((chunk) => parseDocument(chunk, file).value);
  const value = documents.find(isMapping);
  const { name, version, annotations } = (value ?? {}) as Partial<RenderedChart & { name: string }>;
  return { name: String(name), version: String(version), annotations };
}

const mayGrant = ({ object }: Manifest): boolean =>
  object.kind !== 'CustomResourceDefinition' && looksGranting(JSON.stringify(object));

/** Parses Helm's output, and points each object at the template that it came from. */
function parserFor(
  shown: string,
  isFolder: boolean,
  fileOf: (template: string) => string,
  templateOf: Map<Locate, string>,
): (text: string) => ParsedFile {
  const trace = tracer();
  return (text) => {
    let template: string | undefined;
    return parseManifests(text, `${shown} (rendered)`, (document, chunk) => {
      template = /^# Source: [^/\n]+\/([^\n]+)/.exec(chunk.text)?.[1] ?? template;
      if (!template) return document.locate;
      // An archive has no file to open, so lines count from the start of the rendered object.
      const file = fileOf(template);
      const locate: Locate = isFolder
        ? trace(file, document.value)
        : (node) => ({ file, line: Math.max(1, document.locate(node).line! - chunk.line) });
      templateOf.set(locate, template);
      return locate;
    });
  };
}

async function installAndUpgrade(
  run: (flags: string[]) => Promise<string>,
  parse: (text: string) => ParsedFile,
  path: string,
): Promise<ParsedFile> {
  const [installText, upgradeText] = await Promise.all([
    run(['--include-crds']),
    run(['--is-upgrade']).catch((error: Error) => error),
  ]);
  const install = parse(installText);
  if (upgradeText instanceof ProgramFailure) {
    // Charts often insist on values from the live release, such as a generated password.
    const fact = { type: 'no-upgrade-render', cause: upgradeText.message.split('\n')[0]! } as const;
    install.findings.push({ id: 'ignored-text', level: 'medium', fact, at: { file: path } });
    return install;
  }
  if (upgradeText instanceof Error) throw upgradeText;
  // Helm prints `crds/` first, and each document starts with a separator.
  if (upgradeText.startsWith('---\n') && `\n${installText}`.endsWith(`\n${upgradeText}`)) return install;

  const upgrade = parse(upgradeText);
  const render = (flags: string[]): Promise<ParsedFile> => run(flags).then(parse);
  let { manifests } = install;
  const installed = new Set(manifests.map(({ object }) => JSON.stringify(object)));
  let added = upgrade.manifests.filter(({ object }) => !installed.has(JSON.stringify(object)));
  if (added.some(mayGrant)) {
    const [installAgain, upgradeAgain] = await Promise.all([render(['--include-crds']), render(['--is-upgrade'])]);
    const repeated = new Set(steadyKeys(manifests, installAgain.manifests));
    const keys = steadyKeys(upgrade.manifests, upgradeAgain.manifests);
    const news = upgrade.manifests.filter((_, index) => !repeated.has(keys[index]!));
    // A new role may need a repeated binding to reach its subject.
    if (!news.some(mayGrant)) added = news;
    manifests = markVarying(manifests, installAgain.manifests);
  }
  return { ...install, manifests: [...manifests, ...added.map((manifest) => ({ ...manifest, upgradeOnly: true }))] };
}
