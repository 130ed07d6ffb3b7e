import { DNS_LABEL, GROUP } from '../api/names.js';
import type { Finding } from '../model/finding.js';
import { mergeUnresolved, type Permissions } from '../model/unresolved.js';
import { mergeGrants } from '../rbac/grant.js';
import type { ResourceCatalog } from '../rbac/resources.js';
import { hasKind, isCsv, type Manifest } from '../sources/manifest.js';
import { readSource, type Source, type SourceOptions } from '../sources/read.js';
import { uniqueBy } from '../util/collections.js';
import { RemitError } from '../util/errors.js';
import { borrowedAccounts } from './borrowed-accounts.js';
import { withinCommandSteps } from './bounds.js';
import { catalogOf, customResourcesOf, type CustomResource } from './crds.js';
import { grantsOf, unresolvedOf } from './grants.js';
import { conditionalAccess } from './indirect/conditional.js';
import { shippedConstraints } from './indirect/constraints.js';
import { grantingObjects } from './indirect/granting-objects.js';
import { installerItems } from './indirect/installers.js';
import { expandBundles, type Bundle } from './olm/bundle.js';
import type { Placement } from './olm/install-modes.js';
import { accountsInUse, borrowedBindings, remitPolicies, type AccountUse } from './other-routes.js';
import { readRbac, type RbacObjects } from './rbac-objects.js';
import { usesOf, type Use } from './uses.js';

export interface PackageOptions extends Partial<Placement>, Omit<SourceOptions, 'namespace'> {}

/** A source, with everything that installing it in one namespace would grant. */
export interface Package extends Permissions, RbacObjects {
  source: Source;
  placement: Placement;
  /** Plain objects: a CSV is replaced by what OLM makes from it. */
  manifests: Manifest[];
  bundles: Bundle[];
  uses: Use[];
  accountsInUse: AccountUse[];
  customResources: CustomResource[];
  catalog: ResourceCatalog;
  /** What was wrong with the input, short of refusing it. */
  inputFindings: Finding[];
}

/** Reads a file, folder, `-`, OLM bundle, Helm chart or kustomization. */
export async function loadPackage(path: string, options: PackageOptions = {}): Promise<Package> {
  const placement = placementOf(options);
  const source = await readSource(path, { ...options, namespace: placement.namespace });
  return assemble(source, placement, await requestReaderFor([source]));
}

/** Checking a request takes its schema, which other packages need not wait for. */
export async function requestReaderFor(
  sources: readonly Pick<Source, 'manifests' | 'elsewhere'>[],
): Promise<RequestReader> {
  const hasRequests = sources
    .flatMap((source) => [source, ...(source.elsewhere?.renderings ?? [])])
    .some(({ manifests }) => manifests.some((each) => hasKind(each, GROUP, 'PermissionRequest')));
  return hasRequests ? (await import('./requests.js')).requestedPermissions : noRequests;
}

export function checkNamespaces(names: readonly string[]): void {
  const invalid = names.find((name) => !DNS_LABEL.test(name));
  if (invalid !== undefined) throw new RemitError(`"${invalid}" is not a valid namespace name`);
}

export function placementOf({ namespace = 'default', installMode, targetNamespaces }: PackageOptions): Placement {
  checkNamespaces([namespace, ...(targetNamespaces ?? [])]);
  return { namespace, installMode, targetNamespaces };
}

export type RequestReader = (manifests: readonly Manifest[], defaultNamespace: string) => Permissions;

const noRequests: RequestReader = () => ({ grants: [], unresolved: [] });

export const assemble = (source: Source, placement: Placement, requestsIn: RequestReader): Package =>
  withinCommandSteps(() => packageOf(source, placement, requestsIn));

function packageOf(source: Source, placement: Placement, requestsIn: RequestReader): Package {
  const { namespace } = placement;
  const findings = [...source.findings];
  const { manifests, bundles } = source.manifests.some(isCsv)
    ? expandBundles(source.manifests, placement, source.type === 'bundle', findings)
    : { manifests: source.manifests, bundles: [] };
  const { roles, bindings } = readRbac(manifests, namespace, findings);
  const inUse = accountsInUse(manifests, namespace);
  const uses = usesOf({ roles, bindings: [...bindings, ...borrowedBindings(inUse)] });
  const requested = requestsIn(manifests, namespace);
  const grants = grantsOf(uses);
  const granted = [...uses, ...requested.grants, ...requested.unresolved].flatMap(({ subject }) => subject ?? []);
  const rendered = (others: Manifest[]): Permissions =>
    packageOf({ ...source, manifests: others, elsewhere: undefined }, placement, requestsIn);
  const unresolved = [
    ...unresolvedOf(uses, roles),
    ...requested.unresolved,
    ...remitPolicies(manifests),
    ...installerItems(manifests, namespace),
    ...grantingObjects(manifests, namespace),
    ...shippedConstraints(manifests),
    ...borrowedAccounts({ manifests, accountsInUse: inUse, placement, bundles }, granted),
    ...(source.elsewhere ? conditionalAccess(source.elsewhere, rendered) : []),
  ];
  const customResources = customResourcesOf(manifests);
  return {
    source,
    placement,
    manifests,
    bundles,
    roles,
    bindings,
    uses,
    accountsInUse: inUse,
    customResources,
    catalog: catalogOf(customResources),
    grants: requested.grants.length > 0 ? mergeGrants([...grants, ...requested.grants]) : grants,
    unresolved: mergeUnresolved(unresolved),
    inputFindings: uniqueBy(findings, ({ fact, at }) => JSON.stringify([fact, at])),
  };
}
