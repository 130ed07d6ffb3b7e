// The files of a repository, apart from where they are stored. No path or link leads out of a tree.
import { posix } from 'node:path';
import { RemitError } from '../../util/errors.js';
import { Unsupported } from './unseen.js';

export interface TreeFile {
  /** How a report names it. For a file of the repository under review, its path from the root. */
  shownAs: string;
  isOwn: boolean;
  type: 'file' | 'link' | 'submodule';
  /** A link's content is its target. */
  read(): Buffer;
}

export const LOCKS_FOLDER = 'remit.locks';

const MAX_LINKS = 40;

export const isWithin = (path: string, folder: string): boolean =>
  folder === '.' || path === folder || path.startsWith(`${folder}/`);

/** A path as Flux and Argo CD take it: from the root, with or without a slash in front. */
export const fromRoot = (path: string): string => posix.normalize(`./${path}`).replace(/\/$/, '');

/** Paths are relative to the root, which is `.`. */
export class Tree {
  readonly files: ReadonlyMap<string, TreeFile>;
  readonly #hasOnlyFiles: boolean;
  readonly #folders = new Map<string, string[]>([['.', []]]);

  constructor(files: ReadonlyMap<string, TreeFile>) {
    this.files = files;
    this.#hasOnlyFiles = [...files.values()].every(({ type }) => type === 'file');
    const enter = (path: string): void => {
      const folder = posix.dirname(path);
      if (!this.#folders.has(folder)) {
        this.#folders.set(folder, []);
        enter(folder);
      }
      this.#folders.get(folder)!.push(path);
    };
    for (const path of files.keys()) enter(path);
    for (const paths of this.#folders.values()) paths.sort();
  }

  /** Where `path`, as written in `folder`, leads once links are followed. It need not exist. */
  resolve(folder: string, path = '.', links = 0): string {
    const joined = posix.join(folder, path).replace(/\/$/, '');
    if (posix.isAbsolute(path) || isWithin(joined, '..'))
      throw new RemitError(`the path ${path} leads out of the repository`);
    if (this.#hasOnlyFiles) return joined;
    const segments = joined.split('/');
    for (let end = 1; end <= segments.length; end++) {
      const start = segments.slice(0, end).join('/');
      const file = this.files.get(start);
      if (file?.type === 'submodule') throw new Unsupported(`${file.shownAs} is a submodule, which is not read`);
      if (file?.type !== 'link') continue;
      const target = file.read().toString();
      if (posix.isAbsolute(target) || isWithin(posix.join(posix.dirname(start), target), '..'))
        throw new RemitError(`the link ${file.shownAs} leads out of the repository`);
      if (links === MAX_LINKS) throw new RemitError(`the link ${file.shownAs} leads in a circle`);
      return this.resolve(posix.dirname(start), [target, ...segments.slice(end)].join('/'), links + 1);
    }
    return joined;
  }

  file(folder: string, path?: string): TreeFile | undefined {
    return this.files.get(this.resolve(folder, path));
  }

  /** Takes a resolved path. */
  isFolder(path: string): boolean {
    return this.#folders.has(path);
  }

  get folders(): string[] {
    return [...this.#folders.keys()].filter((folder) => folder !== '.').sort();
  }

  /** The paths of what a folder holds, in order. */
  entries(folder: string): readonly string[] {
    return this.#folders.get(folder) ?? [];
  }

  /** The paths of the files below a folder. A folder that `enter` refuses is listed itself. Links are not followed. */
  below(folder: string, enter: (folder: string) => boolean = () => true): string[] {
    return this.entries(folder).flatMap((path) =>
      this.isFolder(path) && enter(path) ? this.below(path, enter) : path,
    );
  }
}
