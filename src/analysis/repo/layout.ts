// How the repository was laid out when it was locked. `check` has no base commit, so this stands in for one.
import { slug } from '../../api/names.js';
import { Fields } from '../../sources/fields.js';
import type { Entry } from '../../sources/repo/application.js';
import { parseMapping } from '../../sources/repo/reading.js';
import { LOCKS_FOLDER } from '../../sources/repo/tree.js';
import { toYaml } from '../../sources/yaml/write.js';
import type { Locks } from './locks.js';

/** Flux and Argo CD apply no file with this ending. */
export const LAYOUT_FILE = `${LOCKS_FOLDER}/layout.lock`;

const HEADER = '# Written by remit repo lock: where reading starts, and the addresses that mean this repository.\n';

export interface Layout {
  /** Each with the folder that the command was run on. */
  entries: (Entry & { scope: string })[];
  addresses: string[];
}

export function layoutIn(locks: Locks): Layout {
  const fields = new Fields(parseMapping(locks.text(LAYOUT_FILE) ?? '', LAYOUT_FILE), () => ({ file: LAYOUT_FILE }));
  const entries = fields.children('entries').map((entry): Layout['entries'][number] => {
    const [type, cluster] = [entry.text('type'), entry.text('cluster')];
    // The cluster's name becomes part of a path.
    if (!cluster || slug(cluster) !== cluster) entry.fail(`"${cluster}" is not the name of a cluster`);
    const common = {
      scope: entry.text('scope'),
      folder: entry.text('folder'),
      cluster,
      isByHand: entry.node.isByHand === true,
    };
    if (type === 'files') return { ...common, type, files: entry.texts('files') };
    return type === 'tree' || type === 'chart' ? { ...common, type } : entry.fail(`"${type}" is not a type of entry`);
  });
  return { entries, addresses: fields.texts('addresses') };
}

/** The entries that were applied by hand when the folder `scope` was locked. */
export const byHandIn = (locks: Locks, scope: string): Entry[] =>
  layoutIn(locks).entries.filter((entry) => entry.scope === scope && entry.isByHand);

export function layoutText({ entries, addresses }: Layout): string {
  const lines = entries.map(({ folder, type, cluster, scope, isByHand, ...rest }) =>
    JSON.stringify({ folder, type, cluster, scope, isByHand, ...rest }),
  );
  const sorted = lines.sort().map((line): unknown => JSON.parse(line));
  return HEADER + toYaml({ entries: sorted, addresses: [...new Set(addresses)].sort() }, 2);
}
