import { existsSync } from 'node:fs';
import { parseLock, type Lock } from '../../packages/lock.js';
import { loadPackage, type Package } from '../../packages/package.js';
import type { Part } from '../../packages/parts.js';
import { readTextFile } from '../../packages/sources/files.js';
import { packageOptions, type SourceFlags } from '../options.js';

export interface LockFlags extends SourceFlags {
  lock: string;
}

export async function readLock(file: string): Promise<Lock | undefined> {
  return existsSync(file) ? parseLock(await readTextFile(file), file) : undefined;
}

/** Reads a source with the settings that its lock recorded, except where a flag says otherwise. */
export async function loadAsLocked(
  source: string,
  flags: LockFlags,
  lock: Lock | undefined,
): Promise<{ pkg: Package; parts: Part[] }> {
  const stated = packageOptions(flags);
  const { namespace, releaseName, installMode, targetNamespaces } = lock?.settings ?? {};
  const placement = stated.installMode || stated.targetNamespaces ? {} : { installMode, targetNamespaces };
  const pkg = await loadPackage(source, { namespace, releaseName, ...stated, ...placement, exclude: [flags.lock] });
  return { pkg, parts: [{ grants: pkg.grants, unresolved: pkg.unresolved }] };
}
