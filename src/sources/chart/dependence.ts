// Finds the templates of a chart in which something that grants, or a pod's account, depends on what the cluster answers.
import { hashOf } from '../../api/names.js';
import { GRANTERS, INSTALLER_SOURCES, INSTALLERS, OLM_INSTALLERS } from '../../rbac/controllers.js';
import { append } from '../../util/collections.js';
import {
  blocksAround,
  documentsOf,
  prints,
  stringsIn,
  variablesSet,
  type Block,
  type Template,
  type Token,
} from './template.js';

const LOOKUP = /(?<![\w.$])lookup\b/;
const CONTROLLER_GROUPS = [OLM_INSTALLERS, INSTALLERS, INSTALLER_SOURCES, GRANTERS].flatMap((kinds) =>
  Object.keys(kinds),
);
const GRANTING_TEXT = new RegExp(
  [
    /kind["']?: *["']?((Cluster)?Role(Binding)?|SecurityContextConstraints|Permission[A-Z]\w+)\b/.source,
    /\b(roleRef|verbs|subjects|clusterRole|aggregationRule)["']?:/.source,
    `apiVersion["']?: *["']?(${CONTROLLER_GROUPS.join('|')})/`,
  ].join('|'),
);
const ACCOUNT_FIELD = /\b(serviceAccount(Name)?|service-account\.name)["']?:/;
const OPEN_ACCOUNT_FIELD = new RegExp(`${ACCOUNT_FIELD.source}.*$`);
const ACCOUNT_KIND = /kind["']?: *["']?ServiceAccount\b/;
const STATED_KIND = /^kind: *["']?[A-Z]/m;

export const looksGranting = (text: string): boolean => GRANTING_TEXT.test(text);

/** How a template's grants depend on `lookup`. */
export interface LookupDependence {
  /** Plain `if` blocks, each of whose branches Helm can be made to render. */
  switches: Block[];
  /** Stands for the text that depends on it in any other way. */
  digest?: string;
}

export class ChartTemplates {
  readonly #defines = new Map<string, Token[][]>();
  /** Named templates, and keys given to `set`, that carry what `lookup` found. */
  readonly #carriers = new Set<string>();
  readonly #informed = new Set<Token>();

  constructor(templates: readonly Template[]) {
    for (const { defines } of templates) for (const [name, body] of defines) append(this.#defines, name, body);
    const bodies = templates.flatMap(({ body, defines }) => [[undefined, body] as const, ...defines]);
    if (!templates.some(({ tokens }) => asksLookup(tokens))) return;
    for (let known = -1; known < this.#informed.size + this.#carriers.size;) {
      known = this.#informed.size + this.#carriers.size;
      for (const [name, body] of bodies) this.#follow(body, name);
    }
  }

  /** Marks the actions of one body that read what `lookup` found, through variables, `set` and named templates. */
  #follow(body: readonly Token[], name: string | undefined): void {
    const variables = new Set<string>();
    // A loop can carry a variable back to an earlier action, so what earlier passes found holds from the start.
    for (const token of body) if (this.#informed.has(token)) for (const set of variablesSet(token)) variables.add(set);
    for (const token of body) {
      // A named template's own name calls nothing.
      if (!token.code || token.keyword === 'define') continue;
      const words = [...(token.bare.match(/\$\w*|(?<=\.)\w+/g) ?? []), ...stringsIn(token)];
      const reads = LOOKUP.test(token.bare) || words.some((word) => variables.has(word) || this.#carriers.has(word));
      const isSet = /\b(set|unset|(must)?[mM]erge\w*)\b/.test(token.bare);
      const assigns = !token.keyword && (isSet || variablesSet(token).length > 0);
      if (!reads && !(assigns && this.#conditionsOf(token).length > 0)) continue;
      this.#informed.add(token);
      for (const set of variablesSet(token)) if (set !== '$_') variables.add(set);
      if (name !== undefined) this.#carriers.add(name);
      if (!isSet) continue;
      const [, target = '', key] = /\b(?:set|unset|\w*erge\w*)\s+([$.\w]+)(?:\s+"([^"]+)")?/.exec(token.code) ?? [];
      if (/^\$\w+$/.test(target)) variables.add(target);
      this.#carriers.add(key ?? target.split('.').at(-1)!);
    }
  }

  #conditionsOf(token: Token): Block[] {
    return [...blocksAround(token)].filter(({ heads }) => heads.some((head) => this.#informed.has(head)));
  }

  /** Some tokens, and those of every named template that they may call. */
  reach(tokens: readonly Token[]): Token[] {
    const bodies = new Set([tokens]);
    for (const body of bodies)
      for (const name of body.flatMap(stringsIn))
        for (const called of this.#defines.get(name) ?? []) bodies.add(called);
    return [...bodies].flat();
  }

  /** A document may grant if it looks like it, or if its text does not say what kind it is. */
  #documentMayGrant(document: readonly Token[]): boolean {
    const text = textOf(this.reach(document));
    return looksGranting(text) || !STATED_KIND.test(text);
  }

  mayGrant({ body }: Template): boolean {
    return documentsOf(body).some((document) => document.some(prints) && this.#documentMayGrant(document));
  }

  /** The tokens of a document that say which account its pods run as: each such field, its value, and what calls them. */
  #namingAccount(document: readonly Token[]): Token[] {
    let isInValue = false;
    return this.reach(document).filter((token) => {
      if (token.code)
        return isInValue || (prints(token) && this.#conditionsOf(token).length > 0 && this.#callsAccountField(token));
      isInValue = OPEN_ACCOUNT_FIELD.test(token.raw) || (isInValue && !token.raw.includes('\n'));
      return ACCOUNT_FIELD.test(token.raw);
    });
  }

  #callsAccountField(token: Token): boolean {
    return ACCOUNT_FIELD.test(textOf(this.reach([token])));
  }

  #dependsOnLookup(tokens: readonly Token[]): boolean {
    return tokens.some((token) => this.#informed.has(token) || this.#conditionsOf(token).length > 0);
  }

  /** The plain conditions on `lookup` under which a template creates accounts. Undefined if it creates none. */
  switchesOfAccounts({ body }: Template): Block[] | undefined {
    const creating = body.filter((token) => ACCOUNT_KIND.test(textOf(this.reach([token]))));
    if (creating.length === 0) return undefined;
    return this.reach(creating)
      .flatMap((token) => this.#conditionsOf(token))
      .filter(isPlainIf);
  }

  dependenceOnLookup({ body }: Template): LookupDependence {
    const switches = new Set<Block>();
    const undecided: Token[][] = [];
    for (const document of documentsOf(body)) {
      const printing = document.filter(prints);
      if (!this.#dependsOnLookup(printing)) continue;
      // Much of a workload may come from `lookup`, such as a Secret's checksum. Only its account matters.
      const deciding = this.#documentMayGrant(document) ? printing : this.#namingAccount(document);
      const conditions = deciding.map((token) => this.#conditionsOf(token));
      const printsAnswer = deciding.some((token) => this.#informed.has(token));
      if (printsAnswer || conditions.some((around) => around.length > 1 || !around.every(isPlainIf)))
        undecided.push(document);
      else for (const block of conditions.flat()) switches.add(block);
    }
    const answers = body.filter((token) => this.#informed.has(token));
    return {
      switches: [...switches],
      digest: undecided.length > 0 ? this.digestOf([...answers, ...undecided.flat()]) : undefined,
    };
  }

  /** Changes when the tokens, or what they call, change in more than layout. */
  digestOf(tokens: readonly Token[]): string {
    const parts = this.reach(tokens).map(({ code, raw }) => (code || raw).replace(/\s+/g, ' ').trim());
    return hashOf(parts.filter((part) => part !== '' && part !== '/**/'));
  }
}

export const textOf = (tokens: readonly Token[]): string => tokens.map(({ code, raw }) => (code ? '?' : raw)).join('');

export const asksLookup = (tokens: readonly Token[]): boolean => tokens.some(({ bare }) => LOOKUP.test(bare));

const isPlainIf = ({ heads: [first, ...rest] }: Block): boolean =>
  first!.keyword === 'if' && variablesSet(first!).length === 0 && rest.every(({ code }) => code === 'else');
