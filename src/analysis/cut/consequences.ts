import type { Finding } from '../../model/finding.js';
import type { Unresolved } from '../../model/unresolved.js';
import { intersect, minimize, overlapping, overlaps } from '../../rbac/algebra.js';
import { grantLookup, missingGrants, rulesOf, type Grant } from '../../rbac/grant.js';
import { sortedUnique, type PolicyRule, type Rules } from '../../rbac/rule.js';
import type { Subject } from '../../rbac/subject.js';
import { missingPermissions } from '../compare.js';
import { risksOf } from '../risks.js';
import { LISTING, type Cut } from './cut.js';

/** What a cut costs in exactness, what it does not achieve, and what it will break. */
export type Consequence =
  | { type: 'expanded'; rule: PolicyRule }
  | { type: 'unknown-scope'; resources: string[] }
  | { type: 'aggregation-ended' | 'not-cut'; item: Unresolved }
  | { type: 'still-critical'; findings: Finding[] }
  | { type: 'blinded'; resources: string[]; namespaces?: string[] }
  | { type: 'told-its-namespaces' }
  | { type: 'own-namespace'; subject: Subject; rules: PolicyRule[]; electsLeader: boolean }
  | { type: 'events-in-default'; subject: Subject }
  | { type: 'needs-certificates' };

const LEASES = [{ apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['update'] }];
const EVENTS = [{ apiGroups: ['', 'events.k8s.io'], resources: ['events'], verbs: ['create'] }];

export const consequencesOf = (cut: Cut): Consequence[] => [
  ...inexactness(cut),
  ...stillCritical(cut),
  ...blindness(cut),
  ...lostAtHome(cut),
  ...lostEvents(cut),
  ...(cut.original.bundles[0]?.needsCertificates ? [{ type: 'needs-certificates' } as const] : []),
];

function* inexactness({ expanded, unknownScope, original, result, profile }: Cut): Generator<Consequence> {
  for (const rule of minimize(expanded)) yield { type: 'expanded', rule };
  if (unknownScope.length > 0) yield { type: 'unknown-scope', resources: unknownScope };
  for (const item of missingPermissions(original, result).unresolved)
    if (item.kind === 'selector') yield { type: 'aggregation-ended', item };
  if (!profile.confine && profile.decline.length === 0) return;
  for (const item of result.unresolved) if (item.kind !== 'label') yield { type: 'not-cut', item };
}

/** Whoever confines a package means to keep it from the rest of the cluster. */
function* stillCritical({ result, profile }: Cut): Generator<Consequence> {
  if (!profile.confine) return;
  const findings = risksOf(result.grants).filter(
    ({ level, subject }) => level === 'critical' && subject?.kind !== 'ClusterRole',
  );
  if (findings.length > 0) yield { type: 'still-critical', findings };
}

function* blindness({ original, profile: { confine }, blinded }: Cut): Generator<Consequence> {
  if (blinded.length === 0) return;
  const resources = sortedUnique(intersect(rulesOf(blinded), LISTING).flatMap((rule) => rule.resources!));
  yield { type: 'blinded', resources, namespaces: confine?.namespaces };
  if (confine && original.bundles.length > 0) yield { type: 'told-its-namespaces' };
}

function* lostAtHome(cut: Cut): Generator<Consequence> {
  for (const { subject, rules } of confinedOutOf(cut, (account) => account.namespace!))
    yield { type: 'own-namespace', subject, rules, electsLeader: overlaps(rules, LEASES) };
}

/** An event about an object that has no namespace is stored in `default`. */
function* lostEvents(cut: Cut): Generator<Consequence> {
  const { catalog, grants } = cut.result;
  const reaching = grantLookup(grants);
  const isClusterScoped = ({ apiGroups = [], resources = [] }: PolicyRule): boolean =>
    apiGroups.some((group) => resources.some((resource) => catalog.isNamespaced(group, resource) === false));
  for (const { subject, rules } of confinedOutOf(cut, () => 'default', EVENTS))
    if (overlaps(rules, EVENTS) && rulesOf(reaching({ subject, namespace: null })).some(isClusterScoped))
      yield { type: 'events-in-default', subject };
}

/** What confining took from each account in one namespace: it holds in the confined ones, and no longer there. `about` narrows that. */
function confinedOutOf(
  { original, result, profile: { confine } }: Cut,
  placeOf: (account: Subject) => string,
  about?: Rules,
): Grant[] {
  if (!confine) return [];
  const reaching = grantLookup(result.grants);
  const confined = original.grants
    .filter(({ subject, namespace }) => namespace === null && subject.kind === 'ServiceAccount')
    .map(({ subject, rules }) => ({
      subject,
      namespace: placeOf(subject),
      rules: intersect(
        about ? overlapping(rules, about) : rules,
        rulesOf(reaching({ subject, namespace: confine.namespaces[0]! })),
      ),
    }));
  return missingGrants(confined, result.grants);
}
