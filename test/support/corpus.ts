import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ARCHIVE = process.env.REMIT_CORPUS ?? fileURLToPath(new URL('../../../shared/corpus.tar.xz', import.meta.url));

/** A path in the corpus of published packages, which is unpacked once outside the project. */
export function corpus(...path) {
  if (!existsSync(ARCHIVE)) throw new Error(`no corpus at ${ARCHIVE}; set REMIT_CORPUS to the archive`);
  const unpacked = join(tmpdir(), `remit-corpus-${process.getuid?.()}-${statSync(ARCHIVE).size}`);
  if (!existsSync(join(unpacked, 'corpus'))) {
    mkdirSync(unpacked, { recursive: true });
    const staging = mkdtempSync(join(unpacked, 'partial-'));
    execFileSync('tar', ['-xf', ARCHIVE, '-C', staging]);
    renameSync(join(staging, 'corpus'), join(unpacked, 'corpus'));
  }
  return join(unpacked, 'corpus', ...path);
}

export const bundleFolders = () =>
  readdirSync(corpus('operators')).flatMap((name) =>
    readdirSync(corpus('operators', name)).map((version) => corpus('operators', name, version)),
  );
