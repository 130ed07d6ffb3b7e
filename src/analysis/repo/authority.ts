// Whose rights an application is installed with. Only the cluster knows what those are, so any change counts as a gain.
import { hashOf } from '../../api/names.js';
import type { Authority } from '../../model/indirect.js';
import type { Manifest } from '../../sources/manifest.js';
import { mappingsAt, textsAt } from '../../sources/repo/kinds.js';
import type { Read } from '../../sources/repo/walk.js';
import { installerItems } from '../indirect/installers.js';
import { meaningOf } from '../indirect/meaning.js';
import type { Lock } from '../lock.js';
import type { Identity } from './locks.js';

/** The reference of an application that names no account, project or kubeconfig. A lock that records none means this. */
const UNRESTRICTED = 'the controller';

/** What the base or the locks say of the applications, by the references of their authorities. */
export interface Past {
  /** Undefined for an application that is new. */
  of: (application: Read) => string[] | undefined;
  gone: () => (Identity & { references: string[] })[];
}

/** `all` are the applications of the repository, one of which may install a kubeconfig's Secret. */
export function authorityOf(application: Read, all: readonly Read[]): Authority | undefined {
  const { kind, name, namespace, manifest, at } = application;
  if (!manifest || kind === 'ApplicationSet') return undefined;
  const { spec } = manifest.object;
  const [account] = textsAt(spec, 'serviceAccountName').filter(Boolean);
  const [project] = textsAt(spec, 'project').filter((each) => each && each !== 'default');
  const [login] = mappingsAt(spec, 'kubeConfig');
  const kubeConfig = login && (Object.keys(login).flatMap((key) => textsAt(login, key, 'name'))[0] ?? 'none');
  const parts = [
    account && `ServiceAccount ${namespace}/${account}`,
    project && `AppProject ${project}`,
    kubeConfig && `kubeconfig ${kubeConfig} ${hashOf(meaningOf([login, storedLogin(application, kubeConfig, all)]))}`,
  ];
  return {
    kind: 'authority',
    reference: parts.filter(Boolean).join(', ') || UNRESTRICTED,
    namespace: null,
    object: { kind, name },
    account,
    project,
    kubeConfig,
    at,
  };
}

function storedLogin({ home, namespace, manifest }: Read, name: string, all: readonly Read[]): string[] {
  const isNamed = ({ object }: Manifest): boolean =>
    object.metadata.name === name || textsAt(object, 'spec', 'target', 'name').includes(name);
  const stored = all.flatMap(({ cluster, rendered }) =>
    cluster === home ? (rendered?.manifests.filter(isNamed) ?? []) : [],
  );
  const items = installerItems([manifest!, ...stored], namespace).filter(({ object }) =>
    /(Secret|ConfigMap)$/.test(object.kind),
  );
  return [...new Set(items.map(({ reference }) => reference))].sort();
}

const recordedIn = (approvals: readonly Lock[]): string[] =>
  approvals
    .flatMap(({ parts }) => parts.flatMap(({ unresolved }) => unresolved))
    .flatMap(({ kind, reference }) => (kind === 'authority' ? reference : []));

export function acceptedAuthorities(approvals: readonly Lock[]): string[] {
  const recorded = recordedIn(approvals);
  return recorded.length > 0 ? recorded : [UNRESTRICTED];
}

/** What a lock with these approvals must record to accept an authority. */
export const authorityToRecord = (authority: Authority | undefined, approvals: readonly Lock[]): Authority[] =>
  authority && !acceptedAuthorities(approvals).includes(authority.reference) ? [authority] : [];

/** A new application gains only if it takes another's place, or sheds the limits of the one that installs it. */
export function gainedAuthority(application: Read, all: readonly Read[], past: Past): Authority[] {
  const now = authorityOf(application, all);
  if (!now) return [];
  const unless = (references: string[]): Authority[] => (references.includes(now.reference) ? [] : [now]);
  const own = past.of(application);
  if (own) return unless(own);
  const gone = past.gone().filter(({ kind }) => kind === application.kind);
  const namesakes = gone.filter(({ name }) => name === application.name);
  if (namesakes.length > 0) return unless(namesakes.flatMap(({ references }) => references));
  const neighbours = gone.filter(
    ({ cluster, namespace }) => cluster === application.cluster && namespace === application.namespace,
  );
  if (now.reference === UNRESTRICTED && neighbours.some(({ references }) => !references.includes(UNRESTRICTED)))
    return [now];
  const above = nearestAuthority(application.parent, all);
  if (!(above?.account ?? above?.project)) return [];
  // Another account or project may be far stronger, so to name one sheds the limits as much as to name none.
  const siblings = all.filter(({ parent }) => parent?.id === application.parent!.id);
  return unless([above.reference, ...siblings.flatMap((each) => past.of(each) ?? [])]);
}

const nearestAuthority = (application: Read | undefined, all: readonly Read[]): Authority | undefined =>
  application && (authorityOf(application, all) ?? nearestAuthority(application.parent, all));
