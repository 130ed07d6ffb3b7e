// Brings `remit.locks` up to date.
import { lockText, type Lock, type LockSettings } from '../../analysis/lock.js';
import type { Package } from '../../analysis/package.js';
import type { Part } from '../../analysis/parts.js';
import { DNS_LABEL, GROUP } from '../../api/names.js';
import { accountsIn, EVERY_NAMESPACE } from '../../controller/guard/rbac-versions.js';
import { DEFAULT_NAMESPACE } from '../../deploy/names.js';
import type { Authority } from '../../model/indirect.js';
import { requestNameOf } from '../../model/origin.js';
import type { Subject } from '../../rbac/subject.js';
import { hasKind } from '../../sources/manifest.js';
import { LOCKS_FOLDER } from '../../sources/repo/tree.js';
import { Unsupported } from '../../sources/repo/unseen.js';
import { check, orphansOf, partOf } from './check.js';
import { authorityOf, authorityToRecord } from '../../analysis/repo/authority.js';
import { approvalsIn, lockPath } from '../../analysis/repo/locks.js';
import { Opened, type RepositoryOptions } from './open.js';
import { LAYOUT_FILE, layoutText, type Layout } from '../../analysis/repo/layout.js';
import { assumedBy, contentsOf, type Contents, type Installed } from '../../analysis/repo/packages.js';
import { asItStands, isWorthListing } from '../../analysis/repo/judge.js';
import { findingsOf, isBlocking, type Judged, type NextLocks } from '../../analysis/repo/results.js';

const HEADER = '# Written by remit repo lock. Applying this file approves the permissions in it.\n';

/** A repository that ignores `*secret*` or `*.lock` would otherwise lose some of its locks. */
const UNIGNORE = {
  path: `${LOCKS_FOLDER}/.gitignore`,
  text: '# Locks are committed, whatever else is ignored.\n!.gitignore\n!*/\n!*.yaml\n!*.lock\n',
};

export interface LockOptions extends RepositoryOptions {
  prune?: boolean;
  /** Also accept applications that fail to render, and not only those that no tool could render without a cluster. */
  acceptUnreadable?: boolean;
  /** Where Remit runs. */
  remitNamespace?: string;
}

export async function nextLocks(path: string, options: LockOptions): Promise<NextLocks> {
  const opened = new Opened(path, options);
  const { kept, ...discovery } = options.prune ? await opened.anew() : { ...(await opened.asLocked()), kept: [] };
  const contents = await contentsOf(discovery);
  const { applications, locks } = contents;
  const next: NextLocks = {
    root: opened.checkout.root,
    written: [],
    deleted: [],
    keptEntries: kept.filter(opened.isChosen).map(({ folder }) => folder),
    accepted: [],
    waived: [],
    failed: [],
  };
  const results: Judged[] = [];
  for (const application of applications.filter((each) => opened.isChosen(each) && isWorthListing(each))) {
    const [result, file] = [check(application, contents), lockPath(application)];
    const isWaived = isBlocking(result) && (options.acceptUnreadable || application.error instanceof Unsupported);
    results.push(isWaived ? { ...result, problem: undefined } : result);
    if (isBlocking(result)) (isWaived ? next.waived : next.failed).push(result);
    if (result.problem && !isWaived) continue;

    const previous = locks.text(file);
    // What an unreadable application needs is unknown, so nothing of its lock is pruned.
    const start = (options.prune && !result.problem ? undefined : previous) ?? HEADER;
    const approvals = approvalsIn(start, file);
    const authority = authorityToRecord(authorityOf(application, applications), approvals);
    const text = extended(
      start,
      approvals,
      result.problem ? waiverFor(application, authority) : partsFor(application, authority, options.remitNamespace),
    );
    if (text === previous) continue;
    // What cannot be read back must not replace what can.
    approvalsIn(text, file);
    next.written.push({ path: file, text });
    next.accepted.push(...findingsOf(result));
  }
  const layout = layoutText(nextLayout(opened, contents, options));
  if (layout !== locks.text(LAYOUT_FILE)?.replaceAll('\r\n', '\n'))
    next.written.push({ path: LAYOUT_FILE, text: layout });
  if (locks.text(UNIGNORE.path) === undefined) next.written.push(UNIGNORE);
  return { ...next, deleted: options.prune ? orphansOf(opened, locks, results).map((lock) => lock.path) : [] };
}

/** A run on a part of the repository leaves what was recorded of the rest. */
function nextLayout(opened: Opened, { entries, applications }: Contents, options: LockOptions): Layout {
  const [before, { scope }] = [opened.layout, opened.checkout];
  const isRenewed = (entry: Layout['entries'][number]): boolean =>
    entry.scope === scope &&
    opened.isChosen(entry) &&
    (!options.entry || entries.some(({ folder }) => folder === entry.folder));
  const addresses = applications
    .filter(opened.isChosen)
    .flatMap((each) => [...each.reading.ownAddresses, ...assumedBy(each)]);
  const isPruned = options.prune && opened.isWhole && !options.cluster;
  return {
    entries: [
      ...before.entries.filter((entry) => !isRenewed(entry)),
      ...entries.map((entry) => ({ ...entry, scope })).filter(isRenewed),
    ],
    addresses: [...(isPruned ? [] : before.addresses), ...addresses],
  };
}

type Placed = [LockSettings, Part][];

function extended(start: string, approvals: readonly Lock[], placed: Placed): string {
  return placed.reduce((text, [settings, part]) => {
    const parts = approvals
      .filter((each) => each.settings.namespace === settings.namespace)
      .flatMap((each) => each.parts);
    return lockText([part], settings, { text, settings, parts });
  }, start);
}

const requestOf = ({ name, rendered }: Installed): string =>
  requestNameOf({ application: rendered?.releaseName ?? name });

const waiverFor = (application: Installed, authority: Authority[]): Placed => [
  [
    { request: requestOf(application), namespace: validOr(application.namespace, 'default') },
    { grants: [], unresolved: [asItStands(application), ...authority] },
  ],
];

const validOr = (namespace: string | undefined, fallback: string): string =>
  namespace && DNS_LABEL.test(namespace) ? namespace : fallback;

/** The guard looks for an account's approvals in that account's namespace, so each namespace gets its own. */
function partsFor(application: Installed, authority: Authority[], remitNamespace = DEFAULT_NAMESPACE): Placed {
  const pkg = application.package();
  const { grants, unresolved, builtins } = partOf(pkg, authority);
  const shipped = shippedRequest(pkg);
  const home = validOr(shipped?.namespace ?? pkg.placement.namespace, 'default');
  // What every account gains is Remit's own to approve, unless a release grants it.
  const everyone = application.kind === 'HelmRelease' ? home : remitNamespace;
  const placeOf = ({ subject }: { subject?: Subject }): string => {
    const namespace = subject && !shipped ? accountsIn(subject) : undefined;
    return namespace === EVERY_NAMESPACE ? everyone : validOr(namespace, home);
  };
  const [origin, ...more] = application.reading.downloads;
  const request = shipped?.name ?? requestOf(application);
  return [...new Set([...grants, ...unresolved].map(placeOf))].sort().map((namespace) => {
    const isHere = (each: { subject?: Subject }): boolean => placeOf(each) === namespace;
    const settings = {
      request,
      namespace,
      releaseName: pkg.source.releaseName,
      origin: more.length === 0 ? origin : undefined,
    };
    return [settings, { grants: grants.filter(isHere), unresolved: unresolved.filter(isHere), builtins }];
  });
}

/** An application that asks through a PermissionRequest is approved under that request's name. */
function shippedRequest({ manifests, placement, bindings }: Package): { name: string; namespace: string } | undefined {
  const [request, ...more] = manifests.filter((each) => hasKind(each, GROUP, 'PermissionRequest'));
  if (!request || more.length > 0 || bindings.length > 0) return undefined;
  const { name, namespace } = request.object.metadata;
  return { name, namespace: namespace || placement.namespace };
}
