// What is folded away as the platform's only because of a name or a label, which anyone who writes it can choose.
import { isInherited } from '../../model/path.js';
import type { ScanFinding } from '../../model/scan.js';
import { serviceAccount } from '../../rbac/subject.js';
import { groupBy } from '../../util/collections.js';
import { keyOfSubject, subjectOf } from '../paths/atlas.js';
import type { riskReader } from './held-risks.js';
import { bindingsOf, type StoredHolding } from './inventory.js';
import type { Survey } from './survey.js';

/** One finding for each subject for which that hides a path, a high risk, or a pod that reaches its node. */
export function unverifiedFindings(survey: Survey, risksIn: ReturnType<typeof riskReader>): ScanFinding[] {
  const { atlas, inventory, platform, isPlatform } = survey;
  const reaching = groupBy(
    inventory.world.workloads.filter(
      ({ account, namespace, runs, nodeAccess }) =>
        account && runs && nodeAccess.length > 0 && platform.hasNamespace(namespace),
    ),
    ({ namespace, account }) => keyOfSubject(serviceAccount(namespace, account!)),
  );
  return [...atlas.subjects].flatMap(([key, holder]): ScanFinding[] => {
    const added = new Set(survey.addedTo(holder));
    const subject = subjectOf(holder);
    if (added.size === holder.holdings.length && !reaching.has(key)) return [];
    const claimed = (holder.holdings as StoredHolding[]).filter((it) => !added.has(it) && !platform.isDefault(it));
    const workloads = isPlatform(subject) ? (reaching.get(key) ?? []) : [];
    const found = survey.pathOf(subject);
    const path = found?.platform && !isInherited(found) ? found : undefined;
    const matters = claimed.length > 0 && (path || risksIn(subject, claimed).some(({ level }) => level === 'high'));
    if (!matters && workloads.length === 0) return [];
    // A harmless binding is no part of what a pod's access to its node gives.
    const named = matters ? claimed : [];
    const objects = [
      ...bindingsOf(named),
      ...workloads.map(({ kind, name, namespace }) => ({ kind, name, namespace })),
    ];
    const rules = named.flatMap((it) => it.rules);
    return [
      {
        id: 'unverified-platform',
        level: 'medium',
        fact: { type: 'unverified-platform', path, rules },
        subject,
        objects,
      },
    ];
  });
}
