// A scan as a report: one screen that says what to do first, or everything.
import type { Cut, ExposedWorkload, Ranked, Scan, ScanFinding, Use } from '../../model/scan.js';
import { rankOf } from '../../rbac/level.js';
import { formatSubject } from '../../rbac/subject.js';
import { count, listOf } from '../../util/text.js';
import { describeAction, describeNodeAccess, describeObject, describePath, stepLines } from '../paths.js';
import { tally, type Line, type Report, type Section } from '../report.js';
import {
  describeApplication,
  describeChange,
  describeEffect,
  describeScanFinding,
  describeUse,
  reasonFor,
  scanMessage,
  unseenNote,
} from './words.js';

const SCREEN = { cuts: 3, ranked: 10, workloads: 3, leftovers: 3, unverified: 3, uses: 5 };
const LEFTOVERS = new Set(['absent-account', 'absent-role', 'open-access', 'unapproved', 'changed-default']);

const isLeftover = ({ id }: ScanFinding): boolean => LEFTOVERS.has(id);
const isUnverified = ({ id }: ScanFinding): boolean => id === 'unverified-platform';
const capitalized = (text: string): string => `${text[0]!.toUpperCase()}${text.slice(1)}`;

export interface Entry extends Ranked {
  title: string;
  use?: Use;
  /** An application of several accounts says which one a finding is about. */
  namesSubjects: boolean;
}

/** Applications and people in one ranking. Those without findings are left out. */
export function entriesOf({ applications, people }: Scan): Entry[] {
  const entries = [
    ...applications.map((it) => ({ ...it, title: describeApplication(it), namesSubjects: it.accounts.length > 1 })),
    ...people.map((it) => ({ ...it, title: formatSubject(it.subject), namesSubjects: false })),
  ].filter(({ findings }) => findings.length > 0);
  const stepsOf = ({ path }: Entry): number => path?.steps.length ?? Number.MAX_SAFE_INTEGER;
  return entries.sort((a, b) => stepsOf(a) - stepsOf(b) || rankOf(a.findings[0]!.level) - rankOf(b.findings[0]!.level));
}

function section<T>(
  heading: string,
  items: readonly T[],
  most: number,
  lineOf: (item: T, at: number) => Line,
): Section[] {
  const left = items.length - most;
  return items.length > 0
    ? [{ heading, lines: items.slice(0, most).map(lineOf), more: left > 0 ? `${left} more (--all)` : undefined }]
    : [];
}

export function cutLine(cut: Cut, at: number, all: boolean): Line {
  const [first, ...rest] = cut.changes.map((change) => describeChange(change, all ? Infinity : 2));
  const others =
    all || rest.length === 1
      ? rest.map((text) => `Also ${text}.`)
      : rest.length > 0
        ? [`Also ${rest.length} more changes.`]
        : [];
  return { mark: 'cut', text: `${at + 1}. ${capitalized(first!)}`, details: [...others, describeEffect(cut)] };
}

export function rankedLine({ title, path, findings }: Entry): Line {
  const [worst] = findings;
  const first = path?.steps[0];
  const how = first
    ? `in ${count(path.steps.length, 'step')}; it can ${describeAction(first)}`
    : describeScanFinding(findings.find((it) => it.fact.type === 'path' && it.fact.path === path) ?? worst!);
  return { mark: worst!.level, text: `${title}${first ? ' has control' : ''} ${how}` };
}

function workloadLine({ steps, nodeAccess, ...workload }: ExposedWorkload): Line {
  const token =
    steps === undefined
      ? []
      : [
          `carries a token ${steps === 0 ? 'with full control' : `${count(steps, 'step')} from control`}${workload.kind === 'DaemonSet' ? ' to every node' : ''}`,
        ];
  const node = nodeAccess.length > 0 ? [describeNodeAccess(nodeAccess)] : [];
  const isWorse = nodeAccess.length > 0 || workload.kind === 'DaemonSet';
  return { mark: isWorse ? 'high' : 'path', text: `${describeObject(workload)} ${[...token, ...node].join(', and ')}` };
}

function detailedLine(finding: ScanFinding, namesSubject: boolean): Line {
  const { fact, level, objects } = finding;
  const path = 'path' in fact ? fact.path : undefined;
  const isRisk = fact.type === 'risk' || fact.type === 'wildcard';
  const details = isRisk
    ? [`From ${listOf([...new Set(objects.map(describeObject))], 3)}.`]
    : path && (path.steps.length > 0 || !isUnverified(finding))
      ? stepLines(path)
      : [reasonFor(finding)!];
  return { mark: level, text: namesSubject ? scanMessage(finding) : describeScanFinding(finding), details };
}

export function entrySection({ title, findings, use, namesSubjects }: Entry): Section {
  const lines = findings.map((finding) => detailedLine(finding, namesSubjects));
  return { heading: title, lines: use ? [...lines, { mark: 'used', text: describeUse(use) }] : lines };
}

function verdictOf({ applications, people, findings, baseline, unseen, namespace }: Scan): string {
  const [apps, persons] = [applications, people].map((all) => all.filter(({ path }) => path).length) as [
    number,
    number,
  ];
  const who = listOf([
    ...(apps > 0 ? [count(apps, 'application')] : []),
    ...(persons > 0 ? [persons === 1 ? '1 user or group' : `${persons} users or groups`] : []),
  ]);
  const isUnsure = findings.some(({ fact }) => fact.type === 'unverified-platform' && fact.path);
  const nobody = isUnsure
    ? `Only subjects that bear the platform's names or labels ${baseline ? 'may have come nearer to control' : 'can control the cluster'}${unseen.length > 0 ? ', in what could be seen' : ''}.`
    : baseline
      ? 'Nobody has a new path to control.'
      : unseen.length > 0
        ? 'No path to control shows in what could be seen.'
        : namespace
          ? `Nobody in namespace ${namespace} has a path to control.`
          : 'Only the platform itself can control the cluster.';
  const control = who
    ? `${capitalized(who)} ${baseline ? 'came nearer to' : 'can take'} control of the cluster.`
    : nobody;
  const noun = baseline ? 'new findings' : 'findings';
  return `${control} ${findings.length > 0 ? `${capitalized(noun)}: ${tally(findings)}.` : `No ${noun}.`}`;
}

/** What limits the scan's meaning, however it is drawn. */
export function scanNotes({ unseen, baseline, audit }: Scan): string[] {
  const period = audit?.from && `from ${audit.from.slice(0, 16)} to ${audit.to!.slice(0, 16)}`.replaceAll('T', ' ');
  return [
    unseen.length > 0 && unseenNote(unseen),
    period && `Use is by the audit log ${period}. What runs more rarely than that looks unused.`,
    baseline && `Left out: ${count(baseline.known, 'finding')} that ${baseline.file} has too.`,
  ].filter((note) => typeof note === 'string');
}

/** Every managed cluster has some. They get lines of their own where nothing is more urgent, or they are new. */
function unverifiedToShow({ findings, baseline }: Scan, all: boolean): ScanFinding[] {
  const hasPath = ({ fact }: ScanFinding): number => Number('path' in fact && fact.path !== undefined);
  const isUrgent = (it: ScanFinding): boolean => rankOf(it.level) < rankOf('medium');
  if (!all && !baseline && findings.some(isUrgent)) return [];
  return findings.filter(isUnverified).sort((a, b) => hasPath(b) - hasPath(a));
}

/** Workloads, leftovers and use; with `all`, in detail and with the platform's own paths. */
export function otherSections(scan: Scan, all: boolean, limit = Infinity): Section[] {
  const { workloads, findings, applications, paths } = scan;
  const most = (part: keyof typeof SCREEN): number => (all ? limit : SCREEN[part]);
  const lineOf = (it: ScanFinding): Line => (all ? detailedLine(it, true) : { mark: it.level, text: scanMessage(it) });
  const unusedFirst = applications
    .filter(({ use }) => use)
    .sort((a, b) => Number(!a.path) - Number(!b.path) || b.use!.counts.unused - a.use!.counts.unused);
  return [
    ...section('Workloads', workloads, most('workloads'), workloadLine),
    ...section('Leftovers', findings.filter(isLeftover), most('leftovers'), lineOf),
    ...section(
      "Taken for the platform's by name or label, unverified",
      unverifiedToShow(scan, all),
      most('unverified'),
      lineOf,
    ),
    ...section('Held and used', unusedFirst, most('uses'), ({ namespace, name, use }) => ({
      mark: use!.counts.unused > 0 ? 'unused' : 'used',
      text: `${namespace}/${name} ${describeUse(use!)}`,
    })),
    ...section("The platform's own", all ? paths.filter(({ platform }) => platform) : [], limit, (path) => ({
      mark: 'path',
      text: `${formatSubject(path.subject)} ${describePath(path)}`,
    })),
  ];
}

export function scanReport(scan: Scan, all: boolean): Report {
  const { source, namespace, counts, cuts, paths, audit } = scan;
  const ranked = entriesOf(scan).filter((entry) => !entry.findings.every((it) => isLeftover(it) || isUnverified(it)));
  const sizes = [
    count(counts.namespaces, 'namespace'),
    count(counts.accounts, 'account'),
    count(counts.bindings, 'binding'),
    count(counts.workloads, 'workload'),
  ];
  const folded = all ? 0 : paths.filter(({ platform }) => platform).length;
  const unverified = scan.baseline ? 0 : scan.findings.filter(isUnverified).length;
  const hints = [
    cuts.length > 0 &&
      `--cut 1 prints the commands for the first cut${audit ? '' : '; --audit-log shows what is in use'}.`,
    folded > 0 &&
      `The platform's own accounts are folded away; ${folded} of them ${folded === 1 ? 'has' : 'have'} a path (--all).`,
    unverified > 0 &&
      `${count(unverified, 'medium finding')} may be the platform's own. Check that once${all ? '' : ' (--all)'}; --baseline then shows only what is new.`,
  ].filter((hint) => typeof hint === 'string');
  return {
    title: `${source}: ${sizes.join(', ')}${namespace ? `; showing namespace ${namespace}` : ''}`,
    verdict: verdictOf(scan),
    sections: [
      ...section('Cut first', cuts, all ? Infinity : SCREEN.cuts, (cut, at) => cutLine(cut, at, all)),
      ...(all ? ranked.map(entrySection) : section('Nearest to control', ranked, SCREEN.ranked, rankedLine)),
      ...otherSections(scan, all),
    ],
    notes: [...scanNotes(scan), ...hints],
  };
}
