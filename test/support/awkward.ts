import { account, binding, clusterBinding, clusterRole, RBAC, role, rule, user, yaml } from './manifests.js';

const head = (name) => `apiVersion: ${RBAC}/v1\nkind: ClusterRole\nmetadata: {name: ${name}}\n`;
const bind = (name) => clusterBinding(name, [account(name)]);
const bound = (name, text) => yaml(text, bind(name));
const SECRETS = 'rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]\n';
const secretRole = (name) => clusterRole(name, [rule('get', 'secrets')]);

/** Manifests that kubectl applies, each granting something to the account `default/NAME` in an unusual way. */
export const AWKWARD = {
  'crlf-bom': (name) => `\ufeff${bound(name, head(name) + SECRETS).replaceAll('\n', '\r\n')}`,
  'utf-16': (name) => Buffer.from(`\ufeff${bound(name, head(name) + SECRETS)}`, 'utf16le'),
  'empty-documents': (name) => `---\n# nothing\n--- # still nothing\nnull\n${bound(name, head(name) + SECRETS)}---\n`,
  'json-stream': (name) => JSON.stringify(secretRole(name), null, '\t') + JSON.stringify(bind(name)),
  'duplicate-key': (name) =>
    bound(name, `${head(name)}rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]\n${SECRETS}`),
  'late-merge': (name) =>
    bound(
      name,
      `${head(name)}rules:\n- {apiGroups: [""], resources: [pods], verbs: [get], <<: {resources: [secrets]}}\n`,
    ),
  'merge-list': (name) =>
    bound(
      name,
      `${head(name)}rules:\n- <<: [{resources: [secrets], verbs: [list]}, {resources: [pods], apiGroups: [""]}]\n  verbs: [get]\n`,
    ),
  aliases: (name) =>
    bound(
      name,
      `${head(name)}rules:\n- &r {apiGroups: [""], resources: [pods], verbs: &v [get]}\n- {<<: *r, resources: [secrets], verbs: *v}\n`,
    ),
  'disguised-list': (name) =>
    yaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, items: [secretRole(name), bind(name)] }),
  'inherited-kind': (name) =>
    yaml(
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleList',
        items: [{ metadata: { name }, rules: [rule('get', 'secrets')] }],
      },
      bind(name),
    ),
  'crd-with-items': (name) =>
    bound(
      name,
      `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: x\n"\\x69tems":\n  - ${JSON.stringify(secretRole(name))}\n`,
    ),
  'crd-in-a-string': (name) =>
    bound(
      name,
      `${head(name).replace('}', ', annotations: {a: "\n kind: CustomResourceDefinition\n openAPIV3Schema:\n  "}}')}${SECRETS}`,
    ),
  'null-group': (name) =>
    bound(name, `${head(name)}rules:\n- apiGroups:\n  -\n  resources: [secrets]\n  verbs: [get]\n`),
  escapes: (name) =>
    bound(
      name,
      `apiVersion: ${RBAC}/v1\n"k\\x69nd": "Cluster\\u0052ole"\nmetadata: {name: ${name}}\n${SECRETS.replace('secrets', '"sec\\x72ets"')}`,
    ),
  'binary-tag': (name) => bound(name, head(name) + SECRETS.replace('secrets', '!!binary c2VjcmV0cw==')),
  'line-separator': (name) => bound(name, `${head(name)}# a comment\u2028${SECRETS}`),
  'next-line': (name) => bound(name, `${head(name)}# a comment\u0085${SECRETS}`),
  'lone-cr': (name) => bound(name, `${head(name)}# a comment\r${SECRETS}`),
  'document-end': (name) =>
    bound(name, `${head(name)}${SECRETS}...\nrules: [{apiGroups: [""], resources: [pods], verbs: [get]}]\n`),
  'dropped-key': (name) => yaml(clusterRole(name, [rule('get', 'secrets', '', { resourceName: ['a'] })]), bind(name)),
  'empty-name': (name) =>
    yaml(clusterRole(name, [rule('get list', 'secrets', '', { resourceNames: [''] })]), bind(name)),
  'date-name': (name) =>
    bound(
      name,
      `${head(name)}rules: [{apiGroups: [""], resources: [secrets], resourceNames: [2001-01-01, a], verbs: [get]}]\n`,
    ),
  'user-subject': (name) =>
    yaml(secretRole(name), clusterBinding(name, [user(`system:serviceaccount:default:${name}`)])),
  'implied-namespace': (name) =>
    yaml(role(name, [rule('get', 'secrets')]), binding('Role', name, [{ kind: 'ServiceAccount', name }])),
  'other-namespace': (name) => yaml(secretRole(name), binding('ClusterRole', name, [account(name)], 'kube-system')),
  'builtin-role': (name) => yaml({ ...binding('ClusterRole', 'edit', [account(name)]), metadata: { name } }),
  aggregation: (name) =>
    yaml(
      {
        ...clusterRole(name, undefined),
        aggregationRule: {
          clusterRoleSelectors: [
            { matchLabels: { [name]: 'x' } },
            { matchLabels: { [`${RBAC}/aggregate-to-view`]: 'true' } },
          ],
        },
      },
      clusterRole(`${name}-part`, [rule('get', 'secrets')], { labels: { [name]: 'x' } }),
      bind(name),
    ),
};
