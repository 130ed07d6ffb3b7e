import { posix } from 'node:path';
import ignore from 'ignore';
import { weakCache } from '../../../util/collections.js';
import { KUSTOMIZATIONS } from '../../chart-path.js';
import { decodeText } from '../../files.js';
import { Tree, type TreeFile } from '../tree.js';

/** Of what Flux leaves out when nothing else is said, the files that could be taken for manifests. */
const DEFAULTS = [
  '.github/',
  '.circleci/',
  ...['.travis', '.gitlab-ci', 'appveyor', '.drone', 'codeship-services', 'codeship-steps', '.goreleaser'].map(
    (name) => `${name}.yml`,
  ),
  ...['cloudbuild', '.sops', '.flux'].map((name) => `${name}.yaml`),
];

const filtered = weakCache<Map<string, Tree>>();

/** A pattern of a `.sourceignore` in `folder`, as one at the root would say it. */
function rooted(folder: string, line: string): string {
  const [, not, pattern] = /^(!?)(.*)$/s.exec(line)!;
  if (folder === '.') return line;
  return /\/./.test(pattern!) ? `${not}/${posix.join(folder, pattern!)}` : `${not}/${folder}/**/${pattern}`;
}

const linesOf = (text: string): string[] => text.split(/\r?\n/).filter((line) => line.trim() && !line.startsWith('#'));

/** An artifact has no links, and without its kustomization all of a folder is applied. */
const isLinkedKustomization = (path: string, { type }: TreeFile): boolean =>
  type === 'link' && KUSTOMIZATIONS.includes(posix.basename(path));

/** The files that Flux puts into a source's artifact, given the source's own `ignore`. */
export function withoutIgnored(tree: Tree, stated: string): Tree {
  const results = filtered([tree], () => new Map());
  if (results.has(stated)) return results.get(stated)!;
  const written = [...tree.files]
    .filter(([path, { type }]) => posix.basename(path) === '.sourceignore' && type === 'file')
    .sort(([a], [b]) => a.length - b.length)
    .flatMap(([path, file]) => linesOf(decodeText(file.read())).map((line) => rooted(posix.dirname(path), line)));
  const patterns = [...written, ...linesOf(stated)];
  // Unlike in Git, the last pattern that matches a file or a folder above it decides.
  const matchers = (patterns.length > 0 ? patterns.map((line) => [line]) : [DEFAULTS]).map((lines) => ({
    keeps: lines[0]!.startsWith('!'),
    matcher: ignore({ ignorecase: false }).add(lines.map((line) => line.replace(/^!/, ''))),
  }));
  const isKept = (path: string): boolean => matchers.findLast(({ matcher }) => matcher.ignores(path))?.keeps ?? true;
  const kept = [...tree.files].filter(([path, file]) => isKept(path) && !isLinkedKustomization(path, file));
  return results.set(stated, new Tree(new Map(kept))).get(stated)!;
}
