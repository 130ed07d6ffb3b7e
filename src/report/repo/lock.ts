import type { NextLocks } from '../../analysis/repo/results.js';
import { count } from '../../util/text.js';
import { tally, withoutImplied } from '../report.js';
import { nameOf } from './words.js';

export function locksWritten({ written, deleted, keptEntries, accepted, waived, failed }: NextLocks): string[] {
  const cause = ({ problem }: NextLocks['failed'][number]): string => problem!.message.replace(/\s*\n\s*/g, ' ');
  const changes = [
    ...(written.length > 0 ? [`Wrote ${count(written.length, 'file')} in remit.locks.`] : []),
    ...(deleted.length > 0 ? [`Deleted the locks of ${count(deleted.length, 'removed application')}.`] : []),
    ...(accepted.length > 0 ? [`Newly accepted findings: ${tally(withoutImplied(accepted))}.`] : []),
  ];
  return [
    ...waived.map((each) => `Accepted ${nameOf(each)} in ${each.cluster} unread, until it changes: ${cause(each)}`),
    ...keptEntries.map(
      (folder) =>
        `Kept the entry ${folder}. If nobody applies it by hand any more, delete its line in remit.locks/layout.lock.`,
    ),
    ...failed.map((each) => `error: ${nameOf(each)} in ${each.cluster}: ${cause(each)}`),
    ...(changes.length > 0 ? [changes.join(' ')] : failed.length > 0 ? [] : ['remit.locks is up to date.']),
    ...(failed.length > 0
      ? [`${count(failed.length, 'application')} could not be locked. To accept them unread, pass --accept-unreadable.`]
      : []),
  ];
}
