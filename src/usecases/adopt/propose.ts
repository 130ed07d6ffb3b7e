// What to approve for one application, given what is approved already.
import { isInGrantMode } from '../../api/approval-kinds.js';
import { delegationOf } from '../../analysis/delegation.js';
import type { KubeObject } from '../../api/objects.js';
import type { Holding } from '../../cluster/applications.js';
import type { DerivedRequest } from '../../controller/olm/derive.js';
import type { Adoption } from '../../model/adoption.js';
import type { Approval } from '../../model/approval.js';
import { entriesOf, isEmptySet, joinSets, toPermissionSet } from '../../model/entries.js';
import { approvedBy, judge } from '../../model/formula.js';
import { guardNameBeside } from '../../model/origin.js';
import { RemitError } from '../../util/errors.js';
import type { Coverage } from '../coverage.js';
import { ownApiOf } from '../own-api.js';
import { builtinOf, canExist, entriesOfHoldings } from './entries.js';
import type { Found } from './find.js';

export interface Circumstances {
  coverage: Coverage;
  /** Present if API groups are to be approved whole. */
  crds?: readonly KubeObject[];
  delegate: boolean;
}

type Draft = Omit<Adoption, 'roles' | 'delegation' | 'ownApi'>;

function completed(
  draft: Draft,
  { coverage, crds, delegate }: Circumstances,
  source?: Found['origin']['source'],
): Adoption {
  const { name, namespace, held } = draft;
  const followed = entriesOf(held, namespace).flatMap(({ entry }) => entry.clusterRole ?? []);
  const rulesOfRole = (role: string): ReturnType<Coverage['world']['clusterRoleRules']> =>
    coverage.world.clusterRoleRules(role);
  const adoption: Adoption = {
    ...draft,
    roles: Object.fromEntries(followed.map((role) => [role, rulesOfRole(role) ?? []])),
    delegation: delegate ? delegationOf([held], namespace, rulesOfRole) : undefined,
  };
  if (!crds) return adoption;
  const { grants, ...groups } = ownApiOf(held, { name, namespace, source }, crds);
  const added = coverage.excess(grants, namespace).map(({ held: grant, missing }) => ({ ...grant, rules: missing }));
  return { ...adoption, ownApi: { ...groups, permissions: toPermissionSet(added, [], namespace) } };
}

/** The gate counts only the approvals that name an operator's request, and compares them with what its CSV says. */
export function proposeOperator(
  namespace: string,
  { name, spec }: DerivedRequest,
  circumstances: Circumstances,
): Adoption {
  const { coverage } = circumstances;
  const request = coverage.request(namespace, name);
  if (request && isInGrantMode(request.spec))
    throw new RemitError('a request in Grant mode has its name, and would be granted what is approved for it');
  const approved = approvedBy(coverage.lastingIn(namespace, name), namespace, coverage.world);
  const held = joinSets([spec]);
  const isApproved = judge(held, '', approved, namespace, coverage.world).outcomes.every(
    ({ missing }) => missing.length === 0,
  );
  const permissions = isApproved ? {} : held;
  return completed({ name, namespace, installer: 'OLM', version: spec.version, held, permissions }, circumstances);
}

/** Undefined if there is nothing to adopt. `operators` are those that are being adopted in the same namespace. */
export function proposeApplication(
  found: Found,
  operators: readonly Adoption[],
  circumstances: Circumstances,
): Adoption | undefined {
  const { coverage } = circumstances;
  const { namespace, origin, version } = found;
  const planned = operators.map(({ name, held }): Approval => ({ ...held, name, request: name }));
  const usable = (holdings: readonly Holding[]): Holding[] =>
    holdings.filter(canExist).map((holding) => {
      const builtin = holding.role ? undefined : builtinOf(holding);
      return builtin ? { ...holding, rules: coverage.world.clusterRoleRules(builtin) ?? [] } : holding;
    });
  const beyond = (holdings: readonly Holding[], approvals: Approval[]): { whole: Holding; rest: Holding }[] =>
    coverage
      .excess(holdings, namespace, approvals)
      .map(({ held, missing }) => ({ whole: held, rest: { ...held, rules: missing } }));
  const [standing, passing] = [found.holdings, found.hooks].map((holdings) =>
    beyond(usable(holdings), planned).map(({ whole }) => whole),
  ) as [Holding[], Holding[]];
  if (standing.length + passing.length === 0) return undefined;

  const approvals = [...planned, ...coverage.lastingIn(namespace)];
  const unapproved = (holdings: Holding[]): Holding[] =>
    approvals.length === 0 ? holdings : beyond(holdings, approvals).map(({ rest }) => rest);
  const held = entriesOfHoldings(standing, passing, namespace);
  const permissions =
    approvals.length === 0 ? held : entriesOfHoldings(unapproved(standing), unapproved(passing), namespace);

  // An approval under the name of a request in another mode could make Remit grant that request something.
  const isTaken = (name: string): boolean => {
    const request = coverage.request(namespace, name);
    return operators.some((each) => each.name === name) || (request !== undefined && request.spec.mode !== 'Guard');
  };
  if (isTaken(found.name) && isEmptySet(permissions)) return undefined;
  const name = isTaken(found.name) ? guardNameBeside(found.name) : found.name;
  if (isTaken(name)) throw new RemitError(`requests of other modes have the names ${found.name} and ${name}`);
  const about = { name, namespace, installer: origin.installer, releaseName: origin.release?.name, version };
  const hasStandIn = coverage.request(namespace, guardNameBeside(name))?.spec.approvedAs === name;
  return completed({ ...about, held, permissions, hasStandIn }, circumstances, origin.source);
}
