// Which application an object belongs to, and what installed it, going by the marks that installers leave.
import type { Attempt, Installer } from '../api/attempt.js';
import { slug } from '../api/names.js';
import type { ObjectMeta } from '../api/objects.js';

export interface Origin {
  installer: Installer;
  /** The release or application, as its installer spells it. kubectl has no such thing. */
  application?: string;
  /** The installer's own object. */
  source?: Attempt['source'];
  /** The Helm release that owns the object, whichever installer ran Helm. */
  release?: { name: string; namespace: string };
}

export type Marks = Pick<ObjectMeta, 'labels' | 'annotations' | 'managedFields'>;

export const HELM_OWNER = { name: 'meta.helm.sh/release-name', namespace: 'meta.helm.sh/release-namespace' };

/** The field manager of Flux's helm-controller. */
export const FLUX_HELM_MANAGER = 'helm-controller';

export const ARGO_TRACKING = 'argocd.argoproj.io/tracking-id';

/** The annotations that name an object's application. */
export const APPLICATION_ANNOTATIONS = [HELM_OWNER.name, HELM_OWNER.namespace, ARGO_TRACKING];

const isWrittenBy = ({ managedFields = [] }: Marks, prefix: string): boolean =>
  managedFields.some(({ manager }) => manager?.startsWith(prefix));

function fluxSource({ labels = {} }: Marks, group: string, kind: string): Origin | undefined {
  const [name, namespace] = ['name', 'namespace'].map((key) => labels[`${group}.toolkit.fluxcd.io/${key}`]);
  return name ? { installer: 'Flux', application: name, source: { kind, name, namespace } } : undefined;
}

/** The HelmRelease that Flux wrote an object for. */
export const helmReleaseOf = (marks: Marks): Origin['source'] => fluxSource(marks, 'helm', 'HelmRelease')?.source;

export const isHelmHook = ({ annotations = {} }: Marks): boolean => Boolean(annotations['helm.sh/hook']);

/** Argo CD writes `NAMESPACE_NAME` for an Application outside its own namespace. */
function argoSource(marks: Marks): Origin | undefined {
  const { labels = {}, annotations = {} } = marks;
  const instance =
    annotations[ARGO_TRACKING]?.split(':')[0] ||
    labels['argocd.argoproj.io/instance'] ||
    (isWrittenBy(marks, 'argocd') && labels['app.kubernetes.io/instance']);
  if (!instance) return undefined;
  const [name, namespace] = instance.split('_', 2).reverse() as [string, string?];
  return { installer: 'ArgoCD', application: name, source: { kind: 'Application', name, namespace } };
}

function olmSource({ labels = {} }: Marks): Origin | undefined {
  const extension = labels['olm.operatorframework.io/owner-name'];
  if (extension)
    return { installer: 'OLM', application: extension, source: { kind: 'ClusterExtension', name: extension } };
  const [, name, namespace] =
    Object.keys(labels)
      .map((key) => /^operators\.coreos\.com\/(.+)\.([^.]+)$/.exec(key))
      .find((match) => match) ?? [];
  if (name) return { installer: 'OLM', application: name, source: { kind: 'Subscription', name, namespace } };
  const csv = labels['olm.owner.kind'] === 'ClusterServiceVersion' ? labels['olm.owner'] : undefined;
  return csv ? { installer: 'OLM', application: csv.replace(/[.-]v?\d+\.\d+.*$/, '') } : undefined;
}

/** A chart's objects are named after their release, whoever ran Helm, since that is the name in the chart's lock. */
export function originOf(marks: Marks): Origin {
  const { annotations = {} } = marks;
  const name = annotations[HELM_OWNER.name];
  if (name) return originOfRelease({ name, namespace: annotations[HELM_OWNER.namespace] ?? '' }, marks);
  const managed =
    olmSource(marks) ??
    fluxSource(marks, 'helm', 'HelmRelease') ??
    fluxSource(marks, 'kustomize', 'Kustomization') ??
    argoSource(marks);
  if (managed) return managed;
  if (isHelmHook(marks) && !isWrittenBy(marks, 'kubectl')) return { installer: 'Helm' };
  const byKubectl = 'kubectl.kubernetes.io/last-applied-configuration' in annotations || isWrittenBy(marks, 'kubectl');
  return { installer: byKubectl ? 'kubectl' : 'Other' };
}

/** `marks` are those of any object of the release. */
export function originOfRelease(release: NonNullable<Origin['release']>, marks: Marks = {}): Origin {
  const runner = olmSource(marks) ?? fluxSource(marks, 'helm', 'HelmRelease');
  const source = runner?.source ?? { kind: 'Release', ...release };
  return { installer: runner?.installer ?? 'Helm', application: release.name, source, release };
}

/** The one name under which the guard holds, `adopt` approves and a lock records: the application's, else the account's. */
export const requestNameOf = ({ application }: Pick<Origin, 'application'>, account = ''): string =>
  slug(application ?? '') || slug(account) || 'package';

/** The name of an application's request in Guard mode, where a request of another mode has its own. */
export const guardNameBeside = (name: string): string => `${slug(name, 57)}-guard`;
