// What the commands on a repository answer.
import type { Finding } from '../../model/finding.js';
import { LEVELS, rankOf } from '../../rbac/level.js';
import { compareText } from '../../rbac/rule.js';
import type { Unseen } from '../../sources/repo/unseen.js';
import type { Location } from '../../util/errors.js';
import type { Comparison } from '../compare.js';
import type { Review } from '../review.js';
import type { Identity } from './locks.js';

/** Worst first. */
export const VERDICTS = ['wider', 'new', 'unreadable', 'narrower', 'removed', 'unchanged'] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Judged extends Identity {
  /** In a review, only the unreadable have one. */
  verdict?: Verdict;
  /** The line of the repository that accounts for the verdict. */
  at: Location;
  targetNamespace?: string;
  version?: string;
  baseVersion?: string;
  comparison?: Comparison;
  review?: Review;
  unseen: Unseen[];
  /** Why it is unreadable, and whether a lock accepts it as it stands. */
  problem?: { message: string; hint?: string; isAccepted: boolean };
}

export interface RepositoryResult {
  command: 'review' | 'diff' | 'check';
  root: string;
  base?: string;
  /** Worst first. */
  applications: Judged[];
  unreached: string[];
  outcome: 'fine' | 'against' | 'undecided';
}

export interface NextLocks {
  root: string;
  /** The files to write, by their paths from the root. */
  written: { path: string; text: string }[];
  deleted: string[];
  /** The entries that pruning left, since someone may still apply them by hand. */
  keptEntries: string[];
  /** The findings that no lock accepted before. */
  accepted: Finding[];
  /** The unreadable applications that are newly accepted as they stand, and those that have no lock to pass by. */
  waived: Judged[];
  failed: Judged[];
}

export const findingsOf = ({ comparison, review }: Judged): Finding[] => (comparison ?? review)?.findings ?? [];
export const isBlocking = ({ problem }: Judged): boolean => problem !== undefined && !problem.isAccepted;
export const isWidened = ({ comparison }: Judged): boolean => comparison?.widened ?? false;
/** Whether someone has to decide about it. */
export const needsAttention = (each: Judged): boolean => isWidened(each) || isBlocking(each);

export function resultOf(about: Omit<RepositoryResult, 'outcome'>, isAgainst = isWidened): RepositoryResult {
  const rank = (each: Judged): number[] => {
    const [worst] = findingsOf(each);
    return [
      Number(!isWidened(each)),
      Number(!isBlocking(each)),
      worst ? rankOf(worst.level) : LEVELS.length,
      VERDICTS.indexOf(each.verdict ?? 'unchanged'),
    ];
  };
  const keyOf = (each: Judged): string => [...rank(each), each.cluster, each.namespace, each.name, each.kind].join(' ');
  const applications = about.applications.toSorted((a, b) => compareText(keyOf(a), keyOf(b)));
  return {
    ...about,
    applications,
    outcome: applications.some(isAgainst) ? 'against' : applications.some(isBlocking) ? 'undecided' : 'fine',
  };
}
