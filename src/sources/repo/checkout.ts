// The repository under review: its working tree, its earlier commits, and the addresses that it goes by.
import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { RemitError } from '../../util/errors.js';
import { fileError } from '../files.js';
import { checkSize, pathsBelow, treeOnDisk } from './disk.js';
import { isWithin, Tree, type TreeFile } from './tree.js';

export interface Checkout {
  /** The folder that paths start from. */
  root: string;
  /** The folder that the user named, from the root. */
  scope: string;
  tree: Tree;
  isGit: boolean;
  urls: string[];
  /** The branches whose next state the working tree is. */
  branches: string[];
}

const MAX_OUTPUT = 1 << 30;
const FILE_TYPES: Record<string, TreeFile['type']> = { '120000': 'link', '160000': 'submodule' };
const LIKELY_READ = /\.(ya?ml|json|tpl|txt|lock)$/;

function tryGit(root: string, args: string[], input?: string): { stdout: Buffer; failure?: string } {
  const { stdout, stderr, status, error } = spawnSync('git', ['-C', root, ...args], { input, maxBuffer: MAX_OUTPUT });
  if (error) throw new RemitError(`cannot run git: ${error.message}`);
  return { stdout, failure: status === 0 ? undefined : stderr.toString().trim() };
}

function git(root: string, args: string[], input?: string): Buffer {
  const { stdout, failure } = tryGit(root, args, input);
  if (failure !== undefined) throw new RemitError(`git failed: ${failure}`);
  return stdout;
}

const split = (output: Buffer, separator: string): string[] => output.toString().split(separator).filter(Boolean);

function gitRootOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : gitRootOf(dirname(folder));
}

/** In a Git repository, the files that are committed or could be. */
export function openCheckout(path: string): Checkout {
  let folder: string;
  try {
    folder = realpathSync(path);
  } catch (error) {
    throw fileError(error, path);
  }
  if (!statSync(folder).isDirectory()) throw new RemitError('this is not a folder', { at: { file: path } });
  const root = gitRootOf(folder);
  if (root) {
    const scope = relative(root, folder).replaceAll(sep, '/') || '.';
    const listed = split(git(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']), '\0');
    const paths = listed.map((file) => file.replace(/\/$/, ''));
    if (scope === '.' || paths.some((file) => isWithin(file, scope))) {
      const urls = split(git(root, ['remote', '--verbose']), '\n').map((line) => line.split(/\s/)[1]!);
      return { root, scope, tree: treeOnDisk(root, paths), isGit: true, urls, branches: branchesOf(root) };
    }
  }
  const tree = treeOnDisk(folder, pathsBelow(folder));
  return { root: folder, scope: '.', tree, isGit: false, urls: [], branches: ['main', 'master'] };
}

export const branchName = (ref: string): string => ref.replace(/^(refs\/)?(heads\/|remotes\/[^/]+\/|origin\/)/, '');

/** The default branch and the current one. A CI job's clone often says neither. */
function branchesOf(root: string): string[] {
  const format = '--format=%(refname)%00%(symref)%00%(HEAD)';
  const refs = split(git(root, ['for-each-ref', format, 'refs/heads', 'refs/remotes']), '\n').map((line) =>
    line.split('\0'),
  );
  const stated = refs.find(([name]) => name === 'refs/remotes/origin/HEAD')?.[1];
  const usual = ['main', 'master'].find((name) => refs.some(([ref]) => branchName(ref!) === name));
  const current = refs.filter(([, , mark]) => mark === '*').map(([name]) => name!);
  return [...(stated ? [stated] : usual ? [usual] : ['main', 'master']), ...current].map(branchName);
}

/** The repository where the working tree branched off `ref`, or at `ref` if a shallow clone does not show that. */
export function treeAt({ root, isGit }: Checkout, ref: string): Tree {
  if (!isGit) throw new RemitError('--base needs a Git repository', { at: { file: root } });
  const commitBy = (...args: string[]): string => tryGit(root, args).stdout.toString().trim();
  const base =
    commitBy('merge-base', '--end-of-options', `${ref}^{commit}`, 'HEAD') ||
    commitBy('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
  if (!base)
    throw new RemitError(`the repository has no commit ${ref}`, { hint: 'in a shallow clone, fetch it first' });

  const listed = split(git(root, ['ls-tree', '-r', '-z', '--long', base]), '\0').map((line) => {
    const [, mode, id, size, path] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(line)!;
    return { type: FILE_TYPES[mode!] ?? 'file', id: id!, size: Number(size), path: path! };
  });
  const likely = listed.filter(({ type, path, size }) => type === 'file' && LIKELY_READ.test(path) && size < 1 << 20);
  const blobs = blobsOf(root, [...new Set(likely.map(({ id }) => id))]);
  const files = listed.map(({ type, id, size, path }): [string, TreeFile] => {
    const read = (): Buffer => {
      checkSize(size, path);
      return blobs.get(id) ?? blobs.set(id, git(root, ['cat-file', 'blob', id])).get(id)!;
    };
    return [path, { shownAs: path, isOwn: true, type, read }];
  });
  return new Tree(new Map(files));
}

function blobsOf(root: string, ids: readonly string[]): Map<string, Buffer> {
  const output = git(root, ['cat-file', '--batch=%(objectsize)'], ids.map((id) => `${id}\n`).join(''));
  const blobs = new Map<string, Buffer>();
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start));
    if (Number.isNaN(size)) throw new RemitError(`git lacks the object ${id}`);
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}
