// The cluster in test/fixtures/v0.1, and the questions by which two clusters' access is compared.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { PERMISSION_PLAN } from '../../src/api/approval-kinds.js';
import { OWN_KINDS } from '../../src/api/own-kinds.js';
import * as native from '../../src/api/objects.js';
import { ORGANIZATION_ROLE_TEMPLATE } from '../../src/api/tenancy-kinds.js';
import { controllerUser } from '../../src/deploy/names.js';
import { missing } from '../../src/rbac/algebra.js';
import { installationIn } from '../../src/usecases/backup/snapshot.js';
import { ROOT } from './cli.js';
import { account, binding, user } from './manifests.js';

const { NAMESPACE, CONFIG_MAP, ROLE, CLUSTER_ROLE, ROLE_BINDING, CLUSTER_ROLE_BINDING } = native;
const KINDS = [NAMESPACE, CONFIG_MAP, ROLE, CLUSTER_ROLE, ROLE_BINDING, CLUSTER_ROLE_BINDING, ...OWN_KINDS];
const kindOf = (object) => KINDS.find(({ kind }) => kind === object.kind);

const STORED = readFileSync(join(ROOT, 'test/fixtures/v0.1/cluster.yaml'), 'utf8');
const STATE = { name: 'kube-remit-state', namespace: 'remit-system' };

/** Puts the stored objects in place as they were, with their status. No controller may be running. */
export async function loadStoredCluster({ admin }) {
  // The webhooks skip the controller's own writes.
  const client = admin.as(controllerUser('remit-system'), ['system:masters']);
  for (const { metadata } of await client.list(ORGANIZATION_ROLE_TEMPLATE))
    await client.delete(ORGANIZATION_ROLE_TEMPLATE, metadata);
  await client.delete(CONFIG_MAP, STATE);

  // The API server picks the uids, so whatever names one is written again once they are known.
  const stored = loadAll(STORED);
  const { defaultTemplatesFor } = stored.find(({ metadata }) => metadata.name === STATE.name).data;
  let text = STORED;
  for (const object of stored) {
    const metadata = { ...object.metadata, uid: undefined, ownerReferences: undefined };
    text = text.replaceAll(
      object.metadata.uid,
      (await client.create(kindOf(object), { ...object, metadata })).metadata.uid,
    );
  }
  const installation = await installationIn(client);
  text = text
    .replaceAll(`${defaultTemplatesFor}.`, `${installation}.`)
    .replace(`'${defaultTemplatesFor}'`, `'${installation}'`);
  for (const object of loadAll(text)) {
    const [kind, { labels, ownerReferences }] = [kindOf(object), object.metadata];
    await client.patch(kind, object.metadata, { metadata: { labels, ownerReferences }, data: object.data });
    if (object.status && kind !== PERMISSION_PLAN)
      await client.patch(kind, object.metadata, { status: object.status }, 'status');
  }
}

/** Shows what is aggregated into `view`. */
export const addViewer = ({ admin }) =>
  admin.create(ROLE_BINDING, binding('ClusterRole', 'view', [user('viewer')], 'kube-public'));

export const STORED_SUBJECTS = [
  ...['mailer', 'sorter'].map((name) => account(name, 'mail')),
  ...['waiting', 'kept', 'timed'].map((name) => account(name, 'plain')),
  account('tool', 'local'),
  ...['olga', 'pia', 'sam', 'tess', 'gus'].map(user),
  { kind: 'Group', name: 'auditors' },
];

export const STORED_NAMESPACES = 'mail relay inbox plain local legacy org-shop org-shop--web org-gone'.split(' ');

const QUESTIONS = [
  ...['pods', 'services', 'secrets', 'configmaps', 'nodes'].map((resource) => ['get', resource]),
  ['list', 'pods'],
  ...['persistentvolumeclaims', 'projects.kube-remit.io', 'projectroles.kube-remit.io'].map((resource) => [
    'create',
    resource,
  ]),
];

/** Every yes of the authorizer, as a line such as `sam get pods legacy`. */
export async function answersOf(cluster, subjects = STORED_SUBJECTS, namespaces = STORED_NAMESPACES) {
  const lines = [];
  for (const subject of subjects) {
    const asked = [null, ...namespaces].flatMap((namespace) => QUESTIONS.map((question) => [...question, namespace]));
    const answers = await Promise.all(asked.map((question) => cluster.can(subject, ...question)));
    for (const [verb, target, namespace] of asked.filter((_, index) => answers[index]))
      lines.push(`${subject.name} ${verb} ${target} ${namespace ?? 'everywhere'}`);
  }
  if (await cluster.can('viewer', 'get', 'mailboxes.mail.example.com', 'kube-public'))
    lines.push('viewer get mailboxes');
  return lines;
}

/** What anyone holds in one state of `recordRbac`, and not in another. */
export const beyond = (state, other, subjects = STORED_SUBJECTS, namespaces = STORED_NAMESPACES) =>
  subjects.flatMap((subject) =>
    namespaces.flatMap((namespace) =>
      missing(state(subject, namespace), other(subject, namespace)).map((rule) => ({ subject, namespace, rule })),
    ),
  );
