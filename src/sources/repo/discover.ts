// Finds every application of a repository, and renders it.
import { posix } from 'node:path';
import type { Entry } from './application.js';
import { coverageOf } from './coverage.js';
import {
  bootstrapped,
  candidatesFor,
  chartCandidate,
  outermost,
  placed,
  statedEntries,
  type Candidate,
} from './entries.js';
import { WrittenFiles } from './files.js';
import { leadsIn, type Leads } from './leads.js';
import type { Repository } from './reading.js';
import { isWithin } from './tree.js';
import { Walk, type Read } from './walk.js';

export interface Starts {
  /** Entries are looked for only in this folder. */
  scope: string;
  /** The only entries, if the user names any. */
  stated: readonly string[];
  /** Entries that count whatever else now leads to them. */
  kept?: readonly Entry[];
}

export interface Discovery {
  repository: Repository;
  applications: Read[];
  entries: Entry[];
  /** Files with applications that nothing installs, such as one that is commented out of its kustomization. */
  unreached: string[];
}

export const isAmong = (entry: Entry, others: readonly Entry[]): boolean =>
  others.some(({ type, folder }) => type === entry.type && folder === entry.folder);

export async function discover(repository: Repository, { scope, stated, kept = [] }: Starts): Promise<Discovery> {
  const { tree } = repository;
  const files = new WrittenFiles(tree);
  const walk = new Walk(repository, files);
  const byHand = kept.filter(({ isByHand }) => isByHand);
  const asBefore = (entry: Entry): Entry => ({ ...entry, isByHand: isAmong(entry, byHand) });
  if (stated.length > 0) {
    const entries = statedEntries(
      files,
      stated.filter((folder) => tree.isFolder(folder)),
    );
    const applications = await walk.from(entries.map(asBefore));
    return { repository, applications, entries: entriesOf(applications), unreached: [] };
  }

  const leads = leadsIn(files, scope);
  const declaring = [...new Set([...leads.installers, ...leads.releases])];
  const roots = bootstrapped(files).filter(({ folder }) => isWithin(folder, scope));
  const lasting = kept.filter(
    (entry) =>
      (entry.type === 'chart' ? tree.files.has(posix.join(entry.folder, 'Chart.yaml')) : tree.isFolder(entry.folder)) &&
      !isAmong(entry, roots),
  );
  let next = [...roots.map(asBefore), ...lasting.map((entry) => refreshed(entry, files, declaring))];
  for (;;) {
    const applications = await walk.from(next);
    const { isRead, isOpen } = coverageOf(applications, files, leads.installers);
    next = placed(outermost(nextCandidates(files, leads, isOpen, walk.entries)), applications);
    if (next.length > 0) continue;
    const unreached = declaring.filter((path) => !isRead(path));
    return { repository, applications, entries: entriesOf(applications), unreached };
  }
}

function entriesOf(applications: readonly Read[]): Entry[] {
  const filesOf = ({ rendered }: Read): string[] => rendered?.manifests.map(({ at }) => at.file) ?? [];
  const installed = new Set(applications.filter(({ entry }) => !entry).flatMap(filesOf));
  return applications.flatMap((each) =>
    each.entry
      ? { ...each.entry, isByHand: each.entry.isByHand || !filesOf(each).some((file) => installed.has(file)) }
      : [],
  );
}

/** Whatever may lead to others comes first. */
function nextCandidates(
  files: WrittenFiles,
  leads: Leads,
  isOpen: (path: string) => boolean,
  tried: readonly Entry[],
): Candidate[] {
  const among = (paths: string[]) => (): Candidate[] => candidatesFor(files, paths.filter(isOpen));
  const amongCharts = (folders: string[]) => (): Candidate[] =>
    folders.filter((folder) => isOpen(posix.join(folder, 'Chart.yaml'))).map(chartCandidate);
  for (const rank of [
    among(leads.installers),
    amongCharts(leads.installingCharts),
    among(leads.releases),
    amongCharts(leads.umbrellaCharts),
  ]) {
    const candidates = rank().filter(({ entry }) => !isAmong(entry, tried));
    if (candidates.length > 0) return candidates;
  }
  return [];
}

/** An entry of another commit, with the files that its folder has now. */
function refreshed(entry: Entry, files: WrittenFiles, declaring: readonly string[]): Entry {
  if (entry.type !== 'files') return entry;
  const beside = files.tree.entries(entry.folder).filter((path) => /\.ya?ml$/.test(path) && files.tree.files.has(path));
  const isLoose = (path: string): boolean => !files.isKustomization(path) && !files.topsOf(path);
  const holdsObjects = (path: string): boolean =>
    declaring.includes(path) || (!beside.some(files.isKustomization) && files.objects(path).length > 0);
  return {
    ...entry,
    files: beside.filter((path) => entry.files.includes(path) || (isLoose(path) && holdsObjects(path))),
  };
}
