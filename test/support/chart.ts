import { clusterBinding, clusterRole, account, RBAC, rule, yaml } from './manifests.js';

const extra = (name, rules, annotations = undefined) =>
  yaml(clusterRole(name, rules, { annotations }), clusterBinding(name, [account(name)], { annotations }));

/** The release's account reads pods, and `resource` wherever the template action `block` renders its body. */
export const rbacTemplate = (block, resource) => `apiVersion: ${RBAC}/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
{{- ${block} }}
  - apiGroups: [""]
    resources: [${resource}]
    verbs: [get]
{{- end }}
---
apiVersion: ${RBAC}/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}
roleRef: {apiGroup: ${RBAC}, kind: ClusterRole, name: {{ .Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
`;

/** A chart with RBAC in each place where it can be overlooked. */
export const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: demo\nversion: 1.2.3\n',
  'chart/values.yaml': 'secrets: false\n',
  'chart/templates/rbac.yaml': rbacTemplate('if .Values.secrets', 'secrets'),
  'chart/templates/hook.yaml': extra('hook', [rule('get', 'nodes secrets')], { 'helm.sh/hook': 'pre-install' }),
  'chart/templates/upgrade.yaml': `{{- if .Release.IsUpgrade }}\n${extra('upgrade', [rule('delete', 'pods')])}{{- end }}\n`,
  'chart/crds/smuggled.yaml': extra('crds', [rule('get', 'services')]),
};

/** The kind Db in `group`, with text fields in its spec. */
export function crd(group, fields = ['size']) {
  const object = (properties) => ({ type: 'object', properties });
  const spec = object(Object.fromEntries(fields.map((field) => [field, { type: 'string' }])));
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `dbs.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Db', plural: 'dbs' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: object({ spec }) } }],
    },
  };
}
