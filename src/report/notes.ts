// The notes under a review, in words.
import type { Note } from '../analysis/review.js';
import { count, listOf } from '../util/text.js';

export function describeNote(note: Note): string {
  switch (note.type) {
    case 'values-ignored':
      return `Values were ignored: ${note.path} is not a Helm chart.`;
    case 'rendered-offline':
      return 'Rendered without a cluster. RBAC that depends on lookup or .Capabilities counts as unresolved.';
    case 'installed-release':
      return `This is revision ${note.revision} as Helm recorded it, without the crds/ of subcharts or any later change.`;
    case 'outside-bundle':
      return `OLM installs only manifests/, so ${listOf(note.files, 1)} went unread.`;
    case 'skipped-files':
      return `Skipped ${count(note.files.length, 'file')} with no Kubernetes objects: ${listOf(note.files, 3)}.`;
    case 'lifted':
      return `Under AllNamespaces, OLM makes the CSV's namespaced permissions cluster-wide.${note.isOnlyMode ? ' It supports no other mode.' : ''}`;
    case 'unnamed-targets':
      return `Under ${note.installMode}, OLM copies the namespaced permissions into each target; name them with --target-namespace.`;
    case 'olm-extras':
      return `OLM also adds ${listOf([
        'access to its own OperatorCondition',
        ...(note.needsCertificates ? ['its serving certificate'] : []),
        ...(note.ownsApis ? ['user roles for its APIs'] : []),
      ])}.`;
    case 'unbound-roles':
      return `Roles that the package binds to nobody: ${listOf(note.roles, 2)}.`;
    case 'hooks-stay':
      return 'Helm hooks can stay in the cluster after helm uninstall.';
    case 'has-applications':
      return 'What its Flux or Argo CD applications install was not read. In a Git repository, remit repo review reads that too.';
  }
}
