// Which bindings are the platform's own, and so are nothing that a cluster's owner can or should cut.
import { keyOf, type KubeObject, type RoleObject } from '../../api/objects.js';
import { originOf } from '../../model/origin.js';
import type { ScanFinding } from '../../model/scan.js';
import { allows, missing } from '../../rbac/algebra.js';
import { BUILTIN_BINDINGS, BUILTIN_ROLES } from '../../rbac/builtins.js';
import type { PolicyRule } from '../../rbac/rule.js';
import { canonicalSubject, homeOfGroup, type Subject } from '../../rbac/subject.js';
import { sameJson } from '../../util/collections.js';
import { keyOfSubject } from '../paths/atlas.js';
import { crowdOf } from '../remarks.js';
import { risksOf } from '../risks.js';
import { nameOfObject, type StoredHolding } from './inventory.js';
import type { Snapshot } from './snapshot.js';

/** The prefixes that kubeadm, EKS, GKE, AKS and k3s keep for their users, groups and bindings. */
const RESERVED = /^(system:|kubeadm:|eks:|gce:|gke:|aks[:-]|k3s[:-]|kube-apiserver)/;
const ADD_ON_LABELS = [
  'addonmanager.kubernetes.io/mode',
  'kubernetes.io/cluster-service',
  'eks.amazonaws.com/component',
  'kubernetes.azure.com/managedby',
];
const PROVIDERS_VERSION = /-eks-|-gke|\+k3s|\+rke2/;
const PROVIDERS_NODE_LABEL = /^(eks\.amazonaws\.com\/|cloud\.google\.com\/gke-|kubernetes\.azure\.com\/)/;
const DEFAULTS_LABEL = 'kubernetes.io/bootstrapping';
const BUILTIN_NAMES = new Set(BUILTIN_ROLES.map(keyOf));
const ADD_ONS = ['kube-proxy', 'coredns', 'kube-dns'];
/** Kubeadm and providers bind these to cluster-admin. No other name makes that binding the platform's. */
const KUBEADMS_ADMINS = 'kubeadm:cluster-admins';
const PROVIDERS_ADMINS = ['eks:addon-manager', 'system:storageversionmigrator'];
/** The bindings by which OpenShift gives full control to accounts of its own. */
const OPENSHIFTS_ADMINS =
  /^system:openshift:|^storage-version-migration-migrator$|^(.+-account-)?(cluster-(version|network|storage|olm)|openshift-machine-config|olm)-operator\b/;

export const isAddOn = ({ name, namespace, labels = {} }: KubeObject['metadata']): boolean =>
  ADD_ON_LABELS.some((label) => label in labels) || (namespace === 'kube-system' && ADD_ONS.includes(name));

const pairOf = (binding: { name: string; namespace?: string }, role: string, subject: Subject): string =>
  `${keyOf(binding)} ${role} ${keyOfSubject(subject)}`;

const SOMEBODY: Subject = { kind: 'User', name: '' };

const risksIn = (rules: PolicyRule[]): string[] =>
  risksOf([{ subject: SOMEBODY, namespace: null, rules }])
    .filter(({ level }) => level !== 'low')
    .map(({ id, level }) => `${id} ${level}`);

export class Platform {
  readonly #pairs = new Set(
    BUILTIN_BINDINGS.flatMap((it) =>
      it.subjects.map((subject) => pairOf(it, it.roleRef.name, canonicalSubject(subject))),
    ),
  );
  readonly #isOpenShift: boolean;
  readonly #isGke: boolean;
  readonly #hasProvider: boolean;
  readonly #names = new Set(BUILTIN_BINDINGS.map(keyOf));
  readonly #subjects = new Set(BUILTIN_BINDINGS.flatMap(({ subjects }) => subjects.map(keyOfSubject)));
  readonly #shipped = new Map(
    BUILTIN_ROLES.filter(({ selectors }) => !selectors).map((role) => [keyOf(role), role.rules]),
  );
  /** The built-in roles that hold more than Kubernetes gives them, with what is more. */
  readonly #grown = new Map<RoleObject, PolicyRule[]>();

  /** Rules come and go between versions of Kubernetes, so a role has grown only if it has a new risk or is everybody's. */
  constructor(roles: readonly RoleObject[], { served, version = '', objects }: Snapshot) {
    const isProvidersNode = ({ kind, metadata }: KubeObject): boolean =>
      kind === 'Node' && Object.keys(metadata.labels ?? {}).some((label) => PROVIDERS_NODE_LABEL.test(label));
    this.#hasProvider = PROVIDERS_VERSION.test(version) || objects.some(isProvidersNode);
    this.#isOpenShift = 'clusterversions.config.openshift.io' in served;
    this.#isGke = version.includes('-gke');
    const everybodys = BUILTIN_BINDINGS.filter(({ subjects }) => subjects.some(crowdOf)).map(
      ({ roleRef }) => roleRef.name,
    );
    for (const role of roles) {
      const shipped = this.#shipped.get(keyOf(role.metadata));
      const more = shipped && !sameJson(role.rules, shipped) ? missing(role.rules ?? [], shipped) : [];
      if (more.length === 0) continue;
      const had = risksIn(shipped!);
      const isForAll = everybodys.includes(role.metadata.name) && more.some(({ resources }) => resources);
      if (isForAll || risksIn(more).some((risk) => !had.includes(risk))) this.#grown.set(role, more);
    }
  }

  hasNamespace(name = ''): boolean {
    if (this.#isOpenShift && /^openshift(-|$)/.test(name)) return true;
    return name === 'kube-system' || (this.#isGke && /^(gke-managed-|gmp-system$)/.test(name));
  }

  /** Whether Kubernetes keeps the role as it is, or undoes changes to it. */
  keeps({ metadata, aggregationRule }: RoleObject): boolean {
    return Boolean(aggregationRule) || BUILTIN_NAMES.has(keyOf(metadata)) || DEFAULTS_LABEL in (metadata.labels ?? {});
  }

  changes(): ScanFinding[] {
    return [...this.#grown].map(([role, rules]) => ({
      id: 'changed-default',
      level: 'high',
      fact: { type: 'changed-default', role: nameOfObject(role), rules },
      objects: [nameOfObject(role)],
    }));
  }

  /** Whether it is one of the bindings that Kubernetes is known to make. */
  isDefault({ subject, stored: { binding } }: StoredHolding): boolean {
    return this.#pairs.has(pairOf(binding.metadata, binding.roleRef.name, subject));
  }

  /** A name alone proves nothing, since back doors are given names such as `system:controller:kube-controller`. */
  owns(holding: StoredHolding): boolean {
    const {
      subject,
      rules,
      namespace,
      stored: {
        binding: { metadata },
        role,
      },
    } = holding;
    const isPerson = subject.kind !== 'ServiceAccount';
    if (!isPerson && !this.hasNamespace(subject.namespace)) return false;
    if (role && this.#grown.has(role)) return false;
    if (this.isDefault(holding)) return true;
    if (this.#names.has(keyOf(metadata))) return false;
    const isNewerDefault = DEFAULTS_LABEL in (metadata.labels ?? {});
    const isProviders =
      isNewerDefault || isAddOn(metadata) || RESERVED.test(metadata.name) || ADD_ONS.includes(metadata.name);
    // OpenShift's operators have hundreds of bindings. What an installer or a person has added bears their mark.
    if (!isPerson && this.#isOpenShift) {
      const isAdmin = namespace === null && allows(rules, { verb: '*', apiGroup: '*', resource: '*' });
      return originOf(metadata).installer === 'Other' && (!isAdmin || OPENSHIFTS_ADMINS.test(metadata.name));
    }
    if (subject.name === KUBEADMS_ADMINS) return isPerson;
    if (PROVIDERS_ADMINS.includes(subject.name) && this.#hasProvider) return isPerson;
    if (!isProviders) return false;
    if (crowdOf(subject) || homeOfGroup(subject)) return risksIn(rules).length === 0;
    const risks = rules.length > 0 ? risksIn(rules) : [];
    if (risks.includes('full-control critical')) return false;
    // Only a provider, kubeadm or a controller of another version has cause for so much. DNS and the proxy never do.
    const isController = isNewerDefault && metadata.name === `system:controller:${subject.name}`;
    const mayBeStrong = this.#hasProvider || this.#isOpenShift || isController || metadata.name.startsWith('kubeadm:');
    if (risks.some((risk) => risk.endsWith(' critical')) && (!mayBeStrong || ADD_ONS.includes(subject.name)))
      return false;
    if (isPerson)
      return (
        RESERVED.test(subject.name) &&
        (isNewerDefault || !this.#subjects.has(keyOfSubject(subject)) || isAddOn(metadata))
      );
    return isNewerDefault || isAddOn(metadata) || ADD_ONS.includes(subject.name);
  }
}
