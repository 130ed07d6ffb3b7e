import { refuseHugeListing } from '../analysis/bounds.js';
import type { Comparison, Move } from '../analysis/compare.js';
import type { Heading } from '../analysis/review.js';
import { risksOf } from '../analysis/risks.js';
import type { Finding } from '../model/finding.js';
import type { AnyGrant } from '../model/scoped-grant.js';
import { formatSubject, subjectKey, type Subject } from '../rbac/subject.js';
import { count, listOf } from '../util/text.js';
import {
  accountsOf,
  avoidableNote,
  findingLine,
  ruleLines,
  tally,
  withoutImplied,
  type Report,
  type Section,
} from './report.js';
import { describePlacement, nameOf } from './review-report.js';
import { summaryOf } from './summary.js';

export interface DiffWording {
  title: string;
  root?: string;
  /** The verdict when something is gained, and when nothing is. */
  widened: string;
  fine: string;
  notes?: string[];
  /** Also explain each finding, and list every loss. */
  all?: boolean;
}

/** Gains are always listed in full, since someone has to accept them. Losses need no decision. */
const LOSSES_SHOWN = 8;

export function diffReport(
  comparison: Omit<Comparison, 'gained'> & { gained: AnyGrant[] },
  { title, root, widened, fine, notes = [], all = false }: DiffWording,
): Report {
  const { moves } = comparison;
  const moved = new Set(moves.flatMap(({ from, to }) => [subjectKey(from), subjectKey(to)]));
  const stayed = ({ subject }: { subject?: Subject }): boolean => !subject || !moved.has(subjectKey(subject));
  // A renamed account is one line, followed by whatever else changed for it.
  const gained = [...comparison.gained.filter(stayed), ...moves.flatMap((move) => move.gained)];
  const lost = [...comparison.lost.filter(stayed), ...moves.flatMap((move) => move.lost)];
  refuseHugeListing(gained);
  if (all) refuseHugeListing(lost);
  const findings = withoutImplied([
    ...comparison.findings.filter((finding) => stayed(finding) || !finding.origins),
    ...moves.flatMap((move) => risksOf(move.gained, comparison.gained)),
  ]);

  const arrivals = moves.map(({ to }) => ({ subject: to, namespace: null, rules: [] }));
  const gains = accountsOf(findings, [...gained, ...arrivals]).map(
    ({ subject, heading, findings: own, grants }): Section => {
      const move = subject && moves.find(({ to }) => subjectKey(to) === subjectKey(subject));
      const renamed = move ? [{ mark: 'gains' as const, text: describeMove(move, comparison.findings) }] : [];
      return {
        heading,
        lines: [...own.map((finding) => findingLine(finding, all)), ...renamed, ...ruleLines(grants, 'gains')],
      };
    },
  );
  const losses = accountsOf([], lost).map(({ heading, grants }): Section => {
    const left = all ? 0 : grants.reduce((sum, { rules }) => sum + rules.length, 0) - LOSSES_SHOWN;
    if (left <= 1) return { heading, lines: ruleLines(grants, 'loses') };
    const first = grants
      .slice(0, LOSSES_SHOWN)
      .map((grant) => ({ ...grant, rules: grant.rules.slice(0, LOSSES_SHOWN) }));
    const lines = ruleLines(first, 'loses').slice(0, LOSSES_SHOWN);
    return { heading, lines, more: `loses ${count(left, 'more rule')} (--all)` };
  });
  const byHeading = new Map(gains.map((section) => [section.heading, section]));
  for (const loss of losses) {
    const same = byHeading.get(loss.heading);
    if (same) Object.assign(same, { ...loss, lines: [...same.lines, ...loss.lines] });
    else gains.push(loss);
  }

  const risks = findings.length > 0 ? ` New findings: ${tally(findings)}.` : '';
  return {
    title,
    root,
    verdict: comparison.widened ? `${widened}${risks}` : fine,
    sections: [...summaryOf(comparison.paths ?? [], findings, all), ...gains],
    notes: [...avoidableNote(findings), ...notes],
  };
}

function describeMove({ from, to }: Move, findings: readonly Finding[]): string {
  const carried = tally(
    withoutImplied(findings.filter(({ subject, origins }) => origins && subjectKey(subject!) === subjectKey(to))),
  );
  return `permissions moved from ${formatSubject(from)}${carried ? ` (${carried})` : ''}`;
}

function uncheckedNote({ widened, uncheckedAccounts = [] }: Comparison): string[] {
  if (widened || uncheckedAccounts.length === 0) return [];
  const accounts = listOf(uncheckedAccounts.map(formatSubject), 2);
  return [
    `Its pods now run as ${accounts}. Whether the cluster has bound anything to that was not checked (--cluster).`,
  ];
}

export function upgradeReport(comparison: Comparison, before: Heading, after: Heading, all = false): Report {
  const modeChanged = before.installMode && after.installMode && before.installMode !== after.installMode;
  return diffReport(comparison, {
    title: `${nameOf(before)} → ${nameOf(after)}, ${describePlacement(after)}`,
    root: after.source,
    widened:
      comparison.gained.length + comparison.unresolved.length > 0
        ? 'The new version asks for more.'
        : 'The new version has no new rule, but opens a path to control.',
    fine:
      comparison.lost.length > 0
        ? 'The new version asks for less, and for nothing new.'
        : 'The permissions are unchanged.',
    notes: [
      ...(modeChanged
        ? [`The old version's widest install mode is ${before.installMode}; pass --install-mode to compare one mode.`]
        : []),
      ...uncheckedNote(comparison),
    ],
    all,
  });
}
