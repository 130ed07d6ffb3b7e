// What the command line and the console say about a held write, and about access that nobody approved.
import type { PermissionRequest } from '../api/approval-kinds.js';
import type { Attempt } from '../api/attempt.js';
import { keyOf, type ObjectMeta } from '../api/objects.js';
import type { Unapproved, UnapprovedBinding } from '../api/unapproved.js';
import { conditionOf, conditionState, type ConditionState } from '../model/conditions.js';
import { formatSubject, type Subject } from '../rbac/subject.js';
import { count } from '../util/text.js';
import { shellWord } from './escape.js';
import type { Section } from './report.js';
import { describeTime } from './time.js';

const TOOLS: Record<Attempt['installer'], string> = {
  Helm: ' with Helm',
  Flux: ' through Flux',
  ArgoCD: ' through Argo CD',
  OLM: ' through OLM',
  kubectl: ' with kubectl',
  Other: '',
};

/** Who tried the last write that the guard held, and what became of it. */
export function describeAttempt({ by, at, installer, object, admitted }: Attempt): string {
  if (object.kind === 'InstallPlan')
    return `OLM made the InstallPlan ${object.name} on ${describeTime(at)}, and the gate held it.`;
  const what = object.kind === 'Release' ? `the release ${object.name}` : `${object.kind} ${keyOf(object)}`;
  const when = `${TOOLS[installer]} on ${describeTime(at)}`;
  return admitted
    ? `${by} wrote ${what}${when}. It went through, since the namespace only warns.`
    : `${by} tried to write ${what}${when}, and the guard held it.`;
}

/** Flux and Argo CD stop retrying, so each has to be told. The names come from the held object, which anyone may write. */
function resumeCommand({ installer, source }: Attempt): string | undefined {
  if (!source) return undefined;
  const name = shellWord(source.name.replace(/^-+/, ''));
  const where = source.namespace ? ` --namespace=${shellWord(source.namespace)}` : '';
  if (installer === 'Flux' && source.kind === 'HelmRelease')
    return `flux reconcile helmrelease ${name}${where} --reset`;
  if (installer === 'Flux' && source.kind === 'Kustomization') return `flux reconcile kustomization ${name}${where}`;
  if (installer !== 'ArgoCD') return undefined;
  return `argocd app sync ${source.namespace ? `${shellWord(source.namespace.replace(/^-+/, ''))}/` : ''}${name}`;
}

const RESUMING: Record<Attempt['installer'], string> = {
  Helm: 'run the same helm command again.',
  kubectl: 'run the same kubectl command again.',
  Flux: 'reconcile the HelmRelease with --reset, since Flux may have stopped retrying.',
  ArgoCD: 'sync the Application again, since Argo CD may have stopped retrying.',
  OLM: 'wait for OLM, which retries by itself.',
  Other: 'make the same change again.',
};

/** How to make the installer go on. Nothing if the write went through, or the gate will let it. */
export function resumeLines({ spec: { attempt } }: PermissionRequest, lead = 'To resume'): string[] {
  if (!attempt || attempt.admitted || attempt.object.kind === 'InstallPlan') return [];
  const command = resumeCommand(attempt);
  return [`${lead}, ${command ? `run: ${command}` : RESUMING[attempt.installer]}`];
}

/** What `status` adds for a request in which the guard has held a write. */
export function attemptNotes(request: PermissionRequest): string[] {
  const { attempt } = request.spec;
  if (!attempt) return [];
  const lead = conditionOf(request)?.status === 'True' ? 'If it has not been tried since' : 'Once it is approved';
  return [describeAttempt(attempt), ...resumeLines(request, lead)];
}

export const describeBinding = ({ kind, name, namespace }: UnapprovedBinding['binding']): string =>
  `${kind} ${keyOf({ name, namespace })}`;

export const describeAccess = ({ subject, summary, binding, group }: UnapprovedBinding): string =>
  `${formatSubject(subject as Subject)} can ${summary}, through ${describeBinding(binding)}${group ? ` and the group ${group}` : ''}`;

export function unapprovedCondition(
  { name, namespace }: ObjectMeta,
  unapproved: Unapproved | undefined,
): ConditionState {
  if (!unapproved)
    return conditionState('Unapproved', false, 'AllApproved', 'Its accounts hold nothing that is not approved.');
  const [worst] = unapproved.sample as [UnapprovedBinding];
  const cause = worst.overCeiling ? 'A ceiling forbids that.' : 'Nobody approved that.';
  const more =
    unapproved.count > 1
      ? ` There ${unapproved.count > 2 ? 'are' : 'is'} ${count(unapproved.count - 1, 'more such binding')}.`
      : '';
  return conditionState(
    'Unapproved',
    true,
    worst.overCeiling ? 'OverCeiling' : 'NativeAccess',
    `${describeAccess(worst)}. ${cause}${more} Run: remit status ${name} -n ${namespace}`,
  );
}

const OBSTACLES = {
  'over-budget': 'there are more roles and bindings than the controller keeps for one namespace',
  'too-complex': 'its roles and approvals overlap in too many ways',
};

export const unapprovedNotChecked = (obstacle: keyof typeof OBSTACLES): ConditionState =>
  conditionState(
    'Unapproved',
    true,
    'NotChecked',
    `Whether its accounts hold more than is approved is not known: ${OBSTACLES[obstacle]}.`,
  );

function adviceOn(sample: readonly UnapprovedBinding[], name: string, namespace: string): string {
  const revoke = `remit revoke ${name} -n ${namespace}`;
  if (sample.every(({ overCeiling }) => overCeiling))
    return `Raise the ceiling, or take the access away with: ${revoke}`;
  if (sample.every(({ group }) => group !== undefined && !group.endsWith(`:${namespace}`)))
    return 'Every account holds this. Change the binding, or accept it with: remit adopt -A';
  return `Take it away with "${revoke} --unapproved", or accept it with "remit adopt -n ${namespace}".`;
}

export function unapprovedSection({ metadata: { name, namespace }, spec, status }: PermissionRequest): Section[] {
  if (!status?.unapproved) return [];
  const { sample, count: total } = status.unapproved;
  const left = total > sample.length ? `There are ${count(total - sample.length, 'more binding')}. ` : '';
  const advice = adviceOn(sample, spec.approvedAs ?? name, namespace!);
  return [
    {
      heading: 'Unapproved access',
      lines: sample.map((each) => ({
        mark: each.risk ?? 'can',
        text: `${describeAccess(each)} (${each.role})${each.overCeiling ? ', above a ceiling' : ''}`,
      })),
      more: `${left}${advice}`,
    },
  ];
}
