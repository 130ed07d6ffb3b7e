// Most charts render an upgrade as they render an install, and the same each time. One run of Helm is enough for those.
import type { ChartFiles } from './files.js';
import { templateIn } from './template.js';

const TAKES_WHOLE_RELEASE = /\bRelease\b(?!\.(Name|Namespace|Service|Revision)\b)/;
const DRAWS_OR_READS_CLOCK =
  /(?<![\w.$])(rand[A-Z]\w*|uuidv4|shuffle|now|ago|date\w*|htmlDate\w*|gen[A-Z]\w*|htpasswd|bcrypt|encryptAES)\b/;
/** Ways to reach the release without naming it: a computed key of the root, a walk over the root, or computed code. */
const MAY_HIDE_NAMES = [
  /\b(index|get|pick)\s+[.$]\s+[^"\s]/,
  /\b(range\b.*|values|to(Raw|Pretty)?(Json|Yaml|String)|pluck\b.*|dig\b.*)\s\$(\s*[|)]|$)/,
  /\btpl\b.*\b(b64dec|b32dec|decryptAES)\b|\b(b64dec|b32dec|decryptAES)\b.*\btpl\b/s,
];

/** Any text counts, as `tpl` can make a template of a value or a file. When in doubt, the answer is no. */
export function rendersAlike(files: ChartFiles, values: readonly string[]): boolean {
  const contents = [...files.values(), ...values.map((text) => Buffer.from(text))];
  if (contents.some((content) => content.includes('IsUpgrade') || content.includes('IsInstall'))) return false;
  const templates = contents.filter((content) => content.includes('{{'));
  return !templates.some((content) =>
    templateIn(content).tokens.some(
      ({ code, bare }) =>
        code &&
        (TAKES_WHOLE_RELEASE.test(code) ||
          DRAWS_OR_READS_CLOCK.test(bare) ||
          MAY_HIDE_NAMES.some((pattern) => pattern.test(code))),
    ),
  );
}
