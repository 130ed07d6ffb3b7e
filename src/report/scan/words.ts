// A scan's findings and cuts in words.
import type { Installer } from '../../api/attempt.js';
import { keyOf } from '../../api/objects.js';
import type { Finding } from '../../model/finding.js';
import { scopeOf } from '../../model/scope.js';
import type { Change, Cut, ScanFinding, ScannedApplication, Unseen, Use } from '../../model/scan.js';
import { formatSubject } from '../../rbac/subject.js';
import { groupBy } from '../../util/collections.js';
import { count, listOf } from '../../util/text.js';
import { describeFinding, whyOf } from '../findings.js';
import { describeNodeAccess, describeObject, describePath } from '../paths.js';
import { describeRules, describeScope } from '../words.js';

export const SCAN_REASONS = {
  'absent-account': 'Whoever makes an account of that name, or its namespace, gets what it is bound to.',
  'absent-role': 'Its subjects get the rules of whichever role is next given that name.',
  'open-access': 'The binding is not one of the defaults, and it names far more than one person or application.',
  unapproved: "No approval covers it, or it exceeds the namespace's ceiling. remit status shows the rules.",
  'changed-default': 'Kubernetes puts back rules that its roles lack, but leaves those that were added.',
  'unverified-platform': 'It is folded away for its name, label or namespace, and whoever wrote it could choose those.',
  'token-on-every-node': 'Whoever takes any one node, by any means, finds this token there.',
  'reaches-node': 'Whoever takes over its pod is root on the node, with the tokens of every other pod there.',
};

const WHOEVER = {
  anyone: 'anyone who reaches the API server',
  'every-user': 'every user and pod',
  'every-pod': 'every pod',
};

const objectsOf = ({ objects }: ScanFinding): string => listOf([...new Set(objects.map(describeObject))], 1);

/** A sentence whose subject, if the finding has one, is left out. */
export function describeScanFinding(finding: ScanFinding): string {
  const { fact } = finding;
  switch (fact.type) {
    case 'absent-account':
      return `does not exist, but is in ${objectsOf(finding)}${fact.path ? '; whoever makes it can take control' : ''}`;
    case 'absent-role':
      return `${objectsOf(finding)} gives ${listOf(fact.subjects.map(formatSubject), 1)} the ${fact.role.kind} ${fact.role.name}, which does not exist`;
    case 'open-access':
      return `is ${WHOEVER[fact.crowd]}, and can ${describeRules(fact.rules, 2)} ${describeScope(scopeOf(finding))}, by ${objectsOf(finding)}`;
    case 'unapproved':
      return `${finding.subject ? 'holds' : 'something holds'} more than ${fact.isOverCeiling ? 'its ceiling allows' : 'was approved'} for the request ${fact.request}, by ${objectsOf(finding)}`;
    case 'changed-default':
      return `the built-in ${describeObject(fact.role)} was changed, and can also ${describeRules(fact.rules, 2)}`;
    case 'unverified-platform':
      return `${fact.path ? 'can take control' : fact.rules.length > 0 ? 'has high risks' : 'reaches its node'} through ${objectsOf(finding)}`;
    case 'token-on-every-node':
      return `has a path to control, and ${describeObject(fact.workload)} puts its token on every node`;
    case 'reaches-node':
      return `${finding.subject ? 'runs ' : ''}${describeObject(fact.workload)}${finding.subject ? ', which' : ''} ${describeNodeAccess(fact.access)}`;
    case 'path':
      return describePath(fact.path);
    default:
      return describeFinding(finding as Finding);
  }
}

export const scanMessage = (finding: ScanFinding): string =>
  `${finding.subject ? `${formatSubject(finding.subject)} ` : ''}${describeScanFinding(finding)}`;

export const reasonFor = (finding: ScanFinding): string | undefined =>
  SCAN_REASONS[finding.fact.type as keyof typeof SCAN_REASONS] ?? whyOf(finding as Finding);

export const INSTALLER_NAMES: Record<Installer, string> = {
  Helm: 'Helm',
  Flux: 'Flux',
  ArgoCD: 'Argo CD',
  OLM: 'OLM',
  kubectl: 'kubectl',
  Other: 'installer unknown',
};

export function describeApplication({ installer, guard, ...name }: ScannedApplication): string {
  return `${keyOf(name)} (${INSTALLER_NAMES[installer]}, ${guard === 'enforce' ? 'guarded' : guard ? 'guard warns' : 'unguarded'})`;
}

export function describeUse({ counts: { used, kept, unused }, isSilent }: Use): string {
  const held = count(used + kept + unused, 'permission');
  if (isSilent) return `holds ${held}, and made no request in the log`;
  return `holds ${held}, and used ${used}${kept > 0 ? `; it may need ${kept} more that no log shows` : ''}`;
}

export function describeChange(change: Change, most = Infinity): string {
  if (change.type === 'pod-security')
    return `enforce baseline Pod Security in namespace${change.namespaces.length > 1 ? 's' : ''} ${listOf(change.namespaces, most + 1)}`;
  const object = describeObject(change.object);
  if (change.type === 'drop-rules') return `take out of ${object}: ${describeRules(change.rules, most)}`;
  const whom = listOf(change.subjects.map(formatSubject), most);
  const role = change.role.endsWith(` ${change.object.name}`) ? 'its role' : change.role.replace(/^ClusterRole /, '');
  return change.patch
    ? `take ${whom} out of ${object}${role === 'its role' ? '' : `, which gives ${role}`}`
    : `delete ${object}, which gives ${role} to ${whom}`;
}

const USES: Record<Cut['use'], string> = {
  absent: 'The account does not exist, so nothing breaks.',
  idle: 'No workload runs as it.',
  unused: 'The log shows no use of it.',
  used: 'The log shows it in use, so grant something narrower first.',
  unknown: 'If that is in use, grant something narrower first.',
};

/** What a cut achieves, and what it risks. */
export function describeEffect({ closes, needsEarlier, use, changes }: Cut): string {
  const whose = listOf(
    closes.map((it) => (it.namespace ? keyOf(it) : it.name)),
    2,
  );
  const risk = changes[0]!.type === 'pod-security' ? 'No workload there reaches its node.' : USES[use];
  return `${needsEarlier ? 'With the cuts before it, closes' : 'Closes'} ${closes.length === 1 ? 'the path' : `${closes.length} paths, those`} of ${whose}. ${risk}`;
}

/** "secrets and nodes; pods, except in team-a". */
export function describeUnseen(unseen: readonly Unseen[]): string {
  const alike = groupBy(unseen, ({ except = [] }) => (except.length > 0 ? `, except in ${listOf(except, 2)}` : ''));
  return [...alike].map(([where, same]) => `${listOf(same.map(({ resource }) => resource))}${where}`).join('; ');
}

export const unseenNote = (unseen: readonly Unseen[]): string =>
  `Could not see ${describeUnseen(unseen)}. Paths and findings that depend on them may be missing.`;
