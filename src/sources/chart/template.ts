// Just enough of Go's template syntax to see which text stands under which condition. Helm does the rendering.
import { weakCache } from '../../util/collections.js';

/** Literal text, or an action. */
export interface Token {
  /** As written, with its braces. */
  raw: string;
  /** Empty for text. */
  code: string;
  /** `code` with its strings blanked, character for character. */
  bare: string;
  keyword?: 'if' | 'with' | 'range' | 'define' | 'block' | 'else' | 'end';
  /** The innermost block that the token stands in, or continues. */
  within?: Block;
}

export interface Block {
  /** The action that opens it, and each `else`. */
  heads: Token[];
  within?: Block;
}

export interface Template {
  tokens: Token[];
  /** What the file itself renders. */
  body: Token[];
  defines: [name: string, body: Token[]][];
}

const STRING = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)'/g;
const PART = new RegExp(`${STRING.source}|/\\*[^]*?(?:\\*/|$)|\\}\\}`, 'g');
const KEYWORD = /^(if|with|range|define|block|else|end)\b/;

/** Where the action that starts at `start` ends. A string or a comment in it may hold braces. */
function endOfAction(text: string, start: number): number {
  PART.lastIndex = start;
  for (let part = PART.exec(text); part; part = PART.exec(text)) if (part[0] === '}}') return PART.lastIndex;
  return text.length;
}

function actionOf(raw: string): Token {
  const inner = raw
    .replace(/^\{\{(-\s)?/, '')
    .replace(/(\s-)?\}\}$/, '')
    .trim();
  const code = inner.startsWith('/*') ? '/**/' : inner;
  const bare = code.replace(STRING, (string) => ' '.repeat(string.length));
  return { raw, code, bare, keyword: KEYWORD.exec(bare)?.[1] as Token['keyword'] };
}

function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < text.length;) {
    const next = text.indexOf('{{', at);
    const end = next === at ? endOfAction(text, at) : next < 0 ? text.length : next;
    const raw = text.slice(at, end);
    // A document's separator is a token of its own.
    const pieces = next === at ? [] : raw.split(/(---)(?<=(?:^|\n)---)/).filter(Boolean);
    if (next === at) tokens.push(actionOf(raw));
    for (const piece of pieces) tokens.push({ raw: piece, code: '', bare: '' });
    at = end;
  }
  return tokens;
}

export const stringsIn = ({ code, bare }: Token): string[] =>
  code === bare ? [] : (code.match(STRING) ?? []).map((string) => string.slice(1, -1));

function parseTemplate(text: string): Template {
  const template: Template = { tokens: tokensOf(text), body: [], defines: [] };
  let block: Block | undefined;
  let body = template.body;
  for (const token of template.tokens) {
    const { keyword } = token;
    if (keyword === 'define') template.defines.push([stringsIn(token)[0] ?? '', (body = [])]);
    if (keyword === 'else') block?.heads.push(token);
    else if (keyword && keyword !== 'end') block = { heads: [token], within: block };
    token.within = block;
    body.push(token);
    if (keyword === 'end') block = block?.within;
    if (!block) body = template.body;
  }
  return template;
}

const parsed = weakCache<Template>();

/** A file is parsed once, however many questions are asked of it. */
export const templateIn = (file: Buffer): Template => parsed([file], () => parseTemplate(file.toString()));

/** The blocks around a token, innermost first. */
export function* blocksAround({ within }: Token): Generator<Block> {
  for (let block = within; block; block = block.within) yield block;
}

/** The variables that an action sets. */
export const variablesSet = ({ bare }: Token): string[] =>
  /^(?:else\s+)?(?:if|with|range)?\s*(\$\w*(?:\s*,\s*\$\w+)?)\s*:?=/.exec(bare)?.[1]!.match(/\$\w*/g) ?? [];

/** Whether a token puts anything into the manifest. */
export function prints(token: Token): boolean {
  if (!token.code) return /^\s*[^\s#]/m.test(token.raw) && token.raw !== '---';
  return (
    !token.keyword && token.code !== '/**/' && variablesSet(token).length === 0 && !/(^|\|\s*)fail\b/.test(token.bare)
  );
}

/** The tokens of each document. */
export function documentsOf(body: readonly Token[]): Token[][] {
  const documents: Token[][] = [[]];
  for (const token of body) {
    if (token.raw === '---') documents.push([]);
    else documents.at(-1)!.push(token);
  }
  return documents;
}
