import { GROUP } from '../api/names.js';
import { borrowedAccountIn } from '../model/indirect.js';
import { scopeOf, type Scope, type Scoped } from '../model/scope.js';
import { isUrlRule, type PolicyRule, type Rules } from '../rbac/rule.js';
import { formatSelector } from '../rbac/selector.js';
import { formatSubject, isUserFacingRole, type Subject } from '../rbac/subject.js';
import { READ_VERBS, RESOURCE_VERBS, WRITE_VERBS } from '../rbac/verbs.js';
import { sameJson } from '../util/collections.js';
import { count, listOf } from '../util/text.js';

export function describeScope(scope: Scope, most = Infinity): string {
  if (scope.kind === 'cluster') return 'in the cluster';
  if (scope.kind === 'namespaces')
    return `in namespace${scope.names.length > 1 ? 's' : ''} ${listOf(scope.names, most)}`;
  const labels = formatSelector(scope.selector);
  return `in any namespace${labels && ` with ${labels}`}`;
}

export const placeOf = (grant: Scoped & { subject: Subject }, most = Infinity): string =>
  isUserFacingRole(grant.subject) ? 'wherever the role is bound' : describeScope(scopeOf(grant), most);

export function describeSubject(subject: Subject): string {
  const isRole = subject.kind === 'ClusterRole' || subject.kind === 'Role';
  return isRole ? `Whoever holds ${formatSubject(subject)}` : formatSubject(subject);
}

const visible = (value: string): string => (value.trim() === value && value !== '' ? value : JSON.stringify(value));

/** "read" is exactly get, list and watch; "write" is exactly the five verbs that change things. */
function describeVerbs(verbs: readonly string[]): string {
  if (verbs.includes('*')) return 'do anything to';
  const words = new Set([...RESOURCE_VERBS.filter((verb) => verbs.includes(verb)), ...verbs]);
  const collapse = (word: string, members: string[]): string[] =>
    members.every((verb) => words.has(verb)) ? (members.forEach((verb) => words.delete(verb)), [word]) : [];
  const read = collapse('read', READ_VERBS);
  const write = collapse('write', WRITE_VERBS);
  // A made-up verb must not pass for one of the two summaries.
  const rest = [...words].map((verb) => (verb === 'read' || verb === 'write' ? `"${verb}"` : visible(verb)));
  return listOf([...read, ...write, ...rest]);
}

export function describeTargets(rule: PolicyRule, most = Infinity): string {
  const { apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [] } = rule;
  if (isUrlRule(rule))
    return nonResourceURLs.includes('*')
      ? 'every URL'
      : `${nonResourceURLs.length === 1 ? 'the URL' : 'the URLs'} ${listOf(nonResourceURLs, most)}`;
  const everyResource = resources.includes('*');
  const groups = apiGroups.includes('*')
    ? 'any API group'
    : listOf(
        apiGroups.map((group) => group || 'core'),
        most,
      );
  const what = everyResource ? 'every resource' : listOf(resources.map(visible), most);
  const names = resourceNames.length > 0 ? ` named ${listOf(resourceNames.map(visible), most)}` : '';
  return `${what}${groups === 'core' && !everyResource && apiGroups[0] === '' ? '' : ` (${groups})`}${names}`;
}

/** The OLM gate asks for what no rule can say as the made-up permission to accept it by name. */
const isAcceptance = ({ apiGroups, resources, resourceNames, verbs }: PolicyRule): boolean =>
  Boolean(resourceNames?.length) && sameJson([apiGroups, resources, verbs], [[GROUP], ['unresolved'], ['accept']]);

function describeAccepted(name: string): string {
  const account = borrowedAccountIn(name);
  return account ? `pods that run as ${account}` : `the unresolved item "${name}"`;
}

/** Such as "read and create deployments (apps)". */
export const describeRule = (rule: PolicyRule, most = Infinity): string =>
  isAcceptance(rule)
    ? `accept ${listOf(rule.resourceNames!.map(describeAccepted), most)}`
    : `${describeVerbs(rule.verbs)} ${describeTargets(rule, most)}`;

export function describeRules(rules: Rules, most = Infinity): string {
  const shown = rules.slice(0, most).map((rule) => describeRule(rule, most));
  return [...shown, ...(rules.length > most ? [`and ${count(rules.length - most, 'more rule')}`] : [])].join('; ');
}
