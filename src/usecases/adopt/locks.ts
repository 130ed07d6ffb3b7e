// Adopting into lock files, for those whose approvals live in Git.
import { join } from 'node:path';
import { beyondLock, lockTextWith, parseLock } from '../../analysis/lock.js';
import type { Adoption } from '../../model/adoption.js';
import { approvedIn, consentTo } from '../../model/decision.js';
import { permissionsOf } from '../../model/entries.js';
import { RemitError } from '../../util/errors.js';
import { readLock } from '../lock.js';

export interface LockFile {
  file: string;
  /** Absent if the file is up to date. */
  text?: string;
}

/** One file for each application. One that exists keeps its approvals, as it does under `lock`. */
export async function lockFilesOf(adoptions: readonly Adoption[], folder: string): Promise<LockFile[]> {
  const files: LockFile[] = [];
  for (const adoption of adoptions) {
    const { name, namespace, releaseName } = adoption;
    const file = join(folder, `${namespace}.${name}.lock.yaml`);
    const previous = await readLock(file);
    if (previous && (previous.settings.request !== name || previous.settings.namespace !== namespace))
      throw new RemitError(`it approves ${previous.settings.request} in namespace ${previous.settings.namespace}`, {
        at: { file },
      });
    const consent = consentTo(adoption);
    const spec = { request: name, ...approvedIn(consent), delegate: consent.delegate };
    const [news] = beyondLock([permissionsOf(spec, namespace)], previous?.parts ?? []);
    const isCurrent = previous && news!.grants.length + news!.unresolved.length === 0;
    const settings = {
      ...(previous?.settings ?? { request: name, namespace, releaseName }),
      ownApi: adoption.ownApi?.own,
    };
    const text = isCurrent ? undefined : lockTextWith(spec, settings, previous);
    // What cannot be read back must not replace what can.
    if (text) parseLock(text, file);
    files.push({ file, text });
  }
  return files;
}
