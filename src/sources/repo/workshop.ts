// What the renderings of one run share: downloads, processor cores, and results by the digest of their inputs.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import which from 'which';
import { VERSION } from '../../api/version.js';
import { cacheFolder } from '../remote/cache.js';
import type { Fetcher } from '../remote/fetcher.js';
import type { Fetched } from '../remote/references.js';
import { downloadedTree } from './disk.js';
import type { Tree } from './tree.js';

/** Raise it whenever the same inputs would now give another result, so that none from before is used. */
const FORMAT = 3;

export type Files = ReadonlyMap<string, Buffer | string>;

export function digestOf(files: Files): string {
  const hash = createHash('sha256');
  for (const [name, content] of files) hash.update(JSON.stringify([name, Buffer.byteLength(content)])).update(content);
  return hash.digest('hex');
}

/** Runs `work` on a temporary folder that holds the files and nothing else. */
export async function inFolder<T>(files: Files, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'remit-repo-'));
  try {
    for (const [name, content] of files) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    }
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function once<T>(results: Map<string, T>, key: string, compute: () => T): T {
  if (!results.has(key)) results.set(key, compute());
  return results.get(key)!;
}

export class Workshop {
  readonly fetcher: Fetcher;
  /** One more than the cores, so that none idles while Remit reads a program's output. */
  readonly #limit = pLimit(availableParallelism() + 1);
  readonly #results = new Map<string, Promise<unknown>>();
  readonly #programs = new Map<string, { path: string; size: number } | undefined>();
  readonly #trees = new Map<string, Tree>();

  constructor(fetcher: Fetcher) {
    this.fetcher = fetcher;
  }

  /** A program on PATH. Its size tells one version from another without starting it. */
  program(name: string): { path: string; size: number } | undefined {
    return once(this.#programs, name, () => {
      const path = which.sync(name, { nothrow: true });
      return path ? { path, size: statSync(path).size } : undefined;
    });
  }

  treeOf({ path, reference }: Pick<Fetched, 'path' | 'reference'>): Tree {
    return once(this.#trees, `${path} ${reference}`, () => downloadedTree(path, reference));
  }

  /** The JSON that `render` gives, made once for these inputs and then kept on disk. A failure is not kept. */
  rendered<T>(inputs: unknown[], render: () => Promise<T>): Promise<T> {
    const key = digestOf(new Map([[`${VERSION} ${FORMAT}`, JSON.stringify(inputs)]]));
    const load = async (): Promise<T> => {
      const file = join(cacheFolder('rendered'), `${key}.json`);
      const kept = existsSync(file) ? parsed(readFileSync(file, 'utf8')) : undefined;
      if (kept !== undefined) return kept as T;
      const result = await this.#limit(render);
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.${process.pid}`, JSON.stringify(result), { mode: 0o600 });
      renameSync(`${file}.${process.pid}`, file);
      return result;
    };
    return once(this.#results, key, load) as Promise<T>;
  }
}

/** A file that a crash cut short is rendered again. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
