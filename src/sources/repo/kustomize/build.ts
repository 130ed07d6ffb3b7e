import { RemitError } from '../../../util/errors.js';
import { Fields } from '../../fields.js';
import { parseManifests } from '../../manifest.js';
import { isMapping, type Mapping } from '../../yaml/aliases.js';
import { downloadedFile } from '../downloads.js';
import { joinObjects, parseMapping, type Objects, type Reading } from '../reading.js';
import { fromRoot, type Tree, type TreeFile } from '../tree.js';
import { gravest, Unsupported } from '../unseen.js';
import { inflateCharts } from './charts.js';
import { isInline, LIST_KEYS, PLUGIN_KEYS, withFilesRenamed } from './file-fields.js';
import { kustomizationIn, objectsIn, scannedResources } from './folder.js';
import { provenanceIn } from './provenance.js';
import { isUrl, remoteBase } from './remote-base.js';
import { Stage, type Substitution } from './stage.js';

export interface BuildOptions {
  /** What the controller writes into the folder's kustomization before it builds. */
  overlay?: (kustomization: Mapping) => Mapping;
  substitute?: Substitution;
}

const INERT_KEYS = ['apiVersion', 'kind', 'metadata', 'resources', 'bases'];

const isEmpty = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0);

/** Builds a folder. One without a kustomization gets the one that Flux would write for it. */
export async function buildFolder(
  reading: Reading,
  tree: Tree,
  folder: string,
  options: BuildOptions = {},
): Promise<Objects> {
  const build = new Build(reading);
  reading.governs(tree, folder);
  await build.addKustomization(tree, folder, [], options.overlay);
  const problem = gravest(build.problems);
  if (problem) throw problem;

  const { substitute } = options;
  // Variables apply to the text as kustomize writes it, and it merges `<<` in its own way.
  const marks = substitute ? ['<<', '$'] : ['<<'];
  if (build.isPlain && !build.resources.some((file) => marks.some((mark) => file.read().includes(mark))))
    return joinObjects(build.resources.map((file) => objectsIn(reading, file)));
  const { manifests, findings } = await build.stage.build(reading.workshop, substitute);
  return joinObjects([{ manifests, findings }, ...build.charts.map((chart) => ({ ...chart, manifests: [] }))]);
}

/** One kustomization on its way into the stage. */
interface Place {
  tree: Tree;
  folder: string;
  staged: string;
  shownAs: string;
  /** The kustomizations that lead here, this one last. */
  trail: TreeFile[];
}

class Build {
  readonly stage = new Stage();
  readonly resources: TreeFile[] = [];
  readonly charts: Objects[] = [];
  /** Staging goes on after a problem, so that the record of the files that count is whole. */
  readonly problems: RemitError[] = [];
  /** Nothing transforms the resources, so kustomize would only put them end to end. */
  isPlain = true;
  readonly #reading: Reading;
  readonly #patches: TreeFile[] = [];
  readonly #staged = new Map<TreeFile, string>();

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  async addKustomization(
    tree: Tree,
    folder: string,
    trail: TreeFile[],
    overlay?: BuildOptions['overlay'],
  ): Promise<string> {
    const file = kustomizationIn(tree, folder);
    if (file && trail.includes(file))
      throw new RemitError(`a cycle of kustomizations: ${[...trail, file].map(({ shownAs }) => shownAs).join(' → ')}`);
    if (file && this.#staged.has(file)) return this.#staged.get(file)!;
    const shownAs = file?.shownAs ?? folder;
    const place = { tree, folder, shownAs, staged: this.stage.addFolder(shownAs), trail: file ? [...trail, file] : [] };
    if (file) this.#staged.set(file, place.staged);

    const written = file
      ? parseMapping(this.#reading.text(file), shownAs)
      : { resources: scannedResources(this.#reading, tree, folder) };
    const whole = overlay?.(written) ?? written;
    const fields = new Fields(whole, () => ({ file: shownAs }));
    if (Object.entries(whole).some(([key, value]) => !INERT_KEYS.includes(key) && !isEmpty(value))) {
      this.isPlain = false;
      if (file) this.#patches.push(file);
    }
    const {
      helmCharts: _,
      helmGlobals: __,
      ...staged
    } = await withFilesRenamed(whole, (path) => this.#attempt(place, () => this.#addFile(place, path)));
    for (const key of [...LIST_KEYS, ...PLUGIN_KEYS].filter((each) => whole[each])) {
      const names = [];
      for (const entry of fields.texts(key))
        names.push(
          await this.#attempt(place, () =>
            LIST_KEYS.includes(key) ? this.#addResource(place, entry) : this.#addPlugin(place, entry),
          ),
        );
      staged[key] = names;
    }
    const charts = await inflateCharts(this.#reading, tree, folder, fields);
    this.charts.push(...charts);
    const inflated = this.stage.addObjects(place.staged, joinObjects(charts).manifests);
    const resources = [...((staged.resources ?? []) as string[]), ...inflated];
    this.stage.setKustomization(place.staged, { ...staged, resources });
    return place.staged;
  }

  async #attempt({ shownAs }: Place, add: () => Promise<string>): Promise<string> {
    try {
      return await add();
    } catch (error) {
      if (!(error instanceof RemitError)) throw error;
      if (!error.location)
        Object.assign(error, { location: { file: shownAs }, message: `${shownAs}: ${error.message}` });
      this.problems.push(error);
      return '';
    }
  }

  async #fileAt({ tree, folder }: Place, path: string): Promise<TreeFile> {
    const file = isUrl(path) ? await downloadedFile(this.#reading, path) : tree.file(folder, path);
    if (!file) throw new RemitError(`the file ${path} does not exist`);
    return file;
  }

  async #addFile(place: Place, path: string): Promise<string> {
    const file = await this.#fileAt(place, path);
    this.#patches.push(file);
    return this.stage.addFile(place.staged, this.#reading.bytes(file), file.shownAs);
  }

  async #addResource(place: Place, entry: string): Promise<string> {
    const remote = remoteBase(entry);
    const { workshop } = this.#reading;
    const tree = remote
      ? workshop.treeOf(await this.#reading.download(workshop.fetcher.git(remote.address)))
      : place.tree;
    const path = remote
      ? tree.resolve('.', fromRoot(remote.folder))
      : isUrl(entry)
        ? entry
        : tree.resolve(place.folder, entry);
    if (tree.isFolder(path)) {
      if (!kustomizationIn(tree, path)) throw new RemitError(`the folder ${entry} has no kustomization`);
      return `../${await this.addKustomization(tree, path, place.trail)}`;
    }
    const file = await (remote ? this.#fileAt({ ...place, tree, folder: '.' }, path) : this.#fileAt(place, entry));
    this.resources.push(file);
    return this.stage.addFile(place.staged, this.#reading.bytes(file), file.shownAs, provenanceIn(file, this.#patches));
  }

  /** Only kustomize's built-in generators and transformers run. */
  async #addPlugin(place: Place, entry: string): Promise<string> {
    const isFolder = !isInline(entry) && !isUrl(entry) && place.tree.isFolder(place.tree.resolve(place.folder, entry));
    const file = isFolder || isInline(entry) ? undefined : await this.#fileAt(place, entry);
    const { manifests } = isFolder
      ? await this.#pluginsIn(place, place.tree.resolve(place.folder, entry))
      : parseManifests(file ? this.#reading.text(file) : entry, file?.shownAs ?? place.shownAs);
    const configurations = [];
    for (const { object } of manifests) {
      const { annotations } = object.metadata;
      const isFunction = isMapping(annotations) && Object.keys(annotations).some((key) => key.endsWith('/function'));
      if (object.apiVersion !== 'builtin' || isFunction)
        throw new Unsupported(`the kustomize plugin ${object.kind} is a program, which Remit does not run`);
      configurations.push(JSON.stringify(await withFilesRenamed(object, (path) => this.#addFile(place, path))));
    }
    return this.stage.addFile(place.staged, configurations.join('\n---\n'), file?.shownAs ?? place.shownAs);
  }

  async #pluginsIn({ tree, trail }: Place, folder: string): Promise<Objects> {
    const inner = new Build(this.#reading);
    await inner.addKustomization(tree, folder, trail);
    if (inner.problems[0]) throw inner.problems[0];
    return inner.stage.build(this.#reading.workshop);
  }
}
