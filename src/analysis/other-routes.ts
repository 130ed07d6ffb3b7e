// Ways in which a package gets or hands out access with objects that are not RBAC.
import { GROUP, hashOf } from '../api/names.js';
import { groupOf } from '../api/objects.js';
import type { Unresolved } from '../model/unresolved.js';
import { BUILTIN_BINDINGS, BUILTIN_RESOURCES } from '../rbac/builtins.js';
import { isAmong, POD_RUNNERS } from '../rbac/controllers.js';
import { serviceAccount, subjectKey, type Subject } from '../rbac/subject.js';
import { hasKind, type Manifest } from '../sources/manifest.js';
import { isMapping } from '../sources/yaml/aliases.js';
import { uniqueBy } from '../util/collections.js';
import { isInstallerOrSource } from './indirect/installers.js';
import { dig, meaningOf } from './indirect/meaning.js';
import type { BindingDefinition } from './rbac-objects.js';

/** Remit's own policy objects. Any change to one counts as new. */
export function remitPolicies(manifests: readonly Manifest[]): Unresolved[] {
  return manifests.flatMap(({ object, at }): Unresolved[] => {
    if (groupOf(object.apiVersion) !== GROUP || object.kind === 'PermissionRequest') return [];
    const { apiVersion: _, kind, metadata, ...content } = object;
    const reference = `${kind} ${metadata.name} ${hashOf(meaningOf([metadata.namespace, metadata.labels, content]))}`;
    return [{ kind: 'remit', reference, namespace: null, object: { kind, name: metadata.name }, at }];
  });
}

export interface AccountUse {
  account: Subject;
  manifest: Manifest;
}

function podSpecOf(manifest: Manifest): unknown {
  const { object } = manifest;
  if (hasKind(manifest, '', 'Pod')) return object.spec;
  if (hasKind(manifest, 'batch', 'CronJob')) return dig(object, 'spec', 'jobTemplate', 'spec', 'template', 'spec');
  return dig(object, 'spec', 'template', 'spec');
}

const KNOWN_GROUPS = new Set([GROUP, ...BUILTIN_RESOURCES.map(({ group }) => group)]);

function textsUnder(keys: readonly string[], node: unknown): string[] {
  if (Array.isArray(node)) return node.flatMap((item) => textsUnder(keys, item));
  return Object.entries(isMapping(node) ? node : {}).flatMap(([key, value]) =>
    typeof value === 'string' && value && keys.includes(key) ? value : textsUnder(keys, value),
  );
}

/** Each kind has its own place for the account of the pods that its controller runs. An installer counts as a whole. */
function accountsOfCustomResource(manifest: Manifest): string[] {
  const { apiVersion, kind, spec } = manifest.object;
  const group = groupOf(apiVersion);
  if (KNOWN_GROUPS.has(group) || isInstallerOrSource(manifest)) return [];
  // Elsewhere, a `serviceAccount` is as often a cloud's.
  return textsUnder(['serviceAccountName', ...(isAmong(POD_RUNNERS, group, kind) ? ['serviceAccount'] : [])], spec);
}

/** The accounts that the package's pods run as, or whose token one of its Secrets asks for. */
export function accountsInUse(manifests: readonly Manifest[], defaultNamespace: string): AccountUse[] {
  return manifests.flatMap((manifest) => {
    const { metadata } = manifest.object;
    const pod = podSpecOf(manifest);
    const name = hasKind(manifest, '', 'Secret')
      ? metadata.annotations?.['kubernetes.io/service-account.name']
      : pod && (dig(pod, 'serviceAccountName') || dig(pod, 'serviceAccount') || 'default');
    const names = new Set([...(typeof name === 'string' ? [name] : []), ...accountsOfCustomResource(manifest)]);
    return [...names].map((each) => ({
      account: serviceAccount(metadata.namespace || defaultNamespace, each),
      manifest,
    }));
  });
}

/** What Kubernetes itself binds to accounts that the package borrows, such as a controller's in kube-system. */
export function borrowedBindings(inUse: readonly AccountUse[]): BindingDefinition[] {
  const candidates = uniqueBy(
    inUse.filter(({ account }) => account.namespace === 'kube-system'),
    ({ account }) => account.name,
  );
  return candidates.flatMap(({ account, manifest }) =>
    BUILTIN_BINDINGS.filter(({ subjects }) =>
      subjects.some((subject) => subjectKey(subject) === subjectKey(account)),
    ).map((binding) => ({
      ...binding,
      subjects: [account],
      manifest: {
        ...manifest,
        title: `${manifest.object.kind} ${manifest.object.metadata.name}, which borrows the account`,
      },
    })),
  );
}

/** The ServiceAccounts that a package creates. */
export const ownAccounts = (manifests: readonly Manifest[], defaultNamespace: string): Subject[] =>
  manifests
    .filter((manifest) => hasKind(manifest, '', 'ServiceAccount'))
    .map(({ object: { metadata } }) => serviceAccount(metadata.namespace || defaultNamespace, metadata.name));
