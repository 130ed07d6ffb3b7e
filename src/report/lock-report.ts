import type { Comparison } from '../analysis/compare.js';
import type { LockSettings } from '../analysis/lock.js';
import type { Heading } from '../analysis/review.js';
import type { Finding } from '../model/finding.js';
import { diffReport } from './diff-report.js';
import { tally, withoutImplied, type Report } from './report.js';
import { describePlacement, nameOf } from './review-report.js';

export const lockIsCurrent = (file: string): string => `${file} is up to date.`;

export function lockWritten(file: string, { request, namespace }: LockSettings, accepted: readonly Finding[]): string {
  const findings = accepted.length > 0 ? ` Newly accepted findings: ${tally(withoutImplied(accepted))}.` : '';
  return `Wrote ${file} for ${request} in namespace ${namespace}.${findings}`;
}

export function checkReport(
  { comparison, heading, hasOwnApi }: { comparison: Comparison; heading: Heading; hasOwnApi: boolean },
  file: string,
  all = false,
): Report {
  const notes = [];
  // A name that changes with each rendering cannot be locked.
  const isLockable = !comparison.findings.some(({ id }) => id === 'varying-name');
  if (comparison.widened && isLockable) notes.push('To accept this, run remit lock with the same arguments.');
  if (comparison.lost.length > 0)
    notes.push(
      `Once no running version needs what is lost, remit lock --prune${hasOwnApi ? ' --own-api' : ''} drops it.`,
    );
  return diffReport(comparison, {
    title: `${nameOf(heading)}, ${describePlacement(heading)}`,
    root: heading.source,
    widened: `It asks for more than ${file}.`,
    fine: `It stays within ${file}.`,
    notes,
    all,
  });
}
