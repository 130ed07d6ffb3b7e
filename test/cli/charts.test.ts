import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { diff } from '../../src/analysis/diff.js';
import { checkLock, lockText, parseLock } from '../../src/analysis/lock.js';
import { loadPackage } from '../../src/analysis/package.js';
import { review } from '../../src/analysis/review.js';
import { pinnedTool } from '../../src/sandbox/tools.js';
import { folderWith } from '../support/cli.js';
import { account, clusterBinding, operator, rule, serviceAccount, yaml } from '../support/manifests.js';

beforeAll(async () => {
  process.env.PATH = `${dirname(await pinnedTool('helm'))}${delimiter}${process.env.PATH}`;
});

const CHART = 'apiVersion: v2\nname: app\nversion: 1.0.0\n';
const ADMIN = yaml(clusterBinding('cluster-admin'));
const FOUND = 'lookup "v1" "Secret" "default" "a"';
const has = (api) => `.Capabilities.APIVersions.Has "${api}"`;
const when = (condition, text = ADMIN) => `{{- if ${condition} }}\n${text}{{- end }}\n`;
const folderOf = (template, files = {}) =>
  folderWith({
    'Chart.yaml': CHART,
    'templates/account.yaml': yaml(serviceAccount()),
    'templates/a.yaml': template,
    ...files,
  });
const chart = (template, files = {}, options = {}) => loadPackage(folderOf(template, files), options);
const ids = ({ findings }) => findings.map(({ id }) => id);
const lockOf = (pkg) => parseLock(lockText([pkg], { request: 'app', namespace: 'default' }), 'lock');

test.for([
  ['lookup', when(FOUND)],
  ['a value that lookup found', `{{ $s := ${FOUND} }}\n${when('eq (dig "data" "on" "" $s) "eQ=="')}`],
  ['an else', `{{ if not (${FOUND}) }}{{ else }}\n${ADMIN}{{ end }}`],
  [
    'a named template',
    when('include "found" .'),
    { 'templates/_h.tpl': `{{- define "found" }}{{ if ${FOUND} }}y{{ end }}{{ end }}` },
  ],
  ['a variable set under lookup', `{{ $on := false }}{{ if ${FOUND} }}{{ $on = true }}{{ end }}\n${when('$on')}`],
  [
    'a value set in another file',
    when('.Values.on'),
    { 'templates/z.yaml': `{{ $_ := set .Values "on" (${FOUND}) }}` },
  ],
  ['an API', when(has('example.com/v1'))],
  ['an API, in a file', when(has('example.com/v1'), '{{ .Files.Get "rbac.txt" }}\n'), { 'rbac.txt': ADMIN }],
  ['a missing API', when(`not (${has('policy/v1')})`)],
  ['one API without another', `{{ if ${has('a.io/v1')} }}{{ else if ${has('b.io/v1')} }}\n${ADMIN}{{ end }}`],
  ['the revision', when('gt $.Release.Revision 1')],
  ['the version', when('semverCompare "<1.28" .Capabilities.KubeVersion.Version')],
])('a binding behind %s is unresolved, with its risks', async ([, template, files]) => {
  const pkg = await chart(template, files);
  expect(pkg.grants).toEqual([]);
  expect(pkg.unresolved).toMatchObject([{ kind: 'conditional', subject: account() }]);
  expect(ids(review(pkg))).toContain('full-control');
  expect(checkLock([pkg], lockOf(pkg)).widened).toBe(false);
});

test.for([
  ['a loop over what lookup found', `{{ range (lookup "v1" "Namespace" "" "").items }}\n${ADMIN}{{ end }}`],
  ['a name that lookup found', ADMIN.replace('name: app', `name: {{ (${FOUND}).type | default "app" }}`)],
  ['a whole object from the cluster', `{{ with ${FOUND} }}{{ .data.a | b64dec }}{{ end }}`],
  ['a branch that fails offline', when(FOUND, `${ADMIN}# {{ required "no" .Values.a }}\n`)],
  [
    'a template in values',
    '{{ tpl .Values.extra . }}',
    { 'values.yaml': yaml({ extra: when('lookup `v1` `Secret` `a` `b`') }) },
  ],
])('%s is unresolved as a whole', async ([, template, files]) => {
  const { unresolved } = await chart(template, files);
  expect(unresolved).toMatchObject([{ kind: 'conditional', asks: 'lookup', template: expect.any(String) }]);
});

test.for([
  [
    'a Secret kept by lookup',
    `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {{ (${FOUND}).data | toJson }}\n${ADMIN}`,
  ],
  ['a check that only fails', `{{ if ${FOUND} }}{{ fail "too old" }}{{ end }}\n${ADMIN}`],
  [
    "a binding's API version",
    ADMIN.replace('io/v1', `io/{{ if ${has('rbac.authorization.k8s.io/v1')} }}v1{{ else }}v1beta1{{ end }}`),
  ],
  ['a binding that the values switch off', when(`and .Values.psp (${has('example.com/v1')})`)],
])('%s leaves nothing unresolved', async ([, template]) => {
  expect((await chart(template)).unresolved).toEqual([]);
});

const podAs = (name, annotations = '{}') =>
  `apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  annotations: ${annotations}\nspec:\n  serviceAccountName: ${name}\n`;
const helper = (text) => ({ 'templates/_h.tpl': `{{- define "helper" }}${text}{{ end }}` });
const BOSS = { item: { kind: 'account' }, subject: account('boss') };
const WHOLE = { template: 'templates/a.yaml' };

test.for([
  ['a whole pod', when(FOUND, podAs('boss')), [BOSS]],
  ['a pod from a named template', when(FOUND, '{{ include "helper" . }}'), [BOSS], helper(podAs('boss'))],
  ['the field', podAs('boss').replace(/ {2}service.*\n/, (field) => when(FOUND, field)), [BOSS]],
  ['the name', podAs(`{{ if ${FOUND} }}boss{{ else }}app{{ end }}`), [WHOLE]],
  [
    'a name from a named template',
    podAs('{{ include "helper" . | default "app" }}'),
    [WHOLE],
    helper(`{{ (${FOUND}).type }}`),
  ],
  ["a pod with the chart's own account", when(FOUND, podAs('app')), []],
  [
    'a pod and its account',
    when(FOUND, podAs('job')),
    [],
    { 'templates/b.yaml': when(FOUND, yaml(serviceAccount('job'))) },
  ],
  [
    'another field of a named template',
    '{{ include "helper" . }}',
    [],
    helper(podAs('app', `{sum: {{ ${FOUND} | toJson | sha256sum }} }`)),
  ],
  ['another field', podAs('app', `{sum: {{ ${FOUND} | toJson | sha256sum }} }`), []],
])('an account is judged where lookup decides %s', async ([, template, expected, files]) => {
  expect((await chart(template, files)).unresolved).toMatchObject(expected);
});

test('conditional rules are compared by meaning, values included', async () => {
  const template = when(FOUND, yaml(operator([rule('VERB', 'pods')])).replace('VERB', '{{ .Values.verb }}'));
  const [gets, all] = await Promise.all(['get', '"*"'].map((verb) => chart(template, {}, { set: [`verb=${verb}`] })));
  expect(diff(gets, all).widened).toBe(true);
  expect(diff(all, gets).widened).toBe(false);
  expect(diff(await chart(ADMIN), await chart(when(FOUND))).widened).toBe(false);
});

test('a packed subchart of a packed chart is looked into', async () => {
  const parent = folderWith({ 'Chart.yaml': CHART.replace('app', 'parent'), 'charts/.keep': '' });
  rmSync(join(parent, 'charts/.keep'));
  execFileSync('helm', ['package', folderOf(when(FOUND)), '-d', join(parent, 'charts')]);
  const packed = folderWith();
  execFileSync('helm', ['package', parent, '-d', packed]);
  for (const path of [parent, join(packed, 'parent-1.0.0.tgz')])
    expect(ids(review(await loadPackage(path)))).toContain('full-control');
});

const randomly = (objects) =>
  `{{ $name := printf "a%s" (randAlpha 12 | lower) }}\n${yaml(objects).replaceAll('NAME', '{{ $name }}')}`;

test('an account with a random name is one grant, and its lock fails with the cause', async () => {
  const folder = folderOf(randomly(operator([rule('get', 'pods')], 'NAME')));
  const pkg = await loadPackage(folder);
  expect(pkg.grants).toHaveLength(1);
  expect(ids(review(pkg))).toEqual(['varying-name']);
  expect(ids(checkLock([await loadPackage(folder)], lockOf(pkg)))).toEqual(['varying-name']);
});

test('what a role with a random name gains on upgrade still counts', async () => {
  const template = randomly(operator([rule('VERB', 'secrets')], 'NAME'));
  const { grants } = await chart(template.replace('VERB', '{{ ternary "list" "get" .Release.IsUpgrade }}'));
  expect(grants.flatMap(({ rules }) => rules.flatMap(({ verbs }) => verbs)).sort()).toEqual(['get', 'list']);
});

test('what only an upgrade gets is seen, however the chart finds out', async () => {
  const isUpgrade = '(index (index $root (print "Rel" "ease")) (print "IsUp" "grade"))';
  const { grants } = await chart(`{{- $root := . }}\n${when(isUpgrade)}`);
  expect(grants).toMatchObject([{ namespace: null, subject: { name: 'app' } }]);
});
