// The first door: the record that Helm creates before it applies anything of a release.
import type { GuardMode } from '../../api/names.js';
import { NAMESPACE, type DataObject } from '../../api/objects.js';
import { originOfRelease } from '../../model/origin.js';
import { mergeGrants } from '../../rbac/grant.js';
import type { Subject } from '../../rbac/subject.js';
import { decodeRelease } from '../../sources/helm-release.js';
import type { Decision } from '../admission/decision.js';
import { accountOfNamespace } from '../runtime/accounts.js';
import { answer, objection, type Guard, type Knock } from './door.js';
import { awaitNamespaces } from './freshness.js';
import { strictest } from './guarded.js';
import { objectHash, policyHash, RELEASE_LIFETIME_MS, type AdmittedRelease, type Entry } from './journal-entries.js';
import { accountsIn } from './rbac-versions.js';
import { contentsOf, type ReleaseContents } from './release-contents.js';
import { hasGrants, modeTouchedBy, selfApproval } from './self-approval.js';
import type { Verdict } from './verdict.js';

/** All releases share one part of the journal, so that they never crowd out writes. */
const RELEASES_ACCOUNT = '(releases)';

/** What the later checks must know, if anything, to let the release's own writes through as this one does. */
function entryFor(
  { context, guarded }: Guard,
  release: Pick<AdmittedRelease, 'by' | 'name' | 'namespace'>,
  contents: ReleaseContents,
  { alreadyHeld }: Verdict,
): Entry | undefined {
  const { roles, bindings } = contents.change;
  // Helm may take a permission from one role before it gives it to another, or delete a hook before it makes it again.
  const held = mergeGrants(alreadyHeld.filter(({ subject }) => guarded.wardOf(subject)));
  const isElsewhere = (subject: Subject): boolean =>
    accountsIn(subject) !== release.namespace && guarded.wardOf(subject) !== undefined;
  const hooksReachOut = bindings.some(({ isRecreated, subjects }) => isRecreated && subjects.some(isElsewhere));
  // A release with grants of its own may have a namespace, but may not take the guard off it.
  const mayUnguard = !hasGrants(contents);
  const policies = [
    ...contents.policies.filter(({ object }) => mayUnguard || object.kind !== NAMESPACE.kind),
    ...contents.requests.filter(({ object }) => modeTouchedBy(guarded, object, contents.namespace) === 'enforce'),
  ];
  const hooks = new Set(contents.hooks);
  if (held.length === 0 && !hooksReachOut && policies.length === 0) return undefined;
  const objects = [
    ...roles.map(({ key }) => objectHash(false, key)),
    ...bindings.map(({ key }) => objectHash(true, key)),
    ...policies.map((each) => policyHash(each.object, contents.namespace, hooks.has(each) ? undefined : release.name)),
  ];
  const since = context.client.serverTime();
  return {
    account: RELEASES_ACCOUNT,
    since,
    until: since + RELEASE_LIFETIME_MS,
    release: { ...release, objects, held },
  };
}

/** A release outside the guard that cannot be checked goes through, since it still meets the second door. */
export async function admitRelease(guard: Guard, knock: Knock<DataObject>): Promise<Decision> {
  const { context, guarded, judge } = guard;
  const { client, caches } = context;
  const { object: record, user, dryRun, stake, signal } = knock;
  const storedIn = record.metadata.namespace!;
  const account = accountOfNamespace(storedIn);
  if (knock.isInEnforced && guarded.ward(storedIn)?.mode !== 'enforce')
    await awaitNamespaces(client, caches, [storedIn], signal);
  stake.mode = guarded.ward(storedIn)?.mode;

  const release = await judge.compute(account, () => decodeRelease(record), signal);
  const { name, namespace } = release;
  if (!caches.namespaces.get(namespace)) await awaitNamespaces(client, caches, [namespace], signal);
  const modeNow = (): GuardMode | undefined => strictest(guarded.ward(storedIn)?.mode, guarded.ward(namespace)?.mode);
  stake.mode = modeNow();
  const contents = await judge.compute(account, () => contentsOf(release), signal);
  const objectToSelfApproval = (): Decision | undefined => {
    const own = selfApproval(guard, contents, modeNow());
    return own && objection(own.mode, knock, own.message);
  };
  const objected = objectToSelfApproval();
  if (objected && !objected.allowed) return objected;

  // Helm may be about to make the namespace, and then only the record's own can hold a request.
  const home = caches.namespaces.get(namespace) ? namespace : storedIn;
  const { change, marks } = contents;
  const ruling = await judge.rule({
    account,
    write: () => ({ change, releaseNamespace: home, releaseMode: modeNow() }),
    entry: (verdict) => (dryRun ? undefined : entryFor(guard, { by: user, name, namespace: home }, contents, verdict)),
    signal,
  });
  const decision = await answer(guard, knock, ruling, {
    origin: originOfRelease({ name, namespace: storedIn }, marks),
    object: { kind: 'Release', name, namespace },
    release: () => ({ version: release.chart.version?.slice(0, 128), crds: contents.crds() }),
  });
  // The ruling may rest on an approval that the cache has only just heard of.
  return decision.allowed ? (objectToSelfApproval() ?? decision) : decision;
}
