// What the guard says to an installer. Each message is one line, since it ends up in a status or a warning.
import { risksOf } from '../analysis/risks.js';
import type { Attempt } from '../api/attempt.js';
import type { KubeObject, ObjectMeta } from '../api/objects.js';
import { grantOfGain, type HeldGain, type HeldRequest } from '../model/held-gain.js';
import { includesScope, scopeOf, type Scope } from '../model/scope.js';
import { coversAlone } from '../rbac/algebra.js';
import { unlessTooComplex } from '../rbac/budget.js';
import { minimizeGrants, type Grant } from '../rbac/grant.js';
import type { PolicyRule } from '../rbac/rule.js';
import { formatSubject, subjectKey, type Subject } from '../rbac/subject.js';
import { groupBy } from '../util/collections.js';
import { count, listOf } from '../util/text.js';
import { describeRejection } from './answers.js';
import { printable } from './escape.js';
import { approveCommand } from './request-conditions.js';
import { describeRule, describeSubject, placeOf } from './words.js';

export type HoldEffect = 'held' | 'would-hold' | 'warned';

interface Hold {
  effect: HoldEffect;
  object: Attempt['object'];
  gains: readonly HeldGain[];
  requests: readonly HeldRequest[];
  isRecorded: boolean;
}

const SHOWN = 3;
const RULE_LENGTH = 160;

const lowerFirst = (text: string): string => text.replace(/^Whoever/, 'whoever');

interface Permission {
  subject: Subject;
  scope: Scope;
  rule: PolicyRule;
}

const saysToo = (wide: Permission, narrow: Permission): boolean =>
  subjectKey(wide.subject) === subjectKey(narrow.subject) &&
  includesScope(wide.scope, narrow.scope) &&
  coversAlone(wide.rule, [narrow.rule]);

/** Such as "ServiceAccount a/b could read secrets in the cluster (critical)", worst first. */
function worstOf(written: readonly Grant[]): string {
  const grants = unlessTooComplex(() => minimizeGrants(written)) ?? written;
  const risky = (unlessTooComplex(() => risksOf(grants)) ?? []).flatMap((finding) =>
    finding.subject && finding.rules?.[0]
      ? [{ subject: finding.subject, scope: scopeOf(finding), rule: finding.rules[0], level: finding.level }]
      : [],
  );
  const plain = grants.flatMap((grant) =>
    grant.rules.map((rule) => ({ subject: grant.subject, scope: scopeOf(grant), rule, level: undefined })),
  );
  const candidates = [...risky.slice(0, 50), ...plain.slice(0, 50)];
  const shown = candidates
    .filter((each, at) => !candidates.slice(0, at).some((earlier) => saysToo(earlier, each)))
    .slice(0, SHOWN)
    .map((each) => ({
      who: lowerFirst(describeSubject(each.subject)),
      what: `${describeRule(each.rule, 3).slice(0, RULE_LENGTH)} ${placeOf(each)}`,
      level: each.level,
    }));
  const parts = [...groupBy(shown, ({ who }) => who)].map(
    ([who, same]) => `${who} could ${same.map(({ what, level }) => (level ? `${what} (${level})` : what)).join('; ')}`,
  );
  return `${parts.join('; ')}${plain.length > shown.length ? `; ${count(plain.length, 'rule')} in all` : ''}`;
}

function describeGains(gains: readonly HeldGain[]): string[] {
  const grantsOf = (field: 'missing' | 'removed'): Grant[] =>
    gains.filter((gain) => gain[field].length > 0).map((gain) => ({ ...grantOfGain(gain), rules: gain[field] }));
  const [missing, removed] = [grantsOf('missing'), grantsOf('removed')];
  const ceilings = [...new Set(gains.flatMap((gain) => (gain.removed.length > 0 ? gain.ceilings : [])))];
  const remits = gains.find(({ remitsObject }) => remitsObject);
  return [
    remits &&
      `${remits.remitsObject} is a name of Remit's own, so it cannot give anything to ${formatSubject(remits.subject)}.`,
    removed.length > 0 && `This is above ${listOf(ceilings, 3)}, which no approval changes: ${worstOf(removed)}.`,
    missing.length > 0 && `Nobody has approved this: ${worstOf(missing)}.`,
  ].filter((sentence) => typeof sentence === 'string');
}

function describeNextStep({ name, namespace, rejection, failure }: HeldRequest, isApprovable: boolean): string {
  if (failure?.kind === 'not-written') return `The request ${namespace}/${name} was not stored: ${failure.cause}.`;
  if (failure?.kind === 'too-large') return 'It is more than one request can list; approve it with remit lock.';
  if (failure) return `Too many requests wait in namespace ${namespace}. Run: remit status -n ${namespace}`;
  if (rejection) return `${describeRejection(rejection)} Run: remit status ${name} -n ${namespace}`;
  return `Run: ${isApprovable ? approveCommand(namespace, name) : `remit status ${name} -n ${namespace}`}`;
}

export function describeHold({ effect, object, gains, requests, isRecorded }: Hold): string {
  const what = object.kind === 'Release' ? `the release ${object.name}` : `${object.kind} ${object.name}`;
  const opening = {
    held: `Remit holds ${what}.`,
    'would-hold': `Remit will hold ${what} when it is applied.`,
    warned: `Remit lets ${what} through, since the guard only warns here.`,
  }[effect];
  const isApprovable = gains.every(({ removed }) => removed.length === 0);
  const steps = isRecorded ? requests.slice(0, SHOWN).map((request) => describeNextStep(request, isApprovable)) : [];
  const more = isRecorded && requests.length > SHOWN ? ['For the other requests, run: remit status -A'] : [];
  return printable([opening, ...describeGains(gains), [...steps, ...more].join(' ; ')].join(' ').trim());
}

export const OVERLAPS =
  'Remit holds this for now: together with another write that may still be stored, it would give a guarded account what nobody has approved. Try again in a minute.';

export const TOO_BUSY = 'too many roles and bindings are being written at once; try again';

export const describeUnchecked = (what: string, cause?: string): string =>
  printable(`Remit could not check this ${what}${cause ? `: ${cause.slice(0, 500)}` : ''}.`);

const ownDecision = (detail: string): string =>
  printable(`Remit does not let a release decide on its own grants, and ${detail}.`);

export function describeSelfApproval(release: string, { kind, metadata }: KubeObject): string {
  const what =
    kind === 'Namespace'
      ? `changes Remit's labels on namespace ${metadata.name}`
      : `holds the ${kind} ${metadata.name}`;
  return ownDecision(`${release} ${what}. Apply that apart from the release`);
}

export const describeEarlierApproval = (release: string, { kind, metadata: { name, namespace } }: KubeObject): string =>
  ownDecision(
    `an earlier version of ${release} brought the ${kind} ${name} in namespace ${namespace}. Delete that, and approve apart from the release`,
  );

export const describeHookApproval = (release: string, { kind, metadata }: KubeObject): string =>
  ownDecision(
    `${release} holds the ${kind} ${metadata.name} as a hook, which its next version could use. Apply that apart from the release`,
  );

export const describeOwnRequest = (approval: KubeObject, { kind, metadata }: KubeObject): string =>
  ownDecision(
    `its ${approval.kind} ${approval.metadata.name} would answer the ${kind} ${metadata.name}, which came with the chart. Approve that apart from the release`,
  );

export function describeUnrecorded({ kind, metadata: { name } }: KubeObject): string {
  const what =
    kind === 'Namespace'
      ? `change Remit's labels on namespace ${name}. Keep them in the chart as they are, or change them with kubectl`
      : `write the ${kind} ${name}, which is in no release that Remit has just checked. Take it out of crds/, or apply it with kubectl`;
  return ownDecision(`Helm tried to ${what}`);
}

export const describeHeldImage = (account: Subject, { name, namespace }: ObjectMeta): string =>
  printable(
    `Remit holds this image for a minute: it has just held new permissions for ${formatSubject(account)}, which the new version may need. Run: ${approveCommand(namespace!, name)}`,
  );
