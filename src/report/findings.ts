// Findings and unresolved items in words.
import type { Crowd, Fact, Finding } from '../model/finding.js';
import type { Authority, ClusterQuestion, ConditionalAccess } from '../model/indirect.js';
import { scopeOf } from '../model/scope.js';
import { isSelectedNamespaces, type OutsideRole, type Unresolved } from '../model/unresolved.js';
import { PATH_TO_CONTROL, THROUGH_ACCOUNT, WILDCARD } from '../rbac/risk-list.js';
import { formatSubject } from '../rbac/subject.js';
import { listOf } from '../util/text.js';
import { describePath } from './paths.js';
import { describeRule, describeRules, describeScope, placeOf } from './words.js';

export const REMARKS = {
  'outside-subject': 'The package does not create this subject, so whoever controls it gets the access.',
  'default-account': 'Every pod of the namespace that names no account runs as default.',
  'borrowed-account': 'The pod gets whatever that account already holds, which the package does not show.',
  'varying-name':
    'The chart uses a random value or the time there, so no lock or approval can cover the next install. Set a fixed name in its values.',
  'builtin-name': 'It replaces a role that Kubernetes ships, for everyone who is bound to it.',
  'duplicate-object': 'Which copy holds depends on the installer and on timing, so all of them count.',
  'inert-rule': 'The rule allows no request. An installer must still hold it.',
  'false-wildcard': 'Only a lone * and */subresource are wildcards; names never are.',
  'named-list': 'Such a list or watch is allowed only with a field selector on metadata.name.',
  'invalid-rule': 'The install fails on it. The rest of the object is still reviewed.',
  'unknown-key': 'A dropped key changes what the rule means.',
  'ignored-text': 'Part of the source could not be taken into account.',
};

export const UNRESOLVED_REASONS: Record<Unresolved['kind'], string> = {
  role: 'The role may hold anything; only the cluster can say.',
  installer: 'The other package brings permissions of its own. Review it too.',
  selector: 'Whatever carries the label, now or later, is included.',
  label: 'Every role that selects the label gains these rules, with no binding.',
  remit: 'It would take effect in the name of whoever installs the package.',
  indirect: 'A controller writes RBAC from it with its own authority, so no binding in the package shows the access.',
  scc: 'A constraint lets the users that it names, and whoever may use it, run pods that others may not.',
  account: REMARKS['borrowed-account'],
  conditional: 'A template asks the cluster, with lookup or .Capabilities, before it grants. An install may get this.',
  authority:
    'Its account, project or kubeconfig limits what an application may install. Only the cluster knows those limits, so any change counts.',
  takeover:
    'If someone still applies the folder by hand, a patch could hide what it gains from now on. Run remit repo lock on the base to keep it in view.',
};

/** A sentence whose subject, if the item has one, is left out. */
export function describeUnresolved(item: Unresolved): string {
  switch (item.kind) {
    case 'role':
      return `gets ${item.role.kind} ${item.role.name}, which is not in the package, ${describeScope(scopeOf(item))}`;
    case 'label':
      return `any role that selects ${item.reference} can ${describeRules(item.rules, 2) || 'do nothing more'}`;
    case 'installer':
      return item.feeds
        ? `${item.object.kind} ${item.object.name} decides what an installer installs, whose permissions are not in this package`
        : `${item.object.kind} ${item.object.name} installs something whose permissions are not in this package`;
    case 'indirect':
      return `${item.object.kind} ${item.object.name} can make a controller grant permissions`;
    case 'scc': {
      const constraint = `the security context constraint ${item.name}${item.opensNode ? ', which opens the node to a pod' : ''}`;
      return item.subject ? `can run pods under ${constraint}` : `the package ships ${constraint}`;
    }
    case 'account':
      return "runs the package's pods, which get whatever the cluster has given that account";
    case 'authority':
      return `${item.object.kind} ${item.object.name} now installs ${describeAuthority(item)}`;
    case 'takeover':
      return `${item.object.kind} ${item.object.name} takes over ${item.folder}, which will no longer be read as it is written`;
    case 'conditional':
      return describeConditional(item);
    case 'remit':
      return `${item.object.kind} ${item.object.name} would be approved in the name of whoever installs the package`;
    case 'selector':
      if (!isSelectedNamespaces(item))
        return `also gets the cluster's own ${item.reference}, ${describeScope(scopeOf(item))}`;
      return item.clusterRole ? `gets ${item.reference}` : `can ${describeRules(item.rules, 3)} in ${item.reference}`;
  }
}

function describeAuthority({ object, account, project, kubeConfig }: Authority): string {
  if (object.kind === 'Application')
    return `under the project ${project ?? 'default, which as a rule allows everything'}`;
  const parts = [account && `as the account ${account}`, kubeConfig && `with the kubeconfig in ${kubeConfig}`];
  return parts.filter(Boolean).join(', ') || "with its controller's own rights, as a rule a cluster admin's";
}

const QUESTIONS: Record<ClusterQuestion, string> = {
  lookup: 'what lookup finds in the cluster',
  capabilities: "the cluster's version and APIs (.Capabilities)",
  revision: 'how often the release has been upgraded (.Release.Revision)',
};

function describeConditional({ asks, template, item, rules = [], ...place }: ConditionalAccess): string {
  if (template) return `what ${template} grants depends on ${QUESTIONS[asks]}`;
  const what = item
    ? describeUnresolved(item)
    : `can ${describeRules(rules, 2)} ${placeOf({ ...place, subject: place.subject! })}`;
  return `${what}, depending on ${QUESTIONS[asks]}`;
}

/** The same for a request, which follows a role on purpose. */
export const describeFollowed = (item: OutsideRole): string =>
  `gets whatever ${item.role.kind} ${item.role.name} holds, now or later, ${describeScope(scopeOf(item))}`;

const CROWDS: Record<Crowd, string> = {
  anyone: 'is anyone who can reach the API server',
  'every-user': 'is every user and every pod of the cluster',
  'every-pod': 'is every pod of the cluster',
};

const NOUNS = { view: 'viewer', edit: 'editor' };
const NO_WILDCARD = 'the star is no wildcard here, so this matches nothing useful';
const some = (values: readonly string[]): string => listOf(values, 3);
const where = (finding: Finding): string => placeOf({ ...finding, subject: finding.subject! }, 3);

type Wording = { [Type in Fact['type']]: (fact: Fact & { type: Type }, finding: Finding) => string };

const WORDING: Wording = {
  risk({ risk: { says, saysNamed }, names }, finding) {
    const what = !names ? says : saysNamed ? `${saysNamed} ${listOf(names, 2)}` : `${says} (${listOf(names, 1)})`;
    return `can ${what} ${where(finding)}`;
  },
  'through-account': ({ account, risk }) =>
    `can act as ${formatSubject(account)}, which can ${risk.says} in the cluster`,
  path: ({ path }) => describePath(path),
  wildcard: ({ rule, amongOthers }, finding) =>
    `can ${describeRule(rule, 3)}${amongOthers ? ', among other wildcards,' : ''} ${where(finding)}`,
  unresolved: ({ item }) => describeUnresolved(item),
  'followed-role': ({ item }) => describeFollowed(item),

  'default-account': () => 'is shared by every pod that names no account',
  'varying-name': () =>
    'gets a grant with a random name in it, which is different each time that the chart is rendered',
  'outside-subject': ({ crowd }) => (crowd ? CROWDS[crowd] : 'is outside the package'),
  'borrowed-account': ({ by }) => `is outside the package, and ${by.kind} ${by.name} uses it`,
  'builtin-name': ({ role }) => `is affected: the package overwrites the built-in ${role}`,

  'text-after-end': () => 'kubectl ignores what follows "..." in this document, and so does this review',
  'no-upgrade-render': ({ cause }) =>
    `the chart does not render as an upgrade, so what an upgrade adds is unknown: ${cause}`,
  'duplicate-object': ({ object, copies }) => `${object} is defined ${copies} times; all of them count here`,
  'unknown-key'({ key, meant }) {
    const hint = meant ? ` (did you mean "${meant}"?)` : '';
    return `the API server drops the unknown key "${key}"${hint}${meant === 'resourceNames' ? ', so the rule holds for every name' : ''}`;
  },
  'miscased-key': ({ key, meant }) => `"${key}" is misspelt; OLM ignores case and reads it as "${meant}"`,
  'incomplete-rule': ({ lacking }) => `the rule has no ${lacking.join(' or ')}, so the API server rejects its role`,
  'mixed-rule': () => 'the rule mixes URLs with resources, so the API server rejects its role',
  'account-without-namespace': ({ name }) =>
    `ServiceAccount ${name} has no namespace, so the API server rejects its ClusterRoleBinding`,

  'false-wildcard': ({ values }) => `${some(values)}: ${NO_WILDCARD}`,
  'false-wildcard-name': ({ values }) => `${some(values.map((name) => `the name ${name}`))}: ${NO_WILDCARD}`,
  'miscased-verb': ({ values }) => `${some(values)} does nothing: verbs are lower case`,
  'named-list': ({ values }) =>
    `${some(values)} limited by resourceNames: an informer fails unless it selects that name`,
  'nameless-verb': ({ values }) => `${some(values)} limited by resourceNames does nothing: the request carries no name`,
  'url-in-namespace': ({ values }) => `the URL rule on ${some(values)} does nothing in a namespace`,
  'cluster-scoped': ({ values }) => `the rule on ${some(values)} does nothing in a namespace: cluster-scoped`,

  'missing-role': ({ resource, target }) => `${resource} has no ${NOUNS[target]} role`,
  'missing-label': ({ role, target }) =>
    `ClusterRole ${role} looks like ${target === 'edit' ? 'an' : 'a'} ${NOUNS[target]} but lacks the label aggregate-to-${target}`,
  'redundant-label': ({ role, target, redundant }) =>
    `ClusterRole ${role} needs no aggregate-to-${listOf(redundant)}: ${target} already feeds it`,
  'viewer-writes': ({ role, rules }) => `ClusterRole ${role} is a viewer but can ${describeRules(rules, 2)}`,
  'editor-writes-status': ({ role, rules }) =>
    `ClusterRole ${role} writes status, which is the operator's job: ${describeRules(rules, 2)}`,
};

/** A sentence whose subject, if the finding has one, is left out: "can read every Secret in the cluster". */
export const describeFinding = (finding: Finding): string =>
  (WORDING[finding.fact.type] as (fact: Fact, finding: Finding) => string)(finding.fact, finding);

/** Why a finding matters. */
export function whyOf({ id, fact }: Finding): string | undefined {
  if (fact.type === 'risk') return fact.risk.why;
  if (fact.type === 'through-account') return THROUGH_ACCOUNT.why;
  if (fact.type === 'path') return PATH_TO_CONTROL.why;
  if (fact.type === 'wildcard') return WILDCARD.why;
  if ('item' in fact) return UNRESOLVED_REASONS[fact.item.kind];
  return REMARKS[id as keyof typeof REMARKS];
}

/** A whole sentence, with its subject in front, for readers that show it alone. */
export function fullMessage(item: Finding | Unresolved): string {
  const rest = 'fact' in item ? describeFinding(item) : describeUnresolved(item);
  return item.subject ? `${formatSubject(item.subject)} ${rest}` : rest;
}
