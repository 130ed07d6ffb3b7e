import { fstatSync, writeSync } from 'node:fs';
import { RemitError } from '../rbac/errors.js';
import { printable } from '../report/escape.js';

export const EXIT_AGAINST = 1;
export const EXIT_UNDECIDED = 2;

const STDOUT = 1;

const onItsOwnLines = (text: string): string => (text.endsWith('\n') ? text : `${text}\n`);

/** Setting up `process.stdout` takes a tenth of a review, so only a terminal gets it. */
export const terminal = (): NodeJS.WriteStream | undefined =>
  fstatSync(STDOUT).isCharacterDevice() && process.stdout.isTTY ? process.stdout : undefined;

/** Results go to stdout. */
export function print(text: string): void {
  const bytes = Buffer.from(onItsOwnLines(text));
  if (terminal()) return void process.stdout.write(bytes);
  for (let written = 0; written < bytes.length;)
    try {
      written += writeSync(STDOUT, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // A reader such as `head` may leave early; the verdict still stands.
      if (code === 'EPIPE') return;
      if (code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
}

/** Progress and remarks go to stderr. */
export function tell(text: string): void {
  process.stderr.write(onItsOwnLines(text));
}

/** One line of result, or of remark, that may hold text from a package or a cluster. */
export const say = (line: string): void => print(printable(line));
export const tellLine = (line: string): void => tell(printable(line));

export function printError(error: unknown): void {
  const text = error instanceof RemitError ? error.message : String(error instanceof Error ? error.stack : error);
  tell(`error: ${text.split('\n').map(printable).join('\n  ')}`);
  if (error instanceof RemitError && error.hint) tell(`  ${printable(error.hint)}`);
}

export function wantsColour(stream: NodeJS.WriteStream | undefined): boolean {
  return Boolean(stream?.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}
