import type { Finding } from '../model/finding.js';
import type { Path } from '../model/path.js';
import { knownGrants } from '../model/scoped-grant.js';
import {
  isConditionalGrant,
  missingUnresolved,
  type Permissions,
  type Unresolved,
  type UnresolvedIdentity,
} from '../model/unresolved.js';
import { mergeGrants, missingGrants, rulesOf, type Grant } from '../rbac/grant.js';
import { worstFirst, type Level } from '../rbac/level.js';
import { subjectKey, type Subject } from '../rbac/subject.js';
import { groupBy, uniqueBy } from '../util/collections.js';
import { newPaths, pathFindings, pathsNeeding } from './paths/package-paths.js';
import { risksOf } from './risks.js';

/** A subject that is gone, and the new one that took over its permissions. */
export interface Move {
  from: Subject;
  to: Subject;
  /** What the new subject has beyond the old one, and what it lacks. */
  gained: Grant[];
  lost: Grant[];
}

export interface Comparison {
  widened: boolean;
  gained: Grant[];
  lost: Grant[];
  /** Only what is new; each counts as a gain. */
  unresolved: Unresolved[];
  moves: Move[];
  /** The risks in what is gained. */
  findings: Finding[];
  /** The paths to control of the cluster that are new, or shorter than they were. */
  paths?: Path[];
  /** The accounts that only the new version runs as, where no cluster was asked what else they hold. */
  uncheckedAccounts?: Subject[];
}

export const missingPermissions = (wanted: Permissions, held: Permissions<UnresolvedIdentity>): Permissions => ({
  grants: missingGrants(wanted.grants, held.grants),
  unresolved: missingUnresolved(wanted.unresolved, held),
});

/** What `after` hands out that `before` did not, and the reverse, by meaning. */
export function compare(
  before: Permissions<UnresolvedIdentity>,
  after: Permissions,
  gain = missingPermissions(after, before),
  opened?: Path[],
): Comparison {
  const gained = mergeGrants(gain.grants);
  const { unresolved } = gain;
  const [added, held] = [knownGrants({ grants: gained, unresolved }), knownGrants(after)];
  const moves = movesBetween(before.grants, after.grants);
  const risks = risksOf(added, held);
  const paths =
    opened ?? (added.length > 0 ? pathsNeeding(newPaths({ grants: held }, { grants: before.grants }), added) : []);
  return {
    widened: gained.length > 0 || unresolved.length > 0,
    gained,
    lost: missingGrants(before.grants, after.grants),
    unresolved,
    moves,
    paths,
    findings: worstFirst([
      ...risks,
      ...pathFindings(paths, risks),
      ...unresolved.map(unresolvedFinding),
      ...varyingGrants(gained),
    ]),
  };
}

export const UNRESOLVED_FINDINGS = {
  role: { id: 'outside-role', level: 'high' },
  installer: { id: 'nested-install', level: 'high' },
  selector: { id: 'open-selector', level: 'medium' },
  label: { id: 'aggregation-label', level: 'medium' },
  remit: { id: 'remit-policy', level: 'critical' },
  indirect: { id: 'indirect-grant', level: 'high' },
  scc: { id: 'shipped-scc', level: 'high' },
  account: { id: 'borrowed-account', level: 'medium' },
  conditional: { id: 'depends-on-cluster', level: 'high' },
  authority: { id: 'installer-authority', level: 'high' },
  takeover: { id: 'folder-takeover', level: 'medium' },
} as const;

function levelOf(item: Unresolved): Level {
  if (item.kind === 'conditional' && item.item) return levelOf(item.item);
  // Known rules have findings of their own.
  if (isConditionalGrant(item) || (item.kind === 'scc' && !item.opensNode)) return 'medium';
  return item.kind === 'account' && item.subject.namespace === 'kube-system'
    ? 'high'
    : UNRESOLVED_FINDINGS[item.kind].level;
}

/** Says why no lock or earlier version can cover a grant whose subject or rules are new each time. */
export const varyingGrants = (grants: readonly Grant[]): Finding[] =>
  uniqueBy(grants, ({ subject }) => subjectKey(subject)).flatMap(({ subject, sources = [] }): Finding[] => {
    const origin = sources.find((source) => source.origin.varies)?.origin;
    const at = origin && { file: origin.file, line: origin.line };
    return at ? [{ id: 'varying-name', level: 'medium', fact: { type: 'varying-name' }, subject, at }] : [];
  });

export function unresolvedFinding(item: Unresolved): Finding {
  const { kind, subject, namespace, rules, at } = item;
  return {
    id: UNRESOLVED_FINDINGS[kind].id,
    level: levelOf(item),
    fact: { type: 'unresolved', item },
    subject,
    namespace,
    rules,
    at,
  };
}

/** Past this many pairs of accounts, or rules in them, renames are shown as plain gains and losses. */
const MAX_PAIRS = 2500;
const MAX_PAIRED_RULES = 12_000;

function movesBetween(before: readonly Grant[], after: readonly Grant[]): Move[] {
  const bySubject = (grants: readonly Grant[]): Map<string, Grant[]> =>
    groupBy(
      grants.filter(({ subject }) => subject.kind === 'ServiceAccount'),
      ({ subject }) => subjectKey(subject),
    );
  const [old, current] = [bySubject(before), bySubject(after)];
  const gone = [...old].filter(([key]) => !current.has(key)).map(([, grants]) => grants);
  const arrived = [...current].filter(([key]) => !old.has(key)).map(([, grants]) => grants);
  if (gone.length * arrived.length > MAX_PAIRS) return [];
  if (rulesOf(gone.flat()).length * arrived.length + rulesOf(arrived.flat()).length * gone.length > MAX_PAIRED_RULES)
    return [];

  const candidates = gone.flatMap((had) =>
    arrived.map((has) => {
      const [from, to] = [had[0]!.subject, has[0]!.subject];
      const move = {
        from,
        to,
        gained: missingGrants(has, renamed(had, to)),
        lost: missingGrants(had, renamed(has, from)),
      };
      return { move, change: (sizeOf(move.gained) + sizeOf(move.lost)) / (sizeOf(had) + sizeOf(has)) };
    }),
  );
  const moves: Move[] = [];
  for (const { move, change } of candidates.sort((a, b) => a.change - b.change))
    if (change <= 0.5 && !moves.some(({ from, to }) => from === move.from || to === move.to)) moves.push(move);
  return moves;
}

/** An account's own namespace moves with it. */
export const renamed = (grants: Grant[], subject: Subject): Grant[] =>
  grants.map((grant) => ({
    ...grant,
    subject,
    namespace: grant.namespace === grant.subject.namespace ? subject.namespace! : grant.namespace,
  }));

function sizeOf(grants: readonly Grant[]): number {
  const sizes = grants.flatMap(({ rules }) =>
    rules.map((rule) => (Object.values(rule) as string[][]).reduce((product, values) => product * values.length, 1)),
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}
