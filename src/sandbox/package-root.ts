import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that ships in the package, wherever this module was bundled to. */
export const packageFile = (...path: string[]): string =>
  join(dirname(createRequire(import.meta.url).resolve('kube-remit/package.json')), ...path);

export const remitProgram = (): string => packageFile('dist', 'bin', 'remit.js');
