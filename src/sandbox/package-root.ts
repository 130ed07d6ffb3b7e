import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// The command's folder has a package.json of its own, so the search starts one level up.
const FROM = import.meta.url.replace(/[^/\\]+[/\\][^/\\]+$/, '');

/** A file that ships in the package, wherever this module was bundled to. */
export const packageFile = (...path: string[]): string =>
  join(dirname(createRequire(FROM).resolve('kube-remit/package.json')), ...path);

export const remitProgram = (): string => packageFile('dist', 'bin', 'remit.js');
