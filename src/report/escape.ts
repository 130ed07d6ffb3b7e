// Text from a package or a user must stay text wherever it is shown.

/** Controls, line separators, invisible characters and the marks that reorder a line. */
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that a terminal shows as it is. */
export const printable = (text: string): string => text.replace(UNPRINTABLE, unicodeEscape);

/** A code span, inside which Markdown makes no links, mentions or markup. */
export function markdownCode(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = '`'.repeat(longestRun + 1);
  const padding = longestRun > 0 || text === '' ? ' ' : '';
  return `${fence}${padding}${printable(text)}${padding}${fence}`;
}

/** Running text. The word joiner keeps code hosts from turning `@name`, `#1` and addresses into links. */
export function markdownText(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]<>|~&$!#]/g, '\\$&')
    .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)/gi, '$&&#8288;');
}

/** Indented JSON that is safe to show in a terminal too. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNPRINTABLE, (character) =>
    character === '\n' ? character : unicodeEscape(character),
  );
}

/** One word of a command that a reader may paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${printable(text).replaceAll("'", String.raw`'\''`)}'`;
}
