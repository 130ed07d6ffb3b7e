// Writing a lock file, and holding a source to one.
import { existsSync } from 'node:fs';
import { compare, type Comparison } from '../analysis/compare.js';
import { partsOf } from '../analysis/cut/features.js';
import {
  beyondLock,
  checkLock,
  lockText,
  ownApiIn,
  parseLock,
  type Lock,
  type LockSettings,
} from '../analysis/lock.js';
import { apiGroupsOf, ownApiGrants } from '../analysis/own-api.js';
import type { Package, PackageOptions } from '../analysis/package.js';
import { requestName, unite, type Part } from '../analysis/parts.js';
import type { World } from '../analysis/paths/world.js';
import { headingOf, review, type Heading, type Review } from '../analysis/review.js';
import type { ApiGroups } from '../model/decision.js';
import type { Finding } from '../model/finding.js';
import { checkReason } from '../model/reason.js';
import { mergeGrants, rulesOf } from '../rbac/grant.js';
import { readTextFile } from '../sources/files.js';
import { RemitError } from '../util/errors.js';
import { loadCut, type ProfileFlags } from './load-cut.js';

export interface LockedOptions extends PackageOptions, ProfileFlags {
  /** The path of the lock file. */
  lock: string;
}

export interface NextLock {
  text: string;
  settings: LockSettings;
  /** The findings that the lock did not accept before. */
  accepted: Finding[];
  /** Which API groups were approved whole, if that was asked for. */
  apiGroups?: ApiGroups;
}

/** What the lock file should become, or undefined if it is up to date. */
export async function nextLock(
  source: string,
  options: LockedOptions & { name?: string; prune?: boolean; ownApi?: boolean; reason?: string },
): Promise<NextLock | undefined> {
  checkReason(options.reason);
  const previous = await readLock(options.lock);
  const { original, pkg, parts } = await loadAsLocked(source, options, previous);
  const apiGroups = options.ownApi ? apiGroupsShippedBy(pkg) : undefined;
  const settings: LockSettings = {
    request: requestName(original, options.name ?? previous?.settings.request),
    namespace: pkg.placement.namespace,
    releaseName: pkg.source.releaseName ?? options.releaseName,
    installMode: pkg.bundles.length === 1 ? pkg.bundles[0]!.installMode : pkg.placement.installMode,
    targetNamespaces: pkg.placement.targetNamespaces,
    ownApi: apiGroups?.own,
    origin: original.source.origin,
  };
  const kept = options.prune ? undefined : previous;
  if (kept && (kept.settings.request !== settings.request || kept.settings.namespace !== settings.namespace))
    throw new RemitError(`it approves ${kept.settings.request} in namespace ${kept.settings.namespace}`, {
      at: { file: options.lock },
      hint: 'pass --prune to replace it, or --lock with another file',
    });

  const textWith = (reason?: string): string =>
    lockText(apiGroups ? withOwnApi(parts, apiGroups.own) : parts, settings, kept, reason);
  const text = textWith(options.reason || undefined);
  // A prune that finds nothing to drop must not drop the reason either.
  if (text === previous?.text || (!options.reason && previous?.reason && textWith(previous.reason) === previous.text))
    return undefined;
  // What cannot be read back must not replace what can.
  parseLock(text, options.lock);
  const { findings } = previous ? checkLock(parts, previous) : compare({ grants: [], unresolved: [] }, pkg);
  return { text, settings, accepted: findings, apiGroups };
}

const apiGroupsShippedBy = ({ customResources, grants }: Package): ApiGroups =>
  apiGroupsOf(
    customResources.map(({ plural, group }) => ({ name: `${plural}.${group}`, owner: 'package' })),
    rulesOf(grants),
  );

const withOwnApi = (parts: readonly Part[], groups: readonly string[]): Part[] =>
  parts.map((part) =>
    part.feature ? part : { ...part, grants: [...part.grants, ...ownApiGrants(part.grants, groups)] },
  );

export interface Checked {
  heading: Heading;
  comparison: Comparison;
  /** Whether the lock accepts API groups whole. */
  hasOwnApi: boolean;
}

export async function checkSource(source: string, options: LockedOptions): Promise<Checked> {
  const lock = await requireLock(options.lock);
  const { pkg, parts } = await loadAsLocked(source, options, lock);
  return { heading: headingOf(pkg), comparison: checkLock(parts, lock), hasOwnApi: ownApiIn(lock).length > 0 };
}

export async function reviewBeyondLock(source: string, options: LockedOptions, world?: World): Promise<Review> {
  const lock = await requireLock(options.lock);
  const { pkg, parts } = await loadAsLocked(source, options, lock);
  const { grants, unresolved } = unite(beyondLock(parts, lock.parts));
  return { ...review(pkg, { grants: mergeGrants(grants), unresolved }, world), acceptedBy: options.lock };
}

export async function readLock(file: string): Promise<Lock | undefined> {
  return existsSync(file) ? parseLock(await readTextFile(file), file) : undefined;
}

async function requireLock(file: string): Promise<Lock> {
  const lock = await readLock(file);
  if (!lock) throw new RemitError('no such lock file', { at: { file }, hint: 'write one with remit lock' });
  return lock;
}

/** Reads a source with the settings that its lock recorded, except where an option says otherwise. */
async function loadAsLocked(
  source: string,
  stated: LockedOptions,
  lock: Lock | undefined,
): Promise<{ original: Package; pkg: Package; parts: Part[] }> {
  const { namespace, releaseName, installMode, targetNamespaces } = lock?.settings ?? {};
  const placement = stated.installMode || stated.targetNamespaces ? {} : { installMode, targetNamespaces };
  const cut = await loadCut(source, { namespace, releaseName, ...stated, ...placement, exclude: [stated.lock] });
  return { original: cut.original, pkg: cut.result, parts: partsOf(cut) };
}
