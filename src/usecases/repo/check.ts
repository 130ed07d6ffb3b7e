import { builtinsBoundBy } from '../../analysis/builtin-roles.js';
import type { Comparison } from '../../analysis/compare.js';
import { checkLock, type Lock } from '../../analysis/lock.js';
import type { Package } from '../../analysis/package.js';
import type { Part } from '../../analysis/parts.js';
import { acceptedAuthorities, gainedAuthority, type Past } from '../../analysis/repo/authority.js';
import { lockPath, type Locks } from '../../analysis/repo/locks.js';
import { weakCache } from '../../util/collections.js';
import { Opened, type RepositoryOptions } from './open.js';
import { contentsOf, unknownAddresses, type Contents, type Installed } from '../../analysis/repo/packages.js';
import { isWorthListing, judged, pointed } from '../../analysis/repo/judge.js';
import { isBlocking, resultOf, type Judged, type RepositoryResult } from '../../analysis/repo/results.js';

export const partOf = (pkg: Package, more: Part['unresolved']): Part => ({
  grants: pkg.grants,
  unresolved: [...pkg.unresolved, ...more],
  builtins: builtinsBoundBy(pkg),
});

export const againstLock = (parts: Part[], approvals: readonly Lock[]): Comparison =>
  checkLock(parts, { ...approvals[0]!, parts: approvals.flatMap((each) => each.parts) });

/** Holds every application to its lock. */
export async function checkRepository(path: string, options: RepositoryOptions): Promise<RepositoryResult> {
  const opened = new Opened(path, options);
  const contents = await contentsOf(await opened.asLocked());
  const { applications, locks, unreached } = contents;
  const addresses = new Set(opened.layout.addresses);
  const checked = applications
    .filter((each) => opened.isChosen(each) && isWorthListing(each))
    .map((each) => check(each, contents, unknownAddresses(each, addresses)));
  const removed = orphansOf(opened, locks, checked).map(({ path: file, ...identity }): Judged => {
    const comparison = againstLock([], locks.approvals(file)!);
    return { ...identity, verdict: 'removed', at: { file, line: 1 }, unseen: [], comparison };
  });
  return resultOf({ command: 'check', root: opened.checkout.root, applications: [...checked, ...removed], unreached });
}

export const check = (application: Installed, contents: Contents, unvetted: Part['unresolved'] = []): Judged =>
  judged(application, contents.locks, () => {
    const authority = gainedAuthority(application, contents.applications, lockedIn(contents));
    const part = partOf(application.package(), [...unvetted, ...authority]);
    const approvals = contents.locks.approvals(lockPath(application));
    const { at, result: comparison } = pointed(againstLock([part], approvals ?? []), application);
    const verdict = !approvals
      ? 'new'
      : comparison.widened
        ? 'wider'
        : comparison.lost.length > 0
          ? 'narrower'
          : 'unchanged';
    return { verdict, at, comparison };
  });

function lockedIn({ applications, locks }: Contents): Past {
  const acceptedAt = (path: string): string[] | undefined => {
    const approvals = locks.approvals(path);
    return approvals && acceptedAuthorities(approvals);
  };
  const gone = (): ReturnType<Past['gone']> => {
    const paths = new Set(applications.map(lockPath));
    return locks.all
      .filter(({ path }) => !paths.has(path))
      .map((lock) => ({ ...lock, references: acceptedAt(lock.path)! }));
  };
  return { of: (application) => acceptedAt(lockPath(application)), gone: () => goneBy([locks], gone) };
}

const goneBy = weakCache<ReturnType<Past['gone']>>();

/** The locks whose applications are certainly gone. An unreadable application may still install any of them. */
export function orphansOf(opened: Opened, locks: Locks, applications: readonly Judged[]): Locks['all'] {
  if (!opened.isWhole || applications.some((each) => isBlocking(each) && each.kind !== 'HelmRelease')) return [];
  const paths = new Set(applications.map(lockPath));
  return locks.all.filter((lock) => opened.isChosen(lock) && !paths.has(lock.path));
}
