// In a cluster that has had a backup's objects before, a namespace that is younger than those belongs to other people.
import { PERMISSION_APPROVAL } from '../../api/approval-kinds.js';
import { LABELS } from '../../api/names.js';
import { NAMESPACE } from '../../api/objects.js';
import { existedAt } from '../../model/approval.js';
import type { Backup, Omission } from '../../model/backup.js';
import { approvalsLeft, creationTimes } from './approvals.js';
import { planRestore, type RestorePlan } from './compare.js';
import { ofKind, type Snapshot } from './snapshot.js';

interface Restoring {
  backup: Backup;
  plan: RestorePlan;
  omissions: Omission[];
}

/** `restoredAt` is when this backup was first restored to its end in this cluster, if it has been. */
export function restoringInto(snapshot: Snapshot, saved: Backup, restoredAt?: string): Restoring {
  const since = snapshot.cluster === saved.cluster ? saved.takenAt : restoredAt;
  if (since === undefined) return { backup: saved, plan: planRestore(saved, snapshot), omissions: [] };
  const { approvals, omissions } = approvalsLeft(saved.objects, snapshot.objects, since);
  const others = saved.objects.filter(({ kind }) => kind !== PERMISSION_APPROVAL.kind);
  const backup = { ...saved, objects: [...others, ...approvals] };
  const plan = planRestore(backup, snapshot);

  const createdAt = creationTimes(ofKind(NAMESPACE, snapshot.objects));
  const remade = plan.labelled.filter(({ metadata }) => !existedAt(since, createdAt.get(metadata.name)!));
  const lostByTenants = new Set<string | undefined>(
    remade.flatMap(({ metadata }) => (metadata.labels![LABELS.claim] ? metadata.name : [])),
  );
  return {
    backup,
    plan: {
      ...plan,
      labelled: plan.labelled.filter((namespace) => !remade.includes(namespace)),
      created: plan.created.filter(({ metadata }) => !lostByTenants.has(metadata.namespace)),
    },
    omissions: [
      ...omissions,
      ...remade.map(({ metadata }): Omission => ({ cause: 'remade', namespace: metadata.name })),
    ],
  };
}
