// What a change to templates or Organizations would do, worked out by the controller's own model.
import * as z from 'zod';
import { DEFINITIONS } from '../api/definitions.js';
import { keyOf, type Kind, type KubeObject } from '../api/objects.js';
import { ORGANIZATION, ORGANIZATION_ROLE_TEMPLATE, PROJECT_ROLE_TEMPLATE } from '../api/tenancy-kinds.js';
import { KINDS, type Feeds } from '../controller/runtime/caches.js';
import { ClusterView } from '../controller/runtime/cluster-view.js';
import { holdersIn } from '../controller/tenancy/access.js';
import { underCeiling } from '../controller/tenancy/ceiling-cut.js';
import { TenancyModel, tenantScopeOf } from '../controller/tenancy/model.js';
import type { KubeClient } from '../kube/client.js';
import type { Listener } from '../kube/informer.js';
import type { Effect, Impact } from '../model/impact.js';
import { missing } from '../rbac/algebra.js';
import type { PolicyRule } from '../rbac/rule.js';
import { formatSubject } from '../rbac/subject.js';
import { hasKind, type Manifest } from '../sources/manifest.js';
import { readSource } from '../sources/read.js';
import { validate } from '../sources/validate.js';
import { groupBy } from '../util/collections.js';
import { RemitError } from '../util/errors.js';
import { listOwn } from './application.js';

const CHANGEABLE = [ORGANIZATION, ORGANIZATION_ROLE_TEMPLATE, PROJECT_ROLE_TEMPLATE];
const READ = Object.entries(KINDS).filter(([name]) =>
  /^(organization|project|namespaces|clusterRoles$)/.test(name),
) as [keyof Feeds, Kind][];

type Holdings = Map<
  string,
  Pick<Effect, 'organization' | 'who' | 'isRole'> & { namespace: string; rules: PolicyRule[][] }
>;

export async function impactOfFile(
  client: KubeClient,
  file: string,
  namespace: string,
  deleting: boolean,
): Promise<Impact> {
  const { manifests } = await readSource(file, { namespace });
  const effects = await effectsOf(client, manifests, namespace, deleting);
  const losing = effects.filter(({ lost }) => lost.length > 0);
  // Roles of one name in two organizations are two roles, but a subject is the same everywhere.
  const roles = new Set(losing.filter(({ isRole }) => isRole).map(({ organization, who }) => `${organization} ${who}`));
  const subjects = new Set(losing.filter(({ isRole }) => !isRole).map(({ who }) => who));
  return { effects, losers: { roles: roles.size, subjects: subjects.size } };
}

async function effectsOf(
  client: KubeClient,
  changes: readonly Manifest[],
  namespace: string,
  deleting: boolean,
): Promise<Effect[]> {
  const before = (await Promise.all(READ.map(([, kind]) => listOwn(client, kind)))).flat();
  const after = new Map(before.map((object) => [`${object.kind} ${keyOf(object.metadata)}`, object]));
  for (const manifest of changes) {
    const kind = CHANGEABLE.find(({ group, kind: name }) => hasKind(manifest, group, name));
    if (!kind)
      throw new RemitError(`impact takes templates and Organizations, not a ${manifest.object.kind}`, {
        at: manifest.at,
      });
    const metadata = {
      ...manifest.object.metadata,
      namespace: kind.namespaced ? (manifest.object.metadata.namespace ?? namespace) : undefined,
    };
    const key = `${kind.kind} ${keyOf(metadata)}`;
    if (deleting && !after.delete(key)) throw new RemitError(`${key} does not exist`, { at: manifest.at });
    if (deleting) continue;
    const stated = { ...manifest.object, metadata: { ...metadata, uid: after.get(key)?.metadata.uid ?? key } };
    // An Organization's file may leave its owners to the webhook.
    const owners =
      kind === ORGANIZATION ? (after.get(key) as { spec?: { owners?: unknown } } | undefined)?.spec?.owners : undefined;
    const spec = owners ? { owners, ...(manifest.object.spec as object) } : manifest.object.spec;
    after.set(key, {
      ...stated,
      ...validate(
        z.object({ spec: DEFINITIONS.find((each) => each.kind === kind.kind)!.spec }),
        { spec },
        manifest.locate,
      ),
    });
  }

  const [was, willBe] = [holdingsOf(before), holdingsOf([...after.values()])];
  // Thousands of namespaces share a few lists of rules, so each list is read once and each pair compared once.
  const texts = new Map<PolicyRule[], string>();
  const textOf = (rules: PolicyRule[]): string =>
    texts.get(rules) ?? texts.set(rules, JSON.stringify(rules)).get(rules)!;
  const differences = new Map<string, Pick<Effect, 'lost' | 'gained'>>();
  const effects = [...new Map([...was, ...willBe])].flatMap(
    ([key, { organization, who, isRole, namespace: place }]) => {
      const [old = [], current = []] = [was, willBe].map((holdings) => holdings.get(key)?.rules);
      const [oldText, currentText] = [old, current].map((lists) => lists.map(textOf).join());
      if (oldText === currentText) return [];
      const pair = `${oldText} ${currentText}`;
      if (!differences.has(pair))
        differences.set(pair, {
          lost: missing(old.flat(), current.flat()),
          gained: missing(current.flat(), old.flat()),
        });
      const { lost, gained } = differences.get(pair)!;
      return lost.length + gained.length > 0 ? [{ organization, who, isRole, namespace: place, lost, gained }] : [];
    },
  );
  return [...groupBy(effects, ({ namespace: _, ...rest }) => JSON.stringify(rest)).values()].map((same) => {
    const { namespace: _, ...effect } = same[0]!;
    return { ...effect, namespaces: same.map((each) => each.namespace).sort() };
  });
}

/** What each role and each person holds in each tenant's namespace. */
function holdingsOf(objects: readonly KubeObject[]): Holdings {
  const listeners = new Map(READ.map(([, { kind }]) => [kind, [] as Listener<KubeObject>[]]));
  const feeds = Object.fromEntries(
    READ.map(([name, { kind }]) => [
      name,
      { subscribe: (listener: Listener<KubeObject>) => listeners.get(kind)!.push(listener) },
    ]),
  ) as unknown as Feeds;
  const model = new TenancyModel(feeds, new ClusterView(feeds), () => '');
  for (const object of objects) for (const listener of listeners.get(object.kind)!) listener(undefined, object);

  const holdings: Holdings = new Map();
  for (const { metadata } of objects.filter(({ kind }) => kind === ORGANIZATION.kind)) {
    const organization = model.organization(metadata.name);
    if (!organization) continue;
    const ceilings = model.ceilingsOf(organization);
    for (const place of model.placesOf(organization))
      for (const { role, subjects } of holdersIn(model, place)) {
        const { acceptedRules } = underCeiling(model.rulesOf(role, place), ceilings[tenantScopeOf(place)]);
        const { namespace } = place;
        for (const [index, who] of [`${role.source} ${role.name}`, ...subjects.map(formatSubject)].entries()) {
          const key = `${namespace} ${who}`;
          if (!holdings.has(key))
            holdings.set(key, { organization: metadata.name, who, isRole: index === 0, namespace, rules: [] });
          holdings.get(key)!.rules.push(acceptedRules);
        }
      }
  }
  return holdings;
}
