import type { PermissionRequest } from '../api/approval-kinds.js';
import { evaluate, type Circumstances, type Evaluation } from './evaluation.js';
import { approverOf, hasApprover } from './seconding.js';

/** Finds who alone has approved all of a part. The circumstances hold the approvals as if none needed a second. */
export function firstApprovers(spec: PermissionRequest['spec'], alone: Circumstances): Evaluation['firstApproversOf'] {
  const halves = alone.approvals.filter((approval) => approval.needsSecond && hasApprover(approval));
  if (halves.length === 0) return undefined;
  let evaluation: Evaluation | undefined;
  return (feature) => {
    evaluation ??= evaluate(spec, alone);
    if (evaluation.parts.find((part) => part.feature === feature)?.phase !== 'Approved') return undefined;
    const newest = halves
      .filter((half) => (half.feature ?? feature) === feature)
      .sort((a, b) => Date.parse(b.approvedAt!) - Date.parse(a.approvedAt!))[0];
    return newest && [approverOf(newest)!];
  };
}
