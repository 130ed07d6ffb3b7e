import { RemitError } from '../rbac/errors.js';
import { printable } from '../report/escape.js';

export const EXIT_AGAINST = 1;
export const EXIT_UNDECIDED = 2;

const onItsOwnLines = (text: string): string => (text.endsWith('\n') ? text : `${text}\n`);

/** Results go to stdout. */
export function print(text: string): void {
  process.stdout.write(onItsOwnLines(text));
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

export function wantsColour(stream: NodeJS.WriteStream = process.stdout): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}
