// Under a policy of two approvers, an approval counts only for what a different person has approved as well.
import type { PermissionEntry } from '../api/permission-schema.js';
import { covers, intersect } from '../rbac/algebra.js';
import { newBudget, unlessTooComplex } from '../rbac/budget.js';
import type { Rules } from '../rbac/rule.js';
import { subjectKey } from '../rbac/subject.js';
import { groupBy, sameJson } from '../util/collections.js';
import type { Approval } from './approval.js';
import { entriesOf, type ScopedEntry } from './entries.js';
import { includesScope, listedIn } from './scope.js';

interface Support extends ScopedEntry {
  approval: Approval;
  isLocal: boolean;
}

/** A restored approval is stamped by whoever restored it, but two people's must not become one person's. */
export const approverOf = ({ countsAs, approvedBy }: Pick<Approval, 'countsAs' | 'approvedBy'>): string | undefined =>
  countsAs ?? approvedBy;

/** What `countsAs` is until the restore has said whose the approval is. */
export const NOBODY_YET = '';

export const hasApprover = ({ countsAs }: Approval): boolean => countsAs !== NOBODY_YET;

const maySecond = (other: Approval, first: Approval): boolean =>
  hasApprover(other) &&
  hasApprover(first) &&
  approverOf(other) !== approverOf(first) &&
  other.request === first.request &&
  (other.feature === undefined || other.feature === first.feature) &&
  (other.delegate === true || !first.delegate);

function sharedRules(rules: Rules, supports: readonly Support[]): Rules {
  if (supports.some(({ entry }) => sameJson(entry.rules, rules))) return rules;
  const agreed = supports.flatMap(({ entry }) => entry.rules ?? []);
  return covers(agreed, rules) ? rules : intersect(rules, agreed);
}

function secondedEntry(entry: PermissionEntry, supports: readonly Support[]): PermissionEntry {
  if (entry.rules) return { ...entry, rules: sharedRules(entry.rules, supports) as PermissionEntry['rules'] };
  const isShared = supports.some((support) => support.entry.clusterRole === entry.clusterRole);
  return isShared ? entry : { ...entry, clusterRole: undefined, rules: [] };
}

/** Entries keep their positions, which `localEntries` refers to. */
function secondedPart(first: Approval, bySubject: ReadonlyMap<string, Support[]>, home: string): Approval {
  const spend = newBudget();
  const localEntries = new Set(first.localEntries);
  let { approvedAt } = first;
  const entries = entriesOf(first, home).map(({ entry, subject, scope }, position) => {
    const supports = (bySubject.get(subjectKey(subject)) ?? []).filter((support) => {
      spend(1 + listedIn(scope).length * Math.ceil(listedIn(support.scope).length / 100));
      const lastsAsLong = entry.hook || !support.entry.hook;
      return lastsAsLong && maySecond(support.approval, first) && includesScope(support.scope, scope);
    });
    // What one of the two could speak for only in today's namespaces ends with those.
    for (const { approval } of supports.filter(({ isLocal }) => isLocal)) {
      localEntries.add(position);
      if (approval.approvedAt! < approvedAt!) ({ approvedAt } = approval);
    }
    return secondedEntry(entry, supports);
  });
  const namespaced = first.permissions?.length ?? 0;
  const [permissions, clusterPermissions] = [entries.slice(0, namespaced), entries.slice(namespaced)];
  return { ...first, permissions, clusterPermissions, approvedAt, localEntries: [...localEntries] };
}

/** The approvals of one namespace as far as they count. One that is too tangled to compare counts for nothing. */
export function seconded(approvals: readonly Approval[], home: string): Approval[] {
  if (!approvals.some(({ needsSecond }) => needsSecond)) return [...approvals];
  const supports = approvals.flatMap((approval) =>
    entriesOf(approval, home).map((scoped, position): Support => ({
      ...scoped,
      approval,
      isLocal: approval.localEntries?.includes(position) ?? false,
    })),
  );
  const bySubject = groupBy(supports, ({ subject }) => subjectKey(subject));
  return approvals.flatMap((approval) =>
    approval.needsSecond ? (unlessTooComplex(() => secondedPart(approval, bySubject, home)) ?? []) : approval,
  );
}
