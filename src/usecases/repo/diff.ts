import { withinCommandSteps } from '../../analysis/bounds.js';
import { builtinsBoundBy } from '../../analysis/builtin-roles.js';
import { compare, missingPermissions, type Comparison } from '../../analysis/compare.js';
import { diff } from '../../analysis/diff.js';
import { remitPolicies } from '../../analysis/other-routes.js';
import type { Package } from '../../analysis/package.js';
import type { ApprovalSpec } from '../../api/permission-schema.js';
import { permissionsOf } from '../../model/entries.js';
import { scopeAt } from '../../model/scope.js';
import { outsideRole, type Permissions, type Unresolved } from '../../model/unresolved.js';
import type { Manifest } from '../../sources/manifest.js';
import type { Entry } from '../../sources/repo/application.js';
import { isAmong } from '../../sources/repo/discover.js';
import type { Read } from '../../sources/repo/walk.js';
import { sameJson } from '../../util/collections.js';
import { authorityOf, gainedAuthority, type Past } from '../../analysis/repo/authority.js';
import { byHandIn } from '../../analysis/repo/layout.js';
import { takeoversOf } from '../../analysis/repo/takeover.js';
import { lockPath } from '../../analysis/repo/locks.js';
import { Opened, type RepositoryOptions } from './open.js';
import {
  assumedBy,
  contentsOf,
  unknownAddresses,
  type Contents,
  type Installed,
} from '../../analysis/repo/packages.js';
import { described, isWorthListing, judged, pointed, withMergedWaiver } from '../../analysis/repo/judge.js';
import { resultOf, type Judged, type RepositoryResult } from '../../analysis/repo/results.js';

const NOTHING: Permissions = { grants: [], unresolved: [] };
const between = (before: Permissions, after: Permissions): Comparison =>
  withinCommandSteps(() => compare(before, after));

const byId = ({ applications }: Contents): Map<string, Installed> =>
  new Map(applications.map((each) => [each.id, each]));

/** What each application gains and loses between the commit `base` and the working tree. */
export async function diffRepository(
  path: string,
  options: RepositoryOptions & { base: string },
): Promise<RepositoryResult> {
  const opened = new Opened(path, options);
  const earlier = await opened.at(options.base);
  const [base, head] = await Promise.all([contentsOf(earlier), opened.current(earlier).then(contentsOf)]);
  const [before, after] = [byId(base), byId(head)];
  const unvetted = unvettedIn(head, base, byHandIn(base.locks, opened.checkout.scope));

  const present = head.applications
    .filter((each) => opened.isChosen(each))
    .map((application) => {
      const old = before.get(application.id);
      const change = judged(application, head.locks, () => changeOf(application, old, unvetted(application)), old);
      const result = withMergedWaiver(change, application, old, base.locks);
      return isWorthListing(application) || result.comparison?.widened || result.verdict === 'narrower' ? [result] : [];
    });
  // Below an application that is unreadable now, nothing is known to be gone.
  const isHidden = ({ parent }: Read): boolean =>
    parent !== undefined && (after.get(parent.id)?.error !== undefined || isHidden(parent));
  const removed = base.applications
    .filter((each) => opened.isChosen(each) && !after.has(each.id) && !isHidden(each) && isWorthListing(each))
    .map((each): Judged => ({
      ...described(each),
      verdict: 'removed',
      unseen: [],
      comparison: between(packageOf(each) ?? NOTHING, NOTHING),
    }));
  const { root } = opened.checkout;
  return resultOf({
    command: 'diff',
    root,
    base: options.base,
    applications: [...present.flat(), ...removed],
    unreached: head.unreached,
  });
}

function packageOf(application: Installed | undefined): Package | undefined {
  try {
    return application?.package();
  } catch {
    return undefined;
  }
}

function changeOf(head: Installed, base: Installed | undefined, unvetted: Unresolved[]): Partial<Judged> {
  if (base?.isReadable && head.isReadable && unvetted.length === 0 && sameJson(base.inputs(), head.inputs()))
    return { verdict: 'unchanged', baseVersion: described(base).version, comparison: between(NOTHING, NOTHING) };

  const after = { ...head.package(), unresolved: [...head.package().unresolved, ...unvetted] };
  const before = packageOf(base);
  const { at, result: comparison } = pointed(before ? diff(before, after) : between(NOTHING, after), head, base);
  if (!before) {
    const unseen = base?.error ? [{ type: 'unreadable-base' as const, cause: base.error.message }] : [];
    return { verdict: 'new', at, comparison, unseen: [...described(head).unseen, ...unseen] };
  }
  const losesAny =
    comparison.lost.length > 0 || missingPermissions({ ...before, grants: [] }, after).unresolved.length > 0;
  const verdict = comparison.widened ? 'wider' : losesAny ? 'narrower' : 'unchanged';
  return { verdict, at, comparison, baseVersion: described(base!).version };
}

function pastOf(head: Contents, base: Contents): Past {
  const [before, after] = [byId(base), byId(head)];
  const referencesOf = (old: Read): string[] => [authorityOf(old, base.applications)?.reference ?? []].flat();
  const gone = base.applications
    .filter(({ id }) => !after.has(id))
    .map((old) => ({ ...old, references: referencesOf(old) }));
  return { of: ({ id }) => before.get(id) && referencesOf(before.get(id)!), gone: () => gone };
}

/**
 * What the change adds that no rendering shows: other rights to install with, the takeover of an entry that the locks
 * have not `recorded`, a new address that is taken for the repository's own, and locks that approve too much.
 */
function unvettedIn(
  head: Contents,
  base: Contents,
  recorded: readonly Entry[],
): (application: Installed) => Unresolved[] {
  const assumed = new Set(base.applications.flatMap(assumedBy));
  const owners = new Map(head.applications.map((each) => [lockPath(each), each]));
  const existed = new Set(base.applications.map(({ id }) => id));
  const past = pastOf(head, base);
  return (application) => [
    ...gainedAuthority(application, head.applications, past),
    ...(application.entry && !isAmong(application.entry, recorded)
      ? takeoversOf(application, head.applications, base.applications)
      : []),
    ...(assumed.size > 0 || existed.has(application.id) ? unknownAddresses(application, assumed) : []),
    ...remitPolicies(
      application.lockApprovals.filter(
        (each) => !base.locks.holds(each) && !isAskedFor(each, packageOf(owners.get(head.locks.holds(each)!))),
      ),
    ),
  ];
}

function isAskedFor(approval: Manifest, asked: Package | undefined): boolean {
  const spec = approval.object.spec as ApprovalSpec;
  const listed = permissionsOf(spec, approval.object.metadata.namespace!);
  const named = (asked ? builtinsBoundBy(asked) : []).map(({ clusterRole, subject, namespace }) =>
    outsideRole({ kind: 'ClusterRole', name: clusterRole }, subject, scopeAt(namespace)),
  );
  const { grants, unresolved } = missingPermissions(listed, {
    grants: asked?.grants ?? [],
    unresolved: [...(asked?.unresolved ?? []), ...named],
  });
  return !spec.delegate && grants.length + unresolved.length === 0;
}
