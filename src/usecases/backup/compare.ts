// What a restore must write, and what in the cluster stands against it. Pure.
import { PERMISSION_APPROVAL, PERMISSION_PLAN, PERMISSION_REQUEST } from '../../api/approval-kinds.js';
import { GROUP, LABELS } from '../../api/names.js';
import { CLUSTER_ROLE, groupOf, isKind, keyOf, NAMESPACE, type KubeObject } from '../../api/objects.js';
import { PERMISSION_RECORD } from '../../api/people-kinds.js';
import { ORGANIZATION, ORGANIZATION_ROLE, ORGANIZATION_ROLE_TEMPLATE, PROJECT } from '../../api/tenancy-kinds.js';
import { DEFAULT_TEMPLATES } from '../../controller/tenancy/defaults.js';
import { expiryOf } from '../../model/approval.js';
import type { Backup, Obstacle, RestoreDetails } from '../../model/backup.js';
import { unconfirmedLabels } from '../../model/tenant-labels.js';
import { missing } from '../../rbac/algebra.js';
import type { PolicyRule } from '../../rbac/rule.js';
import { sameJson } from '../../util/collections.js';
import { hasExpired, requestKeyOf } from './approvals.js';
import { followedRoleNames, namespaceUseOf, rolesBehind } from './references.js';
import { byIdentity, identityOf, ofKind, type Snapshot } from './snapshot.js';
import { backupOf } from './take.js';

export interface RestorePlan extends Omit<RestoreDetails, 'refused'> {
  obstacles: Obstacle[];
}

/** Plans and records are left out, as the controller writes them too. */
const isAuthored = ({ apiVersion, kind }: KubeObject): boolean =>
  groupOf(apiVersion) === GROUP && kind !== PERMISSION_PLAN.kind && kind !== PERMISSION_RECORD.kind;

function meaningOf(object: KubeObject & { spec?: unknown }): unknown {
  if (isKind(PERMISSION_APPROVAL, object)) return { ...object.spec, requestUID: object.spec.requestUID !== undefined };
  const isTenant = object.kind === ORGANIZATION.kind || object.kind === PROJECT.kind;
  return [object.spec, isTenant && [object.metadata.labels ?? {}, unconfirmedLabels(object)]];
}

/** As the controller created it, or as an interrupted restore left it. */
const isDefaultTemplate = (object: KubeObject): boolean =>
  isKind(ORGANIZATION_ROLE_TEMPLATE, object) &&
  DEFAULT_TEMPLATES.some(
    ({ metadata, spec }) =>
      metadata.name === object.metadata.name &&
      [spec, { ...spec, rules: [] }].some((each) => sameJson(each, object.spec)),
  );

function compareOwnObjects(backup: Backup, snapshot: Snapshot): Omit<RestorePlan, 'labelled' | 'narrowerRoles'> {
  const saved = byIdentity(backup.objects.filter(isAuthored));
  const present = byIdentity(backupOf(snapshot).backup.objects.filter(isAuthored));
  const isAbsent = (object: KubeObject): boolean => !present.has(identityOf(object));
  // A tenant's role cannot be created while a template has its name.
  const roleNames = new Set(
    ofKind(ORGANIZATION_ROLE, backup.objects)
      .filter(isAbsent)
      .map(({ metadata }) => metadata.name),
  );

  const [removed, obstacles]: [KubeObject[], Obstacle[]] = [[], []];
  for (const [identity, object] of present) {
    const wanted = saved.get(identity);
    const isSame = wanted !== undefined && sameJson(meaningOf(wanted), meaningOf(object));
    if (isDefaultTemplate(object) && (!isSame || roleNames.has(object.metadata.name))) removed.push(object);
    else if (!isSame) obstacles.push({ kind: wanted ? 'different' : 'foreign', object });
  }
  for (const object of removed) present.delete(identityOf(object));

  const absent = [...saved.values()].filter(isAbsent);
  // Timed access ends with the first of its approvals, and another would give it anew until its plan is back.
  const ended = new Set(
    ofKind(PERMISSION_PLAN, backup.objects)
      .filter(({ spec }) => expiryOf({ expiresAt: spec.endsAt }) <= snapshot.time)
      .map(({ metadata, spec }) => `${metadata.namespace}/${spec.request}`),
  );
  const isExpired = (object: KubeObject): boolean =>
    isKind(PERMISSION_APPROVAL, object)
      ? hasExpired(object, snapshot.time) || (object.spec.requestUID !== undefined && ended.has(requestKeyOf(object)))
      : isKind(PERMISSION_REQUEST, object) && ended.has(keyOf(object.metadata));
  return {
    created: absent.filter((object) => !isExpired(object)),
    expired: absent.filter(isExpired),
    removed,
    obstacles,
  };
}

function compareNamespaces(
  backup: Backup,
  snapshot: Snapshot,
): Pick<RestorePlan, 'created' | 'labelled' | 'obstacles'> {
  const use = namespaceUseOf(backup.objects);
  const present = byIdentity(ofKind(NAMESPACE, snapshot.objects));
  const result: ReturnType<typeof compareNamespaces> = { created: [], labelled: [], obstacles: [] };
  for (const saved of ofKind(NAMESPACE, backup.objects)) {
    const object = present.get(identityOf(saved));
    if (!object) {
      if (use.needs(saved)) result.created.push(saved);
      continue;
    }
    if (object.metadata.deletionTimestamp && use.needs(saved)) result.obstacles.push({ kind: 'terminating', object });
    const [wanted, actual] = [saved.metadata.labels ?? {}, object.metadata.labels ?? {}];
    for (const [key, value] of Object.entries(actual))
      if (use.decides(key) && wanted[key] !== value) result.obstacles.push({ kind: 'label', object, key });
    const lacking = Object.entries(wanted).filter(
      ([key]) => (use.decides(key) || key === LABELS.claim) && !Object.hasOwn(actual, key),
    );
    if (lacking.length > 0)
      result.labelled.push({ ...saved, metadata: { name: saved.metadata.name, labels: Object.fromEntries(lacking) } });
  }
  return result;
}

const rulesOfRole = (name: string, roles: readonly KubeObject[]): PolicyRule[] =>
  rolesBehind([name], roles).flatMap(({ aggregationRule, rules }) => (aggregationRule ? [] : (rules ?? [])));

/** A ClusterRole that exists is never changed, since others are bound to it. */
function compareFollowedRoles(
  backup: Backup,
  snapshot: Snapshot,
): Pick<RestorePlan, 'created' | 'narrowerRoles' | 'obstacles'> {
  const saved = ofKind(CLUSTER_ROLE, backup.objects);
  const present = byIdentity(ofKind(CLUSTER_ROLE, snapshot.objects));
  const created = saved.filter((role) => !present.has(identityOf(role)));
  const afterwards = [...present.values(), ...created];
  const result: ReturnType<typeof compareFollowedRoles> = { created, narrowerRoles: [], obstacles: [] };
  for (const name of followedRoleNames(backup.objects)) {
    const [before, after] = [rulesOfRole(name, saved), rulesOfRole(name, afterwards)];
    const [gained, lost] = [missing(after, before), missing(before, after)];
    if (gained.length > 0) result.obstacles.push({ kind: 'widerRole', name, rules: gained });
    if (lost.length > 0) result.narrowerRoles.push({ name, rules: lost });
  }
  return result;
}

export function planRestore(backup: Backup, snapshot: Snapshot): RestorePlan {
  const namespaces = compareNamespaces(backup, snapshot);
  const roles = compareFollowedRoles(backup, snapshot);
  const own = compareOwnObjects(backup, snapshot);
  const recorded = byIdentity(ofKind(PERMISSION_RECORD, snapshot.objects));
  const records = ofKind(PERMISSION_RECORD, backup.objects).filter((record) => !recorded.has(identityOf(record)));
  return {
    ...namespaces,
    ...roles,
    ...own,
    created: [...[namespaces, roles, own].flatMap(({ created }) => created), ...records],
    obstacles: [namespaces, roles, own].flatMap(({ obstacles }) => obstacles),
  };
}
