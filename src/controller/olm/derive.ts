import { withoutVersion } from '../../analysis/olm/bundle.js';
import type { Package } from '../../analysis/package.js';
import type { PermissionRequest } from '../../api/approval-kinds.js';
import type { Attempt } from '../../api/attempt.js';
import { GROUP, hashOf, slug } from '../../api/names.js';
import type { KubeObject } from '../../api/objects.js';
import { fitsAnEntry, splitUnresolved, toPermissionSet } from '../../model/entries.js';
import type { Grant } from '../../rbac/grant.js';
import { formatSubject, serviceAccount } from '../../rbac/subject.js';

export interface DerivedRequest {
  name: string;
  spec: PermissionRequest['spec'];
}

/** All versions of an operator share one request, which has the name that `remit lock` gives it. */
export const requestNameFor = (csvName: string): string => slug(withoutVersion(csvName)) || 'package';

/** OLM stores a CSV that states no version as 0.0.0. */
export const requestVersion = (version: string | undefined): string => (version || '0.0.0').slice(0, 128);

/** What a request says of an InstallPlan that the gate holds for it. The history records that as a held gain. */
export const attemptOf = ({ kind, metadata: { name, namespace, creationTimestamp } }: KubeObject): Attempt => ({
  by: 'OLM',
  at: creationTimestamp!,
  installer: 'OLM',
  object: { kind, name, namespace },
});

/** Stored approvals hold these words in the names that they accept, so they never change. */
const whereKey = (namespace: string | null): string =>
  namespace === null ? 'in the cluster' : `in namespace ${namespace}`;

/**
 * The request that stands for a bundle. What no entry can say, such as an aggregation label, becomes the made-up
 * permission to `accept` it, which only a holder of wildcards has: so it waits for an admin, once.
 */
export function deriveRequest(pkg: Package, roleExists: (name: string) => boolean): DerivedRequest {
  const { namespace } = pkg.placement;
  const { followed, selected, rest } = splitUnresolved(pkg.unresolved);
  const beyondEntries = [
    ...[...rest, ...selected].map(({ subject, reference, namespace: scope, rules }) => [
      subject && formatSubject(subject),
      reference,
      whereKey(scope),
      rules && hashOf(rules),
    ]),
    ...followed
      .filter(({ clusterRole }) => !roleExists(clusterRole))
      .map(({ subject, clusterRole, namespace: scope }) => [
        formatSubject(subject),
        `ClusterRole ${clusterRole}`,
        whereKey(scope),
      ]),
    ...pkg.grants
      .filter(({ subject }) => !fitsAnEntry(subject))
      .map(({ subject, rules }) => [`overwrite ${formatSubject(subject)}`, hashOf(rules)]),
  ].map((words) => {
    const text = words.filter(Boolean).join(' ');
    return text.length > 400 ? `${text.slice(0, 400)} ${hashOf(text)}` : text;
  });
  const accept: Grant = {
    subject: serviceAccount(namespace, 'default'),
    namespace: null,
    rules:
      beyondEntries.length > 0
        ? [{ apiGroups: [GROUP], resources: ['unresolved'], resourceNames: beyondEntries, verbs: ['accept'] }]
        : [],
  };
  const grants = [...pkg.grants.filter(({ subject }) => fitsAnEntry(subject)), accept];
  const permissions = toPermissionSet(
    grants,
    followed.filter(({ clusterRole }) => roleExists(clusterRole)),
    namespace,
  );
  return {
    name: requestNameFor(pkg.bundles[0]!.csv.object.metadata.name),
    spec: { mode: 'OLM', version: requestVersion(pkg.bundles[0]!.version), ...permissions },
  };
}
