// What a request holds at this moment, which may be more or less than it asks for. Plans carry it to those who cannot read RBAC.
import { joinSets } from './entries.js';
import type { PermissionPlan } from '../api/approval-kinds.js';
import type { PermissionEntry, PermissionSet } from '../api/permission-schema.js';
import { groupBy, uniqueBy } from '../util/collections.js';
import type { Application } from './application.js';
import type { PartResult } from './evaluation.js';
import type { Outcome } from './formula.js';

/** Past this, what a selector reaches is stated as the selector, so that a plan does not grow with the cluster. */
const NAMESPACES_NAMED = 20;

function placeOf({ entry: { namespaceSelector }, namespaces }: Outcome, home: string): PermissionEntry {
  if (namespaces === null || namespaces.join() === home) return {};
  return namespaceSelector && namespaces.length > NAMESPACES_NAMED
    ? { namespaceSelector }
    : { namespaces: namespaces.toSorted() };
}

/** A plan's `granted`. It is left out where the phase says it all, which spares most plans a second copy of their rules. */
export function grantedEntries({ phase, outcomes, granting }: PartResult, home: string): PermissionSet | undefined {
  const isWhole = granting.length === outcomes.length && outcomes.every(({ removed }) => removed.length === 0);
  if (phase === 'Approved' && isWhole) return undefined;
  const holding = granting
    .filter(({ granted, entry, namespaces }) => granted.length > 0 && !entry.hook && namespaces?.length !== 0)
    .map((outcome) => {
      const { serviceAccountName, subject, aggregateTo } = outcome.entry;
      const holder = { serviceAccountName, subject, aggregateTo, ...placeOf(outcome, home) };
      return { holder, isClusterWide: outcome.namespaces === null, rules: outcome.granted };
    });
  if (holding.length === 0 && phase !== 'Approved') return undefined;
  const set: PermissionSet = {};
  for (const same of groupBy(holding, ({ holder, isClusterWide }) =>
    JSON.stringify([holder, isClusterWide]),
  ).values()) {
    const rules = uniqueBy([...new Set(same.map((each) => each.rules))].flat(), (rule) => JSON.stringify(rule));
    (set[same[0]!.isClusterWide ? 'clusterPermissions' : 'permissions'] ??= []).push({ ...same[0]!.holder, rules });
  }
  return set;
}

const withoutHooks = ({ permissions, clusterPermissions }: PermissionSet): PermissionSet => ({
  permissions: permissions?.filter(({ hook }) => !hook),
  clusterPermissions: clusterPermissions?.filter(({ hook }) => !hook),
});

/** What Remit grants through one plan. If that was too large to store, all that it might be. */
export function grantedBy({ request }: Application, { spec, status }: PermissionPlan): PermissionSet {
  if (spec.granted && !spec.granted.tooLarge) return spec.granted;
  const asked = spec.feature ? request.spec.features?.find(({ name }) => name === spec.feature) : request.spec;
  if (spec.granted) return withoutHooks(joinSets([asked, spec.lastApproved, ...(spec.previous ?? [])]));
  if (status?.phase !== 'Approved') return {};
  const isCurrent = spec.requestGeneration === request.metadata.generation;
  return withoutHooks((isCurrent ? asked : spec.lastApproved) ?? {});
}
