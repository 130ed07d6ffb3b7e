import { byHandIn, layoutIn, type Layout } from '../../analysis/repo/layout.js';
import { Locks } from '../../analysis/repo/locks.js';
import { branchName, openCheckout, treeAt, type Checkout } from '../../sources/repo/checkout.js';
import type { Entry } from '../../sources/repo/application.js';
import { discover, isAmong, type Discovery } from '../../sources/repo/discover.js';
import { fromRoot, type Tree } from '../../sources/repo/tree.js';
import { Workshop } from '../../sources/repo/workshop.js';
import { Fetcher } from '../../sources/remote/fetcher.js';
import type { FetchOptions } from '../../sources/remote/references.js';
import { RemitError } from '../../util/errors.js';
import { listOf } from '../../util/text.js';

export interface RepositoryOptions extends FetchOptions {
  /** Report on these clusters only. */
  cluster?: string[];
  /** The folders to start from, in place of those that Remit would find. */
  entry?: string[];
  /** More addresses of the repository, besides its Git remotes. */
  url?: string[];
  /** More branches that the working tree stands for. */
  branch?: string[];
}

/** One run on a repository. */
export class Opened {
  readonly checkout: Checkout;
  readonly #options: RepositoryOptions;
  readonly #workshop: Workshop;
  readonly #branches: string[];
  readonly #stated: string[];

  constructor(path: string, options: RepositoryOptions & { base?: string }) {
    this.checkout = openCheckout(path);
    this.#options = options;
    this.#workshop = new Workshop(new Fetcher(options));
    this.#branches = [
      ...this.checkout.branches,
      ...(options.branch ?? []),
      ...(options.base ? [branchName(options.base)] : []),
    ];
    this.#stated = (options.entry ?? []).map((folder) => this.checkout.tree.resolve('.', fromRoot(folder)));
    const absent = this.#stated.find((folder) => !this.checkout.tree.isFolder(folder));
    if (absent)
      throw new RemitError(`the repository has no folder ${absent}`, {
        hint: "an entry is a path from the repository's root",
      });
  }

  /** Only a run on all of a repository can tell that an application is gone. */
  get isWhole(): boolean {
    return this.checkout.scope === '.' && this.#stated.length === 0;
  }

  isChosen = ({ cluster }: { cluster: string }): boolean => this.#options.cluster?.includes(cluster) ?? true;

  at(ref: string): Promise<Discovery> {
    const tree = treeAt(this.checkout, ref);
    return this.#discover(tree, byHandIn(new Locks(tree), this.checkout.scope));
  }

  /** The layout that the locks record. */
  get layout(): Layout {
    return layoutIn(new Locks(this.checkout.tree));
  }

  /** The working tree, with the entries that it had when it was locked. */
  asLocked(): Promise<Discovery> {
    const entries = this.layout.entries.filter(({ scope }) => scope === this.checkout.scope);
    return this.current({ entries, applications: [] });
  }

  /** The working tree, with its entries found anew. Nothing shows that a folder is no longer applied by hand, so those are `kept`. */
  async anew(): Promise<Discovery & { kept: Entry[] }> {
    const found = await this.current();
    const lost = byHandIn(new Locks(this.checkout.tree), this.checkout.scope).filter(
      (entry) =>
        !isAmong(
          entry,
          found.entries.filter(({ isByHand }) => isByHand),
        ),
    );
    const discovery = lost.length > 0 ? await this.current({ entries: lost, applications: [] }) : found;
    return { ...discovery, kept: lost.filter((entry) => isAmong(entry, discovery.entries)) };
  }

  /** The working tree. `base` is the state that it is compared with. */
  async current(base?: Pick<Discovery, 'entries' | 'applications'>): Promise<Discovery> {
    const discovery = await this.#discover(this.checkout.tree, base?.entries);
    const found = [...discovery.applications, ...(base?.applications ?? [])];
    const clusters = new Set(found.map(({ cluster }) => cluster));
    if (found.every(({ kind, error }) => kind === 'Folder' && !error))
      throw new RemitError('no Flux or Argo CD application found', {
        at: { file: this.checkout.root },
        hint: 'remit review reads a single package',
      });
    const unknown = this.#options.cluster?.find((name) => !clusters.has(name));
    if (unknown !== undefined)
      throw new RemitError(`the repository has no cluster ${unknown}`, {
        hint: `it has ${listOf([...clusters].sort(), 10)}`,
      });
    return discovery;
  }

  #discover(tree: Tree, kept?: readonly Entry[]): Promise<Discovery> {
    const urls = [...this.checkout.urls, ...(this.#options.url ?? [])];
    const repository = {
      tree,
      urls,
      branches: this.#branches,
      workshop: this.#workshop,
      standIns: new Map<string, string>(),
    };
    return discover(repository, { scope: this.checkout.scope, stated: this.#stated, kept });
  }
}
