import type { Placement } from '../../analysis/olm/install-modes.js';
import { RemitError } from '../../util/errors.js';
import type { OperatorGroup } from './kinds.js';

/** The install mode that the one OperatorGroup of a namespace asks for. */
export function placementIn(namespace: string, groups: readonly Pick<OperatorGroup, 'spec'>[]): Placement {
  if (groups.length !== 1)
    throw new RemitError(
      `namespace ${namespace} has ${groups.length > 1 ? 'several OperatorGroups' : 'no OperatorGroup'}, and OLM needs exactly one`,
    );
  const targets = [...new Set(groups[0]!.spec?.targetNamespaces)].sort();
  const base = { namespace, isImposed: true };
  // A selector may come to match any namespace, with no new plan to gate.
  if (targets.length === 0 || targets.includes('')) return { ...base, installMode: 'AllNamespaces' };
  if (targets.join() === namespace) return { ...base, installMode: 'OwnNamespace' };
  return {
    ...base,
    installMode: targets.length === 1 ? 'SingleNamespace' : 'MultiNamespace',
    targetNamespaces: targets,
  };
}
