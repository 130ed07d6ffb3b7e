// kustomize runs on a copy that holds only what a kustomization names, each file inside that kustomization's own
// folder. So its own restriction keeps it there, and the copy's digest stands for the result.
import { groupBy, sameJson } from '../../../util/collections.js';
import { RemitError } from '../../../util/errors.js';
import { parseManifests, type Manifest, type ParsedFile } from '../../manifest.js';
import { outputOf, ProgramFailure } from '../../program.js';
import type { Mapping } from '../../yaml/aliases.js';
import { toYaml } from '../../yaml/write.js';
import { Unsupported } from '../unseen.js';
import { digestOf, inFolder, type Workshop } from '../workshop.js';

/** What a built object takes over from the file that it came from. */
export type Provenance = (object: Manifest['object']) => Pick<Manifest, 'at' | 'locate' | 'upgradeOnly' | 'varies'>;

/** The new text of an object, if it changes. */
export type Substitution = (object: Manifest['object'], text: string) => string | undefined;

/** kustomize's output as it is cached. Both states of a repository may hold it, so nobody changes it. */
interface Built {
  objects: { object: Manifest['object']; text?: string }[];
  findings: ParsedFile['findings'];
}

const builtFrom = ({ manifests, findings }: ParsedFile): Built => ({
  objects: manifests.map((manifest) => {
    const text = manifest.text ?? toYaml(manifest.complete());
    return { object: manifest.object, text: text.includes('$') ? text : undefined };
  }),
  findings,
});

const ORIGIN = 'config.kubernetes.io/origin';
const STAGED_NAME = /(?:[^\s'"]*\/)?\b(staged-\d+)\b(?:\/kustomization\.yaml)?/g;

export class Stage {
  readonly #files = new Map<string, Buffer | string>();
  readonly #sources = new Map<string, { shownAs: string; provenance: Provenance }>();

  #name(shownAs: string, provenance?: Provenance): string {
    const name = `staged-${this.#sources.size}`;
    const at = { file: shownAs, line: 1 };
    this.#sources.set(name, { shownAs, provenance: provenance ?? (() => ({ at, locate: () => at })) });
    return name;
  }

  /** The first folder is the one that is built. */
  addFolder(shownAs: string): string {
    return this.#name(shownAs);
  }

  /** Gives the name by which the folder's kustomization refers to the file. */
  addFile(folder: string, content: Buffer | string, shownAs: string, provenance?: Provenance): string {
    const name = this.#name(shownAs, provenance);
    this.#files.set(`${folder}/${name}`, content);
    return name;
  }

  /** kustomize refuses two objects of one name, as a chart's install and its upgrade may have, so RBAC is joined. */
  addObjects(folder: string, manifests: readonly Manifest[]): string[] {
    return [...groupBy(manifests, identityOf).values()].map(joined).map(({ object, at, locate, upgradeOnly, varies }) =>
      this.addFile(folder, JSON.stringify(object), at.file, (built) => ({
        at,
        locate: (node) => locate(sameRule(node, built, object)),
        upgradeOnly,
        varies,
      })),
    );
  }

  setKustomization(folder: string, kustomization: Mapping): void {
    const marked = { ...kustomization, buildMetadata: ['originAnnotations'] };
    this.#files.set(`${folder}/kustomization.yaml`, JSON.stringify(marked));
  }

  /** `edit` may change the text of each built object that has a `$` in it, as Flux's variables do. */
  async build(workshop: Workshop, edit?: Substitution): Promise<Pick<ParsedFile, 'manifests' | 'findings'>> {
    const top = this.#sources.get('staged-0')!;
    const name = `${top.shownAs} (built)`;
    const { objects, findings } = await this.#output(workshop, name);
    const manifests = objects.flatMap(({ object, text }) => {
      const edited = text && edit?.(object, text);
      return edited === undefined ? { object } : parseManifests(edited, name).manifests;
    });
    return {
      findings,
      manifests: manifests.map(({ object: marked }) => {
        const { annotations: all, ...metadata } = marked.metadata;
        const { [ORIGIN]: mark, ...annotations } = all ?? {};
        const origin = String(mark)
          .match(/staged-\d+/g)
          ?.at(-1);
        const object = {
          ...marked,
          metadata: { ...metadata, ...(Object.keys(annotations).length > 0 && { annotations }) },
        };
        return { object, complete: () => object, ...(this.#sources.get(origin!) ?? top).provenance(object) };
      }),
    };
  }

  async #output(workshop: Workshop, name: string): Promise<Built> {
    const standalone = workshop.program('kustomize');
    const program = standalone ?? workshop.program('kubectl');
    if (!program) throw new RemitError('this is a kustomization, and neither kustomize nor kubectl is on PATH');
    // Some versions fill a generator's empty variable from the environment.
    const env = { PATH: process.env.PATH, HOME: process.env.HOME };
    const build = async (folder: string): Promise<Built> => {
      const output = await outputOf(program.path, [standalone ? 'build' : 'kustomize', `${folder}/staged-0`], { env });
      return builtFrom(parseManifests(output!, name));
    };
    try {
      return await workshop.rendered(['kustomize', program.size, name, digestOf(this.#files)], () =>
        inFolder(this.#files, build),
      );
    } catch (error) {
      if (!(error instanceof ProgramFailure)) throw error;
      const cause = error.message.replace(/^[^]*? failed: (# Warning.*\n)*(error: )?/i, '');
      const shown = cause.replace(STAGED_NAME, (whole, staged: string) => this.#sources.get(staged)?.shownAs ?? whole);
      throw new RemitError(`kustomize failed: ${shown}`);
    }
  }
}

/** The rule of `original` that a rule of the built object stands for. */
function sameRule(node: unknown, built: Mapping, original: Mapping): unknown {
  const [rules, written] = [built.rules, original.rules];
  return (Array.isArray(rules) && Array.isArray(written) && written[rules.indexOf(node)]) || original;
}

const identityOf = ({ object: { apiVersion, kind, metadata } }: Manifest): string =>
  JSON.stringify([apiVersion, kind, metadata.namespace, metadata.name]);

function joined([first, ...others]: Manifest[]): Manifest {
  const object = { ...first!.object };
  for (const other of others.map((manifest) => manifest.object)) {
    if (!sameJson(object.roleRef, other.roleRef) || !sameJson(object.aggregationRule, other.aggregationRule))
      throw new Unsupported(`the chart has two different ${object.kind}s named ${object.metadata.name}`);
    for (const key of ['rules', 'subjects'])
      if (Array.isArray(other[key]) && !sameJson(object[key], other[key]))
        object[key] = [object[key] ?? [], other[key]].flat();
  }
  return others.length > 0 ? { ...first!, object } : first!;
}
