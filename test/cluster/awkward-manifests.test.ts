import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLUSTER_ROLE } from '../../src/api/objects.js';
import { covers } from '../../src/rbac/algebra.js';
import { BUILTIN_ROLES } from '../../src/rbac/builtins.js';
import { AWKWARD } from '../support/awkward.js';
import { folderWith, remit } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { account, grantsAllow, request } from '../support/manifests.js';

const cluster = useCluster();

const QUESTIONS = [null, 'default', 'kube-system'].flatMap((namespace) =>
  ['secrets', 'pods', 'deployments.apps'].flatMap((target) =>
    [['get', 'a'], ['get', 'b'], ['list'], ['create']].map(([verb, name]) => ({
      namespace,
      question: request(verb, target, name),
    })),
  ),
);

test.for(Object.keys(AWKWARD))('review predicts the authorizer after kubectl applies %s', async (name) => {
  const file = join(folderWith({ 'in.yaml': AWKWARD[name](name) }), 'in.yaml');
  const applied = await cluster.kubectl(['apply', '--validate=false', '-f', file]);
  expect(applied.code, applied.stderr).toBe(0);
  const reviewed = await remit(['review', file, '-o', 'json']);
  expect(reviewed.code, reviewed.stderr).toBe(0);

  const { grants } = JSON.parse(reviewed.stdout);
  const predicted = QUESTIONS.map(({ question, namespace }) => grantsAllow(grants, account(name), question, namespace));
  expect(predicted).toContain(true);
  await expect
    .poll(
      () => Promise.all(QUESTIONS.map(({ question, namespace }) => cluster.ask(account(name), question, namespace))),
      { timeout: 5000 },
    )
    .toEqual(predicted);
});

test('the table of built-in roles holds all that the server gives the user-facing ones', async () => {
  for (const name of [
    'system:aggregate-to-view',
    'system:aggregate-to-edit',
    'system:aggregate-to-admin',
    'cluster-admin',
  ]) {
    const { rules } = await cluster.admin.get(CLUSTER_ROLE, { name });
    expect(covers(BUILTIN_ROLES.find((role) => role.name === name).rules, rules), name).toBe(true);
  }
});
