// The folder `remit.locks`, which has one file for each cluster and application.
import { parseLock, type Lock } from '../lock.js';
import { GROUP, hashOf, slug } from '../../api/names.js';
import { decodeText } from '../../sources/files.js';
import { hasKind, parseManifests, type Manifest } from '../../sources/manifest.js';
import type { Application } from '../../sources/repo/application.js';
import { LOCKS_FOLDER, type Tree } from '../../sources/repo/tree.js';
import { append, sameJson } from '../../util/collections.js';
import { RemitError } from '../../util/errors.js';

export type Identity = Pick<Application, 'cluster' | 'kind' | 'namespace' | 'name'>;

const KINDS = ['Kustomization', 'HelmRelease', 'Application', 'ApplicationSet', 'Folder', 'Chart'];
const PATH = /^[^/]+\/([^/]+)\/([^/.]+)\.([^/]+)\.([a-z]+)\.yaml$/;

/** Any name becomes part of a file name, and no two become the same. */
const safe = (name: string, pattern: RegExp): string =>
  pattern.test(name) ? name : `${slug(name, 60)}_${hashOf(name).slice(0, 8)}`;

export const lockPath = ({ cluster, kind, namespace, name }: Identity): string =>
  `${LOCKS_FOLDER}/${cluster}/${safe(namespace, /^[a-z0-9-]{1,63}$/)}.${safe(name, /^[a-z0-9][a-z0-9.-]{0,120}$/)}.${kind.toLowerCase()}.yaml`;

export class Locks {
  readonly #tree: Tree;
  readonly #approvals = new Map<string, Lock[]>();
  #byName?: Map<string, { path: string; manifest: Manifest }[]>;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  /** The lock files, each with the application that its name stands for. */
  get all(): (Identity & { path: string })[] {
    return this.#tree.below(LOCKS_FOLDER).flatMap((path) => {
      const [, cluster, namespace, name, word] = PATH.exec(path) ?? [];
      const kind = KINDS.find((each) => each.toLowerCase() === word);
      return kind ? { path, cluster: cluster!, kind, namespace: namespace!, name: name! } : [];
    });
  }

  text(path: string): string | undefined {
    if (this.#tree.resolve('.', path) !== path)
      throw new RemitError('a lock must not lie behind a link', { at: { file: path } });
    const file = this.#tree.files.get(path);
    return file && decodeText(file.read());
  }

  /** The approvals of a file. Undefined if there is no such file. */
  approvals(path: string): Lock[] | undefined {
    const text = this.#approvals.has(path) ? undefined : this.text(path);
    if (text !== undefined) this.#approvals.set(path, approvalsIn(text, path));
    return this.#approvals.get(path);
  }

  /** The lock file that has this very approval, if an object is one. */
  holds(candidate: Manifest): string | undefined {
    if (!hasKind(candidate, GROUP, 'PermissionApproval')) return undefined;
    const { metadata, spec } = candidate.object;
    return (this.#byName ??= this.#index())
      .get(`${metadata.namespace}/${metadata.name}`)
      ?.find(({ manifest }) => sameJson(manifest.object.spec, spec))?.path;
  }

  #index(): Map<string, { path: string; manifest: Manifest }[]> {
    const index = new Map<string, { path: string; manifest: Manifest }[]>();
    for (const { path } of this.all)
      try {
        for (const manifest of parseManifests(this.text(path)!, path).manifests)
          append(index, `${manifest.object.metadata.namespace}/${manifest.object.metadata.name}`, { path, manifest });
      } catch (error) {
        // A broken lock is reported with its application.
        if (!(error instanceof RemitError)) throw error;
      }
    return index;
  }
}

/** Each approval as a lock of its own, since they lie in several namespaces. */
export function approvalsIn(text: string, path: string): Lock[] {
  const { manifests, foreign } = parseManifests(text, path);
  if (foreign[0]) throw new RemitError('a lock file holds only PermissionApprovals', { at: foreign[0] });
  return manifests.map(({ text: own, object, at }) =>
    parseLock('\n'.repeat((at.line ?? 1) - 1) + (own ?? JSON.stringify(object)), path),
  );
}
