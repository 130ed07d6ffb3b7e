// A folder that is applied by hand is read as it is written only until something else in the repository leads to it.
// After that a patch could hide what it gains, and nothing shows whether someone still applies it.
import { posix } from 'node:path';
import type { Takeover } from '../../model/indirect.js';
import { isWithin } from '../../sources/repo/tree.js';
import type { Read } from '../../sources/repo/walk.js';

function takersOf({ id, entry, rendered }: Read, all: readonly Read[]): Read[] {
  const { type, folder } = entry!;
  const written = type === 'chart' ? [posix.join(folder, 'Chart.yaml')] : rendered?.manifests.map(({ at }) => at.file);
  const files = new Set(written?.filter((file) => isWithin(file, folder)));
  const takes = ({ reading }: Read): boolean =>
    [...reading.files].some(({ isOwn, shownAs }) => isOwn && files.has(shownAs)) ||
    reading.folders.some((governed) => [...files].some((file) => isWithin(file, governed)));
  return all.filter((each) => each.id !== id && takes(each));
}

/** Those that lead to an entry's files now, and did not at the base. */
export function takeoversOf(application: Read, head: readonly Read[], base: readonly Read[]): Takeover[] {
  const before = application.entry?.isByHand && base.find(({ id }) => id === application.id);
  const takers = before ? takersOf(application, head) : [];
  if (!before || takers.length === 0) return [];
  const known = new Set(takersOf(before, base).map(({ id }) => id));
  return takers
    .filter(({ id }) => !known.has(id))
    .map(({ id, kind, name, at }) => ({
      kind: 'takeover',
      reference: id,
      namespace: null,
      object: { kind, name },
      folder: application.name,
      at,
    }));
}
