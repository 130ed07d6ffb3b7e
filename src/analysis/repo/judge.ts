import { installerItems } from '../indirect/installers.js';
import { unite } from '../parts.js';
import { hashOf } from '../../api/names.js';
import type { Finding } from '../../model/finding.js';
import type { OpaqueObject } from '../../model/unresolved.js';
import { foldersNamedBy } from '../../sources/repo/entries.js';
import { isWithin, LOCKS_FOLDER } from '../../sources/repo/tree.js';
import type { Unseen } from '../../sources/repo/unseen.js';
import { uniqueBy } from '../../util/collections.js';
import { RemitError, type Location } from '../../util/errors.js';
import { causeOf, changedLines, isOwn, placeOf } from './cause.js';
import { lockPath, type Locks } from './locks.js';
import { opaqueItem, type Installed } from './packages.js';
import type { Judged } from './results.js';

/** A folder is worth a line only for what it grants itself. */
export function isWorthListing(application: Installed): boolean {
  try {
    return (
      application.kind !== 'Folder' || application.package().grants.length + application.package().unresolved.length > 0
    );
  } catch {
    return true;
  }
}

export function described(application: Installed): Judged {
  const { cluster, kind, name, namespace, rendered, reading, manifest } = application;
  // A variable that its parent could not see may have ended up in its values.
  const { standIns } = reading.repository;
  const text = standIns.size > 0 ? JSON.stringify([manifest, ...reading.objects].map((each) => each?.object)) : '';
  const inherited = [...standIns].filter(([standIn]) => text.includes(standIn)).map(([, variable]) => variable);
  const names = [
    ...new Set([...reading.unseen.flatMap((each) => (each.type === 'variables' ? each.names : [])), ...inherited]),
  ];
  const unseen: Unseen[] = [
    ...uniqueBy(
      reading.unseen.filter(({ type }) => type !== 'variables'),
      (each) => JSON.stringify(each),
    ),
    ...(names.length > 0 ? [{ type: 'variables' as const, names: names.sort() }] : []),
  ];
  const version = rendered?.version ?? reading.downloads[0]?.version;
  return {
    cluster,
    kind,
    name,
    namespace,
    targetNamespace: rendered?.namespace,
    version,
    at: placeOf(application),
    unseen,
  };
}

/** Points each finding that lies in a download, or in a file that did not change, at the line that caused it. */
export function pointed<T extends { findings: Finding[] }>(
  result: T,
  head: Installed,
  base?: Installed,
): { at: Location; result: T } {
  if (result.findings.length === 0 && !('widened' in result && result.widened)) return { at: placeOf(head), result };
  const cause = causeOf(head, base);
  const [tree, before] = [head.reading.repository.tree, base?.reading.repository.tree];
  const isCause = (at?: Location): at is Location =>
    isOwn(head, at) && (!before || changedLines(tree, before, at.file).length > 0);
  const causeChanged = isCause(cause);
  const findings = result.findings.map((finding) =>
    isCause(finding.at) || (isOwn(head, finding.at) && !causeChanged) ? finding : { ...finding, at: cause },
  );
  return { at: causeChanged || !findings[0] ? cause : findings[0].at!, result: { ...result, findings } };
}

/** What a lock records to accept an unreadable application. It changes with the application's objects and files. */
export function asItStands({ kind, name, at, manifest, reading }: Installed): OpaqueObject {
  const { tree } = reading.repository;
  // Where reading stopped before its source was known, the folder that it names may well be the repository's own.
  const named = manifest && reading.folders.length + reading.downloads.length === 0 ? foldersNamedBy(manifest) : [];
  const folders = [...reading.folders, ...named];
  const files = new Set([
    ...reading.files,
    ...folders.flatMap((folder) => tree.below(folder)).map((path) => tree.files.get(path)!),
  ]);
  const contents = [...files].map((file) => {
    const isReadable = file.type !== 'submodule' && !isWithin(file.shownAs, LOCKS_FOLDER);
    return isReadable
      ? `${file.shownAs} ${hashOf(contentOrCause(() => file.read().toString('latin1').replaceAll('\r\n', '\n')))}`
      : '';
  });
  const objects = installerItems([manifest ?? [], reading.objects].flat(), '').map(({ reference }) => reference);
  const stored = reading.objects.map(({ object: { data, stringData } }) => [data, stringData]);
  const content = [
    objects.sort(),
    stored,
    contents.filter(Boolean).sort(),
    reading.downloads.map(({ digest }) => digest).sort(),
  ];
  return { ...opaqueItem({ kind, name, content, at }), feeds: undefined };
}

function contentOrCause(read: () => string): string {
  try {
    return read();
  } catch (error) {
    return String(error);
  }
}

/** Runs `judge`, and turns any failure into the verdict `unreadable` for this application alone. */
export function judged(application: Installed, locks: Locks, judge: () => Partial<Judged>, base?: Installed): Judged {
  try {
    return { ...described(application), ...judge() };
  } catch (error) {
    const { message, hint, location } = error as RemitError;
    const at = isOwn(application, location) ? { line: 1, ...location } : causeOf(application, base);
    return {
      ...described(application),
      verdict: 'unreadable',
      at,
      problem: { message, hint, isAccepted: isAccepted(application, locks) },
    };
  }
}

/** A waiver counts only once it is merged, unless the application was just as unreadable before. */
export function withMergedWaiver(result: Judged, head: Installed, base: Installed | undefined, merged: Locks): Judged {
  if (!result.problem?.isAccepted || isAccepted(head, merged)) return result;
  if (base?.error && asItStands(base).reference === asItStands(head).reference) return result;
  const hint = 'its lock accepts it unread, which counts here only once that is merged';
  return { ...result, problem: { ...result.problem, hint, isAccepted: false } };
}

function isAccepted(application: Installed, locks: Locks): boolean {
  try {
    const recorded = locks.approvals(lockPath(application))?.flatMap(({ parts }) => unite(parts).unresolved) ?? [];
    return (
      recorded.length > 0 && recorded.map(({ reference }) => reference).includes(asItStands(application).reference)
    );
  } catch (error) {
    if (error instanceof RemitError) return false;
    throw error;
  }
}
