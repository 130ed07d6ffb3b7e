import { referredRole } from '../api/rbac-builders.js';
import { installed } from '../analysis/cut/output.js';
import type { Package } from '../analysis/package.js';
import { rulesOfRole, writtenRules } from '../analysis/uses.js';
import { CLUSTER_ROLE, ROLE } from '../api/objects.js';
import { whoAmI } from '../cluster/access-review.js';
import { kindFinder } from '../cluster/apply.js';
import { Holdings } from '../cluster/holdings.js';
import { ignoring, type KubeClient } from '../kube/client.js';
import type { Unchecked, VerifyResult } from '../model/queries.js';
import { isSelectedNamespaces, type Permissions } from '../model/unresolved.js';
import { missing } from '../rbac/algebra.js';
import { mergeGrants, type Grant } from '../rbac/grant.js';
import { EVERYTHING, type PolicyRule } from '../rbac/rule.js';
import { userInfoOf, type Subject } from '../rbac/subject.js';
import { RBAC_GROUP } from '../rbac/verbs.js';
import type { Manifest } from '../sources/manifest.js';
import { groupBy } from '../util/collections.js';

export interface Shortfall {
  missing: (Grant & { reason?: string })[];
  unchecked: Unchecked[];
}

/** Whether a package's accounts hold what it lists or, as its installer, whether the caller may apply it. */
export async function verifyPackage(
  client: KubeClient,
  pkg: Package,
  asInstaller: boolean,
): Promise<Shortfall & { result: VerifyResult }> {
  const shortfall = await (asInstaller
    ? verifyInstaller(client, pkg, installed(pkg.manifests))
    : verifyAccounts(client, pkg));
  if (shortfall.missing.length > 0) return { ...shortfall, result: 'lacking' };
  return { ...shortfall, result: shortfall.unchecked.length > 0 ? 'undecided' : 'held' };
}

/** What of `grants` their subjects do not hold now, through any binding or authorizer. */
async function lackingGrants(client: KubeClient, grants: readonly Grant[]): Promise<Grant[]> {
  const results = await Promise.all(grants.map(async (grant) => ({ ...grant, rules: await lackingOf(client, grant) })));
  return results.filter(({ rules }) => rules.length > 0);
}

async function lackingOf(client: KubeClient, { subject, namespace, rules }: Grant): Promise<PolicyRule[]> {
  if (subject.kind.endsWith('Role'))
    return missing(rules, (await client.get(subject.kind === 'Role' ? ROLE : CLUSTER_ROLE, subject))?.rules ?? []);
  const { user, groups } = userInfoOf(subject);
  return new Holdings(client, { username: user, groups }).lacking(rules, namespace);
}

export async function verifyAccounts(client: KubeClient, { grants, unresolved }: Permissions): Promise<Shortfall> {
  const wanted = [...grants];
  const unchecked: Unchecked[] = [];
  for (const item of unresolved) {
    if (isSelectedNamespaces(item)) unchecked.push({ type: 'selector', item });
    if (item.kind !== 'role') continue;
    const {
      role: { kind, name },
      subject,
      namespace,
    } = item;
    const role = await client.get(kind === 'Role' ? ROLE : CLUSTER_ROLE, { name, namespace: namespace ?? undefined });
    if (role) wanted.push({ subject, namespace, rules: role.rules ?? [] });
    else unchecked.push({ type: 'absent-role', subject, role: item.role });
  }
  return { missing: await lackingGrants(client, mergeGrants(wanted)), unchecked };
}

/** All that the caller lacks to apply `manifests`, with the checks that RBAC makes against escalation. */
export async function verifyInstaller(
  client: KubeClient,
  pkg: Package,
  manifests: readonly Manifest[],
  serverSide = false,
): Promise<Shortfall> {
  const [kindOf, me] = await Promise.all([kindFinder(client, pkg.customResources), whoAmI(client)]);
  const subject: Subject = { kind: 'User', name: me.username ?? '' };
  const holdings = new Holdings(client);
  const shortfall: Shortfall = { missing: [], unchecked: [] };
  const need = async (rules: readonly PolicyRule[], namespace: string | null, reason: string): Promise<void> => {
    const lacking = await holdings.lacking(rules, namespace);
    if (lacking.length > 0) shortfall.missing.push({ subject, namespace, rules: lacking, reason });
  };
  const mayEscape = (verb: string, resource: string, name: string, namespace: string | null): Promise<boolean> =>
    holdings.holds({ apiGroups: [RBAC_GROUP], resources: [resource], resourceNames: [name], verbs: [verb] }, namespace);

  for (const manifest of manifests) {
    const { object } = manifest;
    const { name } = object.metadata;
    const title = `${object.kind} ${name}`;
    const kind = kindOf(object);
    if (!kind) {
      shortfall.unchecked.push({ type: 'not-served', apiVersion: object.apiVersion, kind: object.kind, name });
      continue;
    }
    const namespace = kind.namespaced ? object.metadata.namespace || pkg.placement.namespace : null;
    const exists = Boolean(await client.get(kind, { name, namespace: namespace ?? undefined }).catch(ignoring(403)));
    const on = (verb: string, resourceName: string): PolicyRule => ({
      apiGroups: [kind.group],
      resources: [kind.plural],
      resourceNames: [resourceName],
      verbs: [verb],
    });
    for (const rule of [
      on('get', name),
      ...(exists || serverSide ? [on('patch', name)] : []),
      ...(exists ? [] : [on('create', serverSide ? name : '')]),
    ])
      if (!(await holdings.holds(rule, namespace)))
        shortfall.missing.push({
          subject,
          namespace,
          rules: [{ ...rule, resourceNames: undefined }],
          reason: 'to apply the objects',
        });

    const role = pkg.roles.find((each) => each.manifest === manifest);
    if (role && !(await mayEscape('escalate', kind.plural, exists || serverSide ? name : '', namespace)))
      await need(role.selectors ? EVERYTHING : writtenRules([role]), namespace, `or escalate, to write ${title}`);

    const roleRef = pkg.bindings.find((each) => each.manifest === manifest)?.roleRef;
    if (!roleRef || (await mayEscape('bind', `${roleRef.kind.toLowerCase()}s`, roleRef.name, namespace))) continue;
    const ref = referredRole({ roleRef, namespace });
    const isOwn = pkg.roles.some((each) => each.name === ref.name && each.namespace === ref.namespace);
    const live = isOwn ? undefined : await client.get(ref.namespace ? ROLE : CLUSTER_ROLE, ref).catch(ignoring(403));
    const rules = live?.rules ?? rulesOfRole(pkg.roles, ref);
    if (rules) await need(rules, namespace, `or bind, to write ${title}`);
    else
      shortfall.missing.push({
        subject,
        namespace,
        rules: [
          {
            apiGroups: [RBAC_GROUP],
            resources: [`${roleRef.kind.toLowerCase()}s`],
            resourceNames: [ref.name],
            verbs: ['bind'],
          },
        ],
        reason: `to write ${title}, whose role cannot be read`,
      });
  }
  const byReason = [...groupBy(shortfall.missing, ({ reason }) => reason)];
  return {
    ...shortfall,
    missing: byReason.flatMap(([reason, same]) => mergeGrants(same).map((grant) => ({ ...grant, reason }))),
  };
}
