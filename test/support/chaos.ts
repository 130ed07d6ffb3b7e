// Seeded random changes, beside a model of the design that shares no code with the controller.
import fc from 'fast-check';
import { PERMISSION_APPROVAL, PERMISSION_CEILING, PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from '../../src/api/objects.js';
import * as kinds from '../../src/api/tenancy-kinds.js';
import { ignoring } from '../../src/kube/client.js';
import { rule, user } from './manifests.js';

const RESOURCES = ['pods', 'secrets', 'services'];
const VERBS = ['get', 'delete'];
/** Many approvals would come to cover everything, and a long run would then test little and keep growing. */
const MOST_APPROVALS = 5;
const QUESTIONS = RESOURCES.flatMap((resource) => VERBS.map((verb) => ({ verb, resource })));

const matches = (rules, { verb, resource }) =>
  rules.some(
    ({ verbs, resources }) =>
      (verbs.includes(verb) || verbs.includes('*')) && (resources.includes(resource) || resources.includes('*')),
  );

export function randomness(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 200_000 });
  let at = 0;
  const below = (limit) => numbers[at++ % numbers.length] % limit;
  const pick = (values) => values[below(values.length)];
  const some = (values) => values.filter(() => below(2) === 0);
  const rules = () =>
    Array.from({ length: 1 + below(3) }, () => rule(pick([...VERBS, '*']), pick([...RESOURCES, ...RESOURCES, '*'])));
  return { below, pick, some, rules };
}

/** The questions on which the authorizer and `expected` differ. */
async function disagreements(cluster, subjects, namespaces, expected) {
  const cases = subjects.flatMap((subject) =>
    namespaces.flatMap((namespace) => QUESTIONS.map((question) => ({ subject, namespace, question }))),
  );
  const answers = await Promise.all(
    cases.map(({ subject, namespace, question }) => cluster.can(subject, question.verb, question.resource, namespace)),
  );
  const judged = cases.map((each, at) => ({
    ...each,
    granted: answers[at],
    expected: expected(each.subject, each.namespace, each.question),
  }));
  return { wrong: judged.filter((each) => each.granted !== each.expected), granted: answers.filter(Boolean).length };
}

export async function approvalChaos(cluster, random) {
  const targets = ['target-a', 'target-b', 'target-c'];
  await cluster.namespaces(...targets);
  const apps = [await cluster.application(undefined, 'home-a'), await cluster.application(undefined, 'home-b')].map(
    (app) => ({ ...app, spec: {}, approvals: new Map(), everApproved: [] }),
  );
  const namespaces = [...targets, ...apps.map(({ namespace }) => namespace)];
  const ceilings = new Map();

  const entries = () => {
    const listed = random.some(targets);
    const entry = () => ({ serviceAccountName: 'app', rules: random.rules() });
    return {
      permissions: random.some([entry(), { ...entry(), namespaces: listed.length > 0 ? listed : targets }]),
      clusterPermissions: random.below(3) === 0 ? [entry()] : [],
    };
  };
  const wide = (set, question) => (set.clusterPermissions ?? []).some(({ rules }) => matches(rules, question));
  const local = (set, home, namespace, question) =>
    (set.permissions ?? []).some(
      ({ rules, namespaces: listed = [home] }) => listed.includes(namespace) && matches(rules, question),
    );
  const under = (namespace, field, question) =>
    !ceilings.has(namespace) || matches(ceilings.get(namespace)[field], question);
  const approvedBy = (sets, home, namespace, question) =>
    sets.some((set) => wide(set, question) || local(set, home, namespace, question));

  function expected(subject, namespace, question) {
    const { spec, namespace: home, approvals } = apps.find((app) => app.subject === subject);
    const approved = [...approvals.values()];
    if (
      wide(spec, question) &&
      approved.some((set) => wide(set, question)) &&
      under(home, 'maximumClusterPermissions', question)
    )
      return true;
    return (
      local(spec, home, namespace, question) &&
      approvedBy(approved, home, namespace, question) &&
      [home, namespace].every((where) => under(where, 'maximumPermissions', question))
    );
  }

  let serial = 0;
  const revoke = (app) => {
    const name = random.pick([...app.approvals.keys(), 'none']);
    app.approvals.delete(name);
    return () => cluster.admin.delete(PERMISSION_APPROVAL, { name, namespace: app.namespace });
  };
  const steps = [
    (app) => {
      const spec = (app.spec = { ...entries(), keepPreviousFor: '0' });
      if (random.below(2) === 0) {
        // An edit in place that is approved at once, so that no earlier revision is kept.
        const [name, set] = [
          `r${serial++}`,
          { permissions: spec.permissions, clusterPermissions: spec.clusterPermissions },
        ];
        app.approvals.set(name, set);
        app.everApproved.push(set);
        return async () => {
          await app.approve(set, cluster.admin, { name }).catch(ignoring(409));
          await app.update(spec);
          await app.ready();
        };
      }
      // An upgrade that waits keeps the last approved revision, which the formula alone does not know of.
      return () => cluster.admin.delete(PERMISSION_REQUEST, app.ref).then(() => app.update(app.spec));
    },
    ...Array(2).fill((app) => {
      const [name, set] = [
        `r${serial++}`,
        random.below(2) === 0
          ? { permissions: app.spec.permissions, clusterPermissions: app.spec.clusterPermissions }
          : entries(),
      ];
      app.approvals.set(name, set);
      app.everApproved.push(set);
      return () => app.approve(set, cluster.admin, { name }).catch(ignoring(409));
    }),
    ...Array(2).fill(revoke),
    () => {
      const name = random.pick(namespaces);
      if (ceilings.delete(name)) return () => cluster.admin.delete(PERMISSION_CEILING, { name });
      if (random.below(2) === 0)
        ceilings.set(name, { maximumPermissions: random.rules(), maximumClusterPermissions: random.rules() });
      return async () => ceilings.has(name) && cluster.ceiling(name, ceilings.get(name));
    },
    () => drift(cluster, random, 'remit:home-'),
  ];

  return {
    /** Changes the model, and returns the write that makes the same change. The write may be retried. */
    step() {
      const app = random.pick(apps);
      return (app.approvals.size < MOST_APPROVALS ? random.pick(steps) : revoke)(app);
    },
    compare: () =>
      disagreements(
        cluster,
        apps.map(({ subject }) => subject),
        namespaces,
        expected,
      ),
    /** What one recorded state of RBAC grants that no approval ever listed. */
    neverApproved: (rulesIn) =>
      apps.flatMap((app) =>
        namespaces.flatMap((namespace) =>
          QUESTIONS.filter(
            (question) =>
              matches(rulesIn(app.subject, namespace), question) &&
              !approvedBy(app.everApproved, app.namespace, namespace, question),
          ),
        ),
      ),
  };
}

/** Deletes or empties one of Remit's objects. */
function drift(cluster, random, prefix) {
  const [choice, deletes] = [random.below(1000), random.below(2) === 0];
  return async () => {
    const objects = await cluster.written(prefix);
    if (objects.length === 0) return;
    const {
      kind: name,
      metadata: { name: objectName, namespace },
      rules,
    } = objects[choice % objects.length];
    const kind = [ROLE, CLUSTER_ROLE, ROLE_BINDING, CLUSTER_ROLE_BINDING].find((each) => each.kind === name);
    const ref = { name: objectName, namespace };
    await (deletes
      ? cluster.admin.delete(kind, ref)
      : cluster.admin.patch(kind, ref, rules ? { rules: [] } : { subjects: [] }).catch(ignoring(404)));
  };
}

export async function tenancyChaos(cluster, random) {
  const people = [0, 1, 2].map((n) => `person-${n}`);
  const orgs = [];
  for (const name of ['red', 'blue'])
    orgs.push({
      ...(await cluster.organization(name, ['one', 'two'])),
      tier: name,
      owners: [`${name}-owner`],
      limit: undefined,
      envs: {},
    });
  /** By kind, namespace and name: the spec of each role, template and binding that exists. */
  const objects = new Map();
  const all = (kind, namespace) =>
    [...objects]
      .filter(([key]) => key.startsWith(`${kind.kind} ${namespace} `))
      .map(([key, spec]) => ({ name: key.split(' ')[2], ...spec }));
  const places = orgs.flatMap((org) => [
    { org, namespace: org.namespace },
    ...['one', 'two'].map((project) => ({ org, project, namespace: org.project(project) })),
  ]);

  function expected(person, namespace, question) {
    const { org, project } = places.find((place) => place.namespace === namespace);
    const scope = project ? 'Project' : 'Organization';
    const selecting = all(kinds.ORGANIZATION_ROLE_TEMPLATE, undefined).filter(
      ({ organizationSelector }) => (organizationSelector?.matchLabels.tier ?? org.tier) === org.tier,
    );
    const templates = selecting.filter(({ scopes }) => scopes.includes(scope));
    if (!templates.some(({ rules }) => matches(rules, question)) || (org.limit && !matches(org.limit, question)))
      return false;

    const projectTemplates = project
      ? all(kinds.PROJECT_ROLE_TEMPLATE, org.namespace).filter(
          ({ projectSelector }) => !projectSelector || org.envs[project] === 'dev',
        )
      : [];
    const shared = [...all(kinds.ORGANIZATION_ROLE, org.namespace), ...templates];
    const local = project ? [...all(kinds.PROJECT_ROLE, namespace), ...projectTemplates] : [];
    const roleOf = ({ roleRef }) =>
      (roleRef.kind === 'ProjectRole' ? local : shared).find(({ name }) => name === roleRef.name);
    const mine = (bindings) => bindings.filter(({ subjects }) => subjects.some(({ name }) => name === person));
    const atThisLevel = mine(all(project ? kinds.PROJECT_ROLE_BINDING : kinds.ORGANIZATION_ROLE_BINDING, namespace));
    const bound = [...atThisLevel, ...mine(all(kinds.ORGANIZATION_ROLE_BINDING, org.namespace))].flatMap(
      (each) => roleOf(each) ?? [],
    );
    const isOwner = org.owners.includes(person);
    const isMember = atThisLevel.some(
      (each) => roleOf(each) ?? selecting.find(({ name }) => name === each.roleRef.name),
    );
    const automatic = [...templates, ...projectTemplates].filter(
      ({ bindTo }) => (bindTo.length > 0 && isOwner) || (bindTo.includes('Everyone') && isMember),
    );
    return [...bound, ...automatic].some(({ rules }) => matches(rules, question));
  }

  const toggle = (kind, namespace, name, spec) => {
    const key = `${kind.kind} ${namespace} ${name}`;
    if (objects.has(key) && random.below(4) === 0) {
      objects.delete(key);
      return () => cluster.admin.delete(kind, { name, namespace });
    }
    objects.set(key, spec);
    return () => cluster.admin.apply(kind, { metadata: { name, namespace }, spec });
  };
  const bindTo = () => random.pick([[], ['Owners'], ['Everyone']]);
  const bindingTo = (kind, names) => {
    const name = random.pick(names);
    return [name, { roleRef: { kind, name }, subjects: random.some(people).map(user) }];
  };
  const project = () => random.pick(['one', 'two']);
  const steps = [
    ...Array(2).fill(() => {
      const organizationSelector = random.pick([
        undefined,
        { matchLabels: { tier: 'red' } },
        { matchLabels: { tier: 'blue' } },
      ]);
      const scopes = random.pick([['Organization'], ['Project'], ['Organization', 'Project']]);
      return toggle(kinds.ORGANIZATION_ROLE_TEMPLATE, undefined, random.pick(['t1', 't2', 't3']), {
        rules: random.rules(),
        scopes,
        bindTo: bindTo(),
        organizationSelector,
      });
    }),
    (org) => toggle(kinds.ORGANIZATION_ROLE, org.namespace, random.pick(['r1', 'r2']), { rules: random.rules() }),
    (org) => toggle(kinds.PROJECT_ROLE, org.project(project()), 'p1', { rules: random.rules() }),
    (org) =>
      toggle(kinds.PROJECT_ROLE_TEMPLATE, org.namespace, 'p2', {
        rules: random.rules(),
        bindTo: bindTo(),
        projectSelector: random.pick([undefined, { matchLabels: { env: 'dev' } }]),
      }),
    (org) =>
      toggle(kinds.ORGANIZATION_ROLE_BINDING, org.namespace, ...bindingTo('OrganizationRole', ['r1', 'r2', 't1'])),
    (org) =>
      toggle(
        kinds.PROJECT_ROLE_BINDING,
        org.project(project()),
        ...(random.below(2) === 0
          ? bindingTo('ProjectRole', ['p1', 'p2'])
          : bindingTo('OrganizationRole', ['r1', 't2'])),
      ),
    (org) => {
      Object.assign(org, {
        tier: random.pick(['red', 'blue']),
        owners: [random.pick(people)],
        limit: random.below(3) === 0 ? random.rules() : undefined,
      });
      const patch = {
        metadata: { labels: { tier: org.tier } },
        spec: { owners: org.owners.map(user), maximumPermissions: org.limit ?? null },
      };
      return () => cluster.admin.patch(kinds.ORGANIZATION, org, patch);
    },
    (org) => {
      const name = project();
      const env = (org.envs[name] = random.pick(['dev', 'prod']));
      return () =>
        cluster.admin.patch(kinds.PROJECT, { name, namespace: org.namespace }, { metadata: { labels: { env } } });
    },
    () => drift(cluster, random, 'remit:org-'),
  ];
  return {
    step: () => random.pick(steps)(random.pick(orgs)),
    compare: () =>
      disagreements(
        cluster,
        people,
        places.map(({ namespace }) => namespace),
        expected,
      ),
  };
}
