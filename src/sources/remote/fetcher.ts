import { RemitError } from '../../util/errors.js';
import { fileError } from '../files.js';
import { fetchUrl } from './downloads.js';
import { fetchFromRepository } from './helm-repository.js';
import { artifactIn, catalogIn, chartIn, packageIn } from './oci-content.js';
import { locate, locateVersion, type Located } from './oci.js';
import type { ArtifactReference, ChartReference, Fetched, FetchOptions, GitReference } from './references.js';
import { FetchError, shownAddress } from './references.js';
import { Registry } from './registry.js';
import { Session } from './session.js';
import { isExact } from './versions.js';

const IMAGE = /^(oci:\/\/[^/]+\/[^:@]+)(?::([^:@]+))?(?:@(.+))?$/;

/**
 * Turns references into paths in the cache. Make one for a whole run: however many callers want the same index, tag or
 * archive, it is asked for once. Each failure is a `FetchError` that names its reference, and affects no other.
 */
export class Fetcher {
  /** What it has answered offline, without asking a server. */
  readonly unchecked: Fetched[] = [];
  readonly #options: FetchOptions;
  readonly #registries = new Map<string, Registry>();
  #started: Session | undefined;

  constructor(options: FetchOptions = {}) {
    this.#options = options;
  }

  chart({ repository, name, version, plainHttp }: ChartReference): Promise<Fetched> {
    const address = `${shownAddress(repository).replace(/\/+$/, '')}/${name}`;
    const fetchChart = async (): Promise<Fetched> => {
      if (repository.startsWith('oci://'))
        return chartIn(await locateVersion(this.#session, this.#registry(address, plainHttp), version || '*'));
      const fromRegistry = async (image: string): Promise<Fetched> => chartIn(await this.#locate(image));
      return fetchFromRepository(this.#session, { repository, name, version: version || '*' }, fromRegistry);
    };
    return this.#named(version ? `${address}:${version}` : address, () =>
      this.#session.once.do(JSON.stringify(['chart', repository, name, version, plainHttp]), fetchChart),
    );
  }

  /** What a Flux OCIRepository holds. */
  artifact({ url, plainHttp, ...wanted }: ArtifactReference): Promise<Fetched> {
    const shown = wanted.digest ? `@${wanted.digest}` : `:${wanted.semver || wanted.tag || 'latest'}`;
    return this.#named(`${shownAddress(url)}${shown}`, async () =>
      artifactIn(await locate(this.#session, this.#registry(url, plainHttp), wanted), wanted.layerMediaType),
    );
  }

  /** The chart, bundle or artifact at `oci://host/path[:tag][@digest]`, or at a version or range of it. */
  image(address: string, version?: string): Promise<Fetched> {
    const shown = `${shownAddress(address)}${version ? `:${version}` : ''}`;
    return this.#named(shown, async () => packageIn(await this.#locate(address, version)));
  }

  /** The files of a catalog's image. */
  catalog(address: string): Promise<Fetched> {
    return this.#named(shownAddress(address), async () => catalogIn(await this.#locate(address)));
  }

  /** One commit, without `.git`, submodules, or links that lead out of it. */
  git(reference: GitReference): Promise<Fetched> {
    return this.#named(shownAddress(reference.url), async () =>
      (await import('./git.js')).fetchGit(this.#session, reference),
    );
  }

  url(address: string): Promise<Fetched> {
    return this.#named(shownAddress(address), () => fetchUrl(this.#session, address));
  }

  /** A run that fetches nothing needs no cache. */
  get #session(): Session {
    return (this.#started ??= new Session(this.#options));
  }

  #registry(address: string, plainHttp = false): Registry {
    const key = `${plainHttp} ${address}`;
    if (!this.#registries.has(key)) this.#registries.set(key, new Registry(this.#session, address, plainHttp));
    return this.#registries.get(key)!;
  }

  /** With no tag or version, it is the newest release as in Helm, or else `latest`. */
  async #locate(image: string, version?: string): Promise<Located> {
    const [, address = image, tag, digest] = IMAGE.exec(image) ?? [];
    const registry = this.#registry(address);
    if (tag || digest) return locate(this.#session, registry, { tag, digest });
    const hasVersions = version !== undefined || (await registry.tags()).answer.some(isExact);
    return hasVersions ? locateVersion(this.#session, registry, version) : locate(this.#session, registry, {});
  }

  async #named(reference: string, work: () => Promise<Fetched>): Promise<Fetched> {
    try {
      const fetched = await work();
      if (fetched.cachedAt) this.unchecked.push(fetched);
      return fetched;
    } catch (error) {
      const cause = fileError(error, (error as NodeJS.ErrnoException).path ?? 'the cache');
      const hint = cause instanceof RemitError ? cause.hint : undefined;
      throw new FetchError((cause as Error).message, { at: { file: reference }, hint });
    }
  }
}
