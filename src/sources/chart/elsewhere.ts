// Has Helm render a copy of a chart as other clusters would, where what it grants depends on the cluster.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { ClusterQuestion } from '../../model/indirect.js';
import { RemitError, type Location } from '../../util/errors.js';
import type { Manifest } from '../manifest.js';
import { asksLookup, ChartTemplates, looksGranting, textOf } from './dependence.js';
import type { ChartFiles } from './files.js';
import { stringsIn, templateIn, variablesSet, type Block, type Template, type Token } from './template.js';

export interface Elsewhere {
  /** The chart as it renders with no cluster. */
  offline: Manifest[];
  /** The templates that may grant or decide an account, as they render on other clusters. */
  renderings: { asks: ClusterQuestion; manifests: Manifest[] }[];
  /** The templates for which no rendering settles it. */
  undecided: { asks: ClusterQuestion; template: string; digest: string; at: Location }[];
}

export interface Renderer {
  /** Renders the chart in a folder with the user's values, and these flags. */
  render(folder: string, files: ChartFiles, flags: string[]): Promise<Manifest[]>;
  locate(template: string): Location;
  /** The templates that gave something that grants. */
  granting: ReadonlySet<string>;
  hasKubeVersion: boolean;
}

/** A cluster to render for. */
interface World {
  asks: ClusterQuestion;
  /** The templates that it is there to settle. */
  templates: string[];
  /** What an action becomes. */
  rewrite(token: Token): string;
  flags: string[];
}

const TEMPLATE = /^(charts\/[^/]+\/)*templates\//;
const CHART_FILE = /^(charts\/[^/]+\/)*Chart\.yaml$/;
const HAS_API = /[$\w.]*\.APIVersions\.Has\b/g;
const API_VERSION = /^([a-z0-9.-]+\/)?v\d\w*(\/\w+)?$/;
const KUBE_VERSIONS = { oldest: '1.25.0', newest: '1.99.0' };
/** How many APIs are tried each by itself, for chains of `else if`. */
const MAX_SINGLE_APIS = 8;
const WORLDS_AT_ONCE = 2;
const REVISION = /[$\w.]*\.Release\.Revision\b/g;
const LATER_REVISIONS = ['2', '9999'];
const QUESTIONS = ['lookup', 'Capabilities', 'Release.Revision'];

const isRendered = (name: string): boolean => TEMPLATE.test(name) && !/^_|^NOTES\.txt$/.test(basename(name));
const asksCapabilities = (tokens: readonly Token[]): boolean =>
  tokens.some(({ code }) => /\bCapabilities\b/.test(code));

/** Undefined if nothing that the chart grants depends on the cluster. */
export async function renderElsewhere(
  files: ChartFiles,
  offline: Manifest[],
  renderer: Renderer,
): Promise<Elsewhere | undefined> {
  if (![...files.values()].some((content) => QUESTIONS.some((word) => content.includes(word)))) return undefined;
  const parsed = [...files].filter(([name, content]) => TEMPLATE.test(name) || content.includes('{{'));
  const templates = new Map(parsed.map(([name, content]) => [name, templateIn(content)]));
  const chart = new ChartTemplates(
    [...templates].filter(([name]) => TEMPLATE.test(name)).map(([, template]) => template),
  );
  const rendered = [...templates].filter(([name]) => isRendered(name));

  const undecided: Elsewhere['undecided'] = [];
  const giveUp = (
    asks: ClusterQuestion,
    template: string,
    digest = chart.digestOf(templates.get(template)!.body),
  ): void => void undecided.push({ asks, template, digest, at: renderer.locate(template) });

  const switches = new Map<string, Block[]>();
  for (const [name, template] of rendered) {
    const dependence = chart.dependenceOnLookup(template);
    if (dependence.digest) giveUp('lookup', name, dependence.digest);
    if (dependence.switches.length > 0) switches.set(name, dependence.switches);
  }
  // `tpl` makes a template of any value or file.
  for (const [name, { tokens }] of templates) {
    if (TEMPLATE.test(name) || /\.(md|gotmpl)$/.test(name) || !looksGranting(textOf(tokens))) continue;
    if (asksLookup(tokens)) giveUp('lookup', name);
    else if (asksCapabilities(tokens)) giveUp('capabilities', name);
  }

  const granting = rendered
    .filter(([name, template]) => renderer.granting.has(name) || chart.mayGrant(template))
    .map(([name, { body }]) => ({ name, reach: chart.reach(body) }));
  const asking = granting.filter(({ reach }) => asksCapabilities(reach));
  // Without the accounts that the chart creates, those of its pods would seem to be borrowed.
  const creating = (switches.size > 0 ? rendered : []).flatMap(([name, template]) => {
    const blocks = chart.switchesOfAccounts(template);
    return blocks ? { name, blocks } : [];
  });
  const kept = new Set([...switches.keys(), ...[...granting, ...creating].map(({ name }) => name)]);

  const renderings: Elsewhere['renderings'] = [];
  const worlds = [
    ...lookupWorlds(
      switches,
      creating.flatMap(({ blocks }) => blocks),
    ),
    ...capabilityWorlds(asking, renderer.hasKubeVersion),
    ...revisionWorlds(granting),
  ];
  const results = await pLimit(WORLDS_AT_ONCE).map(worlds, (world) =>
    renderCopy(copyFor(world, files, templates, kept), world.flags, renderer),
  );
  for (const [at, world] of worlds.entries()) {
    const manifests = results[at];
    if (manifests) renderings.push({ asks: world.asks, manifests });
    else for (const name of world.templates) giveUp(world.asks, name);
  }
  return renderings.length + undecided.length > 0 ? { offline, renderings, undecided } : undefined;
}

/** One in which every condition on `lookup` holds, and one in which none does. */
function lookupWorlds(switches: ReadonlyMap<string, Block[]>, alongside: Block[]): World[] {
  const heads = new Set([...switches.values(), alongside].flat().map((block) => block.heads[0]));
  return (heads.size > 0 ? [true, false] : []).map((holds) => ({
    asks: 'lookup',
    templates: [...switches.keys()],
    rewrite: (token) => (heads.has(token) ? `if ${holds}` : token.code),
    flags: [],
  }));
}

/** The newest Kubernetes with every API, the oldest with none, and one for each API that is asked about. */
function capabilityWorlds(asking: readonly { name: string; reach: Token[] }[], hasKubeVersion: boolean): World[] {
  if (asking.length === 0) return [];
  const questions = asking.flatMap(({ reach }) => reach).filter(({ code }) => code.includes('APIVersions'));
  const apis = [...new Set(questions.flatMap(stringsIn))].filter((text) => API_VERSION.test(text));
  const world = (has: string, kubeVersion?: string, listed: string[] = []): World => ({
    asks: 'capabilities',
    templates: asking.map(({ name }) => name),
    rewrite: ({ code }) => (code.includes('APIVersions') ? code.replace(HAS_API, has) : code),
    flags: [
      ...(kubeVersion && !hasKubeVersion ? [`--kube-version=${kubeVersion}`] : []),
      ...listed.map((api) => `--api-versions=${api}`),
    ],
  });
  const singles = apis.length > 1 ? apis.slice(0, MAX_SINGLE_APIS) : [];
  return [
    world('ne "?"', KUBE_VERSIONS.newest, apis),
    world('eq "?"', KUBE_VERSIONS.oldest),
    ...singles.map((api) => world(`eq "${api}"`, undefined, [api])),
  ];
}

/** A revision that is only printed, as in a Job's name, decides nothing. */
const decidesByRevision = (token: Token): boolean =>
  token.bare.includes('.Release.Revision') &&
  (token.keyword !== undefined || variablesSet(token).length > 0 || /\b(eq|ne|[gl][te])\b/.test(token.bare));

/** Without a cluster, Helm renders even an upgrade as the first revision. */
function revisionWorlds(granting: readonly { name: string; reach: Token[] }[]): World[] {
  const templates = granting.filter(({ reach }) => reach.some(decidesByRevision)).map(({ name }) => name);
  return (templates.length > 0 ? LATER_REVISIONS : []).map((revision) => ({
    asks: 'revision',
    templates,
    rewrite: (token) => (decidesByRevision(token) ? token.code.replace(REVISION, revision) : token.code),
    flags: [],
  }));
}

/** The chart with the world's answers written in. Only `kept` is rendered, and nothing may refuse the cluster. */
function copyFor(
  world: World,
  files: ChartFiles,
  templates: ReadonlyMap<string, Template>,
  kept: ReadonlySet<string>,
): ChartFiles {
  const rewritten = (token: Token): string =>
    token.code
      ? token.raw.replace(token.code, () => world.rewrite(token).replace(/(^|\|\s*)fail\b/, '$1and ""'))
      : token.raw;
  const copy: ChartFiles = new Map();
  for (const [name, content] of files) {
    if (!TEMPLATE.test(name)) {
      copy.set(name, CHART_FILE.test(name) ? Buffer.from(content.toString().replace(/^kubeVersion:.*/m, '')) : content);
      continue;
    }
    const { tokens } = templates.get(name)!;
    if (!kept.has(name) && !tokens.some(({ keyword }) => keyword === 'define' || keyword === 'block')) continue;
    // Helm reads the named templates in a file whose name starts with an underscore, and renders nothing of it.
    const target = kept.has(name) ? name : `${dirname(name)}/_${basename(name)}`;
    copy.set(target, Buffer.from(tokens.map(rewritten).join('')));
  }
  return copy;
}

/** Undefined if it does not render. */
async function renderCopy(files: ChartFiles, flags: string[], renderer: Renderer): Promise<Manifest[] | undefined> {
  const folder = mkdtempSync(join(tmpdir(), 'remit-chart-'));
  try {
    for (const [name, content] of files) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    }
    return await renderer.render(folder, files, flags);
  } catch (error) {
    if (error instanceof RemitError) return undefined;
    throw error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
