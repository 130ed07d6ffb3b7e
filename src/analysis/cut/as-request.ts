import { keyOfRole } from '../uses.js';
import { referredRole } from '../../api/rbac-builders.js';
import type { PermissionRequest } from '../../api/approval-kinds.js';
import { ANNOTATIONS, API_VERSION, hashOf, slug, SYNC_FIRST } from '../../api/names.js';
import type { PermissionEntry, PermissionSet } from '../../api/permission-schema.js';
import { fitsAnEntry, splitUnresolved, toPermissionSet, type RoleFollowing } from '../../model/entries.js';
import { staysInPlace } from '../../model/indirect.js';
import type { Unresolved } from '../../model/unresolved.js';
import { sortedUnique } from '../../rbac/rule.js';
import { formatSubject, USER_FACING_ROLES } from '../../rbac/subject.js';
import { derivedManifest, type Manifest } from '../../sources/manifest.js';
import { groupBy } from '../../util/collections.js';
import { RemitError } from '../../util/errors.js';
import { refuseHugeListing, withinCommandSteps } from '../bounds.js';
import { analyse, type Package } from '../package.js';
import type { BindingDefinition } from '../rbac-objects.js';
import { headingOf } from '../review.js';
import { cutPackage, type Cut } from './cut.js';
import { partsOf } from './features.js';
import { deletedAfterRunning, isAnyHook, isHelmHook, lifetimeOf, orderedBefore, outlastsInstall } from './hooks.js';
import { withoutAggregation } from './shipped-roles.js';

/**
 * How hooks get their access. `native`: from their own bindings, which is right only where Helm runs and deletes them.
 * `requested`: from requests that are hooks themselves. `ordinary`: as the rest does, where nothing runs hooks.
 */
export type HookAccess = 'native' | 'requested' | 'ordinary';

export interface RequestOptions {
  hooks?: HookAccess;
  /** Ask for view, edit and admin by name, with all that the cluster adds to them, and not for their built-in rules. */
  followsUserRoles?: boolean;
}

export interface Requested {
  request: PermissionRequest;
  /** The package without the bindings that the request replaces. */
  manifests: Manifest[];
  /** The roles in `manifests` that only those bindings used. */
  releasedRoles: Manifest[];
  /** What a request cannot ask for, and the package therefore goes without. */
  leftOut: Unresolved[];
  /** What a request cannot ask for, and native hooks get all the same. */
  unasked: Unresolved[];
}

export const asRequest = (cut: Cut, name: string, options: RequestOptions = {}): Requested =>
  withinCommandSteps(() => replaceBindings(cut, name, options));

function replaceBindings(
  cut: Cut,
  name: string,
  { hooks = 'requested', followsUserRoles = hooks === 'native' }: RequestOptions,
): Requested {
  const { result } = cut;
  refuseUnrequestable(result);
  refuseHugeListing(result.grants);
  const hooked = hookedBindings(result, hooks);
  const forHooks = accessThrough(result, hooked);
  const lasting = withoutPassingAccess(cut, hooks);
  const spec = withHookEntries(specOf(lasting, hooks, followsUserRoles), forHooks.set);

  const native = new Set(hooks === 'native' ? hooked.map(({ binding }) => binding) : []);
  const edited = withoutAggregation(result, name);
  const bindings = new Map(result.bindings.map((binding) => [binding.manifest, binding]));
  const manifests = result.manifests.flatMap((manifest) => {
    const binding = bindings.get(manifest);
    if (!binding) return [edited.get(manifest) ?? manifest];
    return native.has(binding) ? [deletedAfterRunning(manifest)] : [];
  });
  const rolesOf = (isNative: boolean): Manifest[] =>
    result.uses
      .filter(({ binding }) => binding && native.has(binding) === isNative)
      .flatMap(({ roles }) => roles.flatMap(({ manifest }) => manifest ?? []));
  const stillBound = new Set(rolesOf(true));
  const released = [...new Set(rolesOf(false))].filter((role) => !stillBound.has(role));

  const lacking = splitUnresolved(lasting.result.unresolved).rest.filter(
    (item) => !staysInPlace(item) && !(item.kind === 'selector' && item.subject.kind === 'ClusterRole'),
  );
  return {
    request: requestObject(name, result, { ...SYNC_FIRST, ...crdsAnnotation(result) }, spec),
    manifests: hooks === 'requested' ? [...hookRequests(result, hooked, name), ...manifests] : manifests,
    releasedRoles: released.map((role) => edited.get(role) ?? role),
    leftOut: hooks === 'native' ? lacking : [...lacking, ...forHooks.rest],
    unasked: hooks === 'native' ? forHooks.rest : [],
  };
}

function refuseUnrequestable({ uses, manifests }: Package): void {
  const takeover = uses.find((use) => use.takesName);
  if (takeover)
    throw new RemitError(
      `the package overwrites the built-in ${formatSubject(takeover.subject)}, which no request can do`,
      { at: takeover.roles[0]!.manifest!.at },
    );
  const own = manifests.find(({ object }) => object.kind === 'PermissionRequest');
  if (own) throw new RemitError('the package already holds a PermissionRequest; apply it as it is', { at: own.at });
}

/** A request is approved before its package's CRDs exist, so `approve --own-api` has only this to go by. */
function crdsAnnotation({ customResources }: Package): Record<string, string> {
  const names = sortedUnique(customResources.map(({ plural, group }) => `${plural}.${group}`));
  return names.length > 0 ? { [ANNOTATIONS.crds]: names.join() } : {};
}

const requestObject = (
  name: string,
  { placement: { namespace } }: Package,
  annotations: Record<string, string>,
  spec: PermissionRequest['spec'],
): PermissionRequest => ({
  apiVersion: API_VERSION,
  kind: 'PermissionRequest',
  metadata: { name, namespace, annotations },
  spec,
});

function specOf(cut: Cut, hooks: HookAccess, followsUserRoles: boolean): PermissionRequest['spec'] {
  const { original, profile } = cut;
  // A followed role is required whole, so no feature could be part of it.
  const byName = followsUserRoles && profile.features.length === 0 ? cut.result.bindings.filter(bindsUserRole) : [];
  const result = withoutBindings(cut.result, byName);
  const { namespace } = result.placement;
  const [required, ...offered] = partsOf({ ...cut, result });
  // A declined feature stays in the request, so that it can be taken up later with no new render.
  const whole =
    profile.decline.length > 0
      ? partsOf(withoutPassingAccess(cutPackage(original, { ...profile, decline: [] }), hooks))
      : [];
  const declined = whole.filter(({ feature }) => profile.decline.includes(feature!));
  const features = [...offered, ...declined].map(({ feature, description, grants }) => ({
    name: feature!,
    description,
    ...toPermissionSet(grants, [], namespace),
  }));
  return {
    mode: 'Grant',
    version: headingOf(result).version || undefined,
    ...toPermissionSet(
      required!.grants.filter(({ subject }) => fitsAnEntry(subject)),
      [...splitUnresolved(result.unresolved).followed, ...byName.flatMap(followersOf)],
      namespace,
    ),
    features: features.length > 0 ? features : undefined,
    declinedFeatures: declined.length > 0 ? declined.map(({ feature }) => feature!) : undefined,
  };
}

/** A binding that grants while `hook` exists, which is the binding itself or its role. */
interface HookedBinding {
  binding: BindingDefinition;
  hook: Manifest;
}

function hookedBindings({ bindings, roles }: Package, hooks: HookAccess): HookedBinding[] {
  if (hooks === 'ordinary') return [];
  const isHook = ({ object }: Manifest): boolean => (hooks === 'native' ? isHelmHook(object) : isAnyHook(object));
  const byName = groupBy(roles, keyOfRole);
  return bindings.flatMap((binding) => {
    const { manifest } = binding;
    const copies = byName.get(keyOfRole(referredRole(binding))) ?? [];
    const passes = copies.every((role) => isHook(role.manifest!) && !outlastsInstall(role.manifest!.object));
    const role = passes ? copies[0]?.manifest : undefined;
    if (isHook(manifest) && !(role && outlastsInstall(manifest.object))) return [{ binding, hook: manifest }];
    return role ? [{ binding, hook: role }] : [];
  });
}

export const narrowedTo = (pkg: Package, manifests: Manifest[]): Package => ({
  ...analyse({ ...pkg.source, manifests }, pkg.placement),
  bundles: pkg.bundles,
});

function withoutBindings(pkg: Package, bindings: readonly BindingDefinition[]): Package {
  if (bindings.length === 0) return pkg;
  const gone = new Set(bindings.map(({ manifest }) => manifest));
  const rest = pkg.manifests.filter((manifest) => !gone.has(manifest));
  return narrowedTo(pkg, rest);
}

/** Without the access that ends with a hook. */
function withoutPassingAccess(cut: Cut, hooks: HookAccess): Cut {
  const passing = hookedBindings(cut.result, hooks).filter(({ hook }) => !outlastsInstall(hook.object));
  const bindings = passing.map(({ binding }) => binding);
  return { ...cut, result: withoutBindings(cut.result, bindings) };
}

const bindsUserRole = ({ roleRef }: BindingDefinition): boolean =>
  roleRef.kind === 'ClusterRole' && USER_FACING_ROLES.some((name) => name === roleRef.name);

const followersOf = ({ subjects, namespace, roleRef }: BindingDefinition): RoleFollowing[] =>
  subjects.map((subject) => ({ subject, namespace: namespace ?? null, clusterRole: roleRef.name }));

/** All that some bindings give. The cluster adds to view, edit and admin, so those are asked for by name. */
function accessThrough(pkg: Package, hooked: readonly HookedBinding[]): { set: PermissionSet; rest: Unresolved[] } {
  if (hooked.length === 0) return { set: {}, rest: [] };
  const bindings = hooked.map(({ binding }) => binding);
  const named = bindings.filter(bindsUserRole).flatMap(followersOf);
  const { grants, unresolved } = narrowedTo(
    pkg,
    [...pkg.roles, ...bindings.filter((binding) => !bindsUserRole(binding))].map(({ manifest }) => manifest!),
  );
  const isBound = ({ subject }: { subject?: { kind: string } }): boolean =>
    subject !== undefined && !subject.kind.endsWith('Role');
  const { followed, rest } = splitUnresolved(unresolved.filter((item) => isBound(item) && item.kind !== 'conditional'));
  return { set: toPermissionSet(grants.filter(isBound), [...followed, ...named], pkg.placement.namespace), rest };
}

function withHookEntries(spec: PermissionRequest['spec'], forHooks: PermissionSet): PermissionRequest['spec'] {
  const joined = (field: keyof PermissionSet): PermissionEntry[] | undefined =>
    forHooks[field]
      ? [...(spec[field] ?? []), ...forHooks[field].map((entry) => ({ ...entry, hook: true }))]
      : spec[field];
  return { ...spec, permissions: joined('permissions'), clusterPermissions: joined('clusterPermissions') };
}

/** One request for the bindings of each lifetime. It comes and goes as they would have. */
function hookRequests(pkg: Package, hooked: readonly HookedBinding[], name: string): Manifest[] {
  return [...groupBy(hooked, ({ hook }) => hashOf(lifetimeOf(hook.object)))].map(([hash, same]) => {
    const { hook } = same[0]!;
    const annotations = { ...lifetimeOf(hook.object), ...orderedBefore(same.map((each) => each.hook.object)) };
    const request = requestObject(`${slug(name, 50)}-hook-${hash.slice(0, 6)}`, pkg, annotations, {
      mode: 'Grant',
      approvedAs: name,
      keepPreviousFor: '0s',
      ...accessThrough(pkg, same).set,
    });
    return deletedAfterRunning(derivedManifest(hook, request));
  });
}
