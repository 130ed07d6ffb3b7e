import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { PERMISSION_REQUEST } from '../../src/api/approval-kinds.js';
import { launchBrowser } from '../support/browser.js';
import { folderWith, REMIT, remit } from '../support/cli.js';
import { here } from '../support/installed.js';
import { account, clusterBinding, clusterRole, rule, user, yaml } from '../support/manifests.js';
import { runSandbox } from '../support/sandbox.js';

let browser;
let sandbox;
beforeAll(async () => void ([browser, sandbox] = [await launchBrowser(), await runSandbox()]));
afterAll(() => Promise.all([browser?.close(), sandbox?.dispose()]));

const OPERATOR = account('backup-operator');
const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
const ask = (name, spec) => sandbox.admin.apply(PERMISSION_REQUEST, { metadata: { name, namespace: 'default' }, spec });

async function open(route, as = 'admin', { url = sandbox.url, ...options } = {}) {
  const page = await browser.newPage(options);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  onTestFinished(() => page.close().then(() => expect(errors).toEqual([])));
  await page.goto(`${url}#/${route}`);
  if (as !== 'admin') await page.getByLabel('Acting as').selectOption(as);
  return page;
}
const expectText = (page, text) => expect.poll(() => page.locator('main').innerText()).toMatch(text);
const press = (page, name) => page.getByRole('button', { name, exact: typeof name === 'string' }).click();

async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run()');
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth')).toBe(true);
}

test.for([
  ['light', 1200],
  ['dark', 375],
])('every page passes an accessibility check, %s at %i px', async ([colorScheme, width]) => {
  const pages = {
    inbox: 'secret-backups',
    applications: '2.0.0',
    'plans/default/backup/secret-backups': 'every Secret',
    'applications/default/backup': 'By resource',
    tenants: 'acme',
    'tenants/acme': 'Rejected',
    'tenants/acme/web': 'Ceiling',
    'who-can': 'Verb',
  };
  for (const [route, text] of Object.entries(pages)) {
    const page = await open(route, 'admin', { colorScheme, viewport: { width, height: 800 } });
    await expectText(page, text);
    await expectAccessible(page);
  }
});

test('the inbox is worst first and live, and shows markup as text', async () => {
  const page = await open('inbox');
  await expectText(page, /critical[^]*secret-backups[^]*Required/);
  await ask('marked', {
    version: MARKUP,
    features: [{ name: 'f', description: MARKUP, ...here(rule('get', MARKUP)) }],
  });
  await page.getByRole('link', { name: /marked/ }).click();
  await expectText(page, 'Your decision');
  expect([await page.locator('main img, main b').count(), await page.getByText(MARKUP).count()]).toEqual([0, 2]);
});

test('a user who may not approve is told what they lack before they click', async () => {
  const page = await open('plans/default/backup', 'developer');
  await expectText(page, /You cannot approve this[^]*get and create volumesnapshots/);
  expect(await page.getByRole('button', { name: 'Approve' }).isDisabled()).toBe(true);
  const call = {
    method: 'POST',
    headers: { authorization: `Bearer ${new URL(sandbox.url).searchParams.get('token')}`, 'x-remit-user': 'developer' },
  };
  const permissions = {
    clusterPermissions: [
      { serviceAccountName: OPERATOR.name, rules: [rule('get', 'volumesnapshots', 'snapshot.storage.k8s.io')] },
    ],
  };
  const answer = await fetch(new URL('/api/applications/default/backup/approve', sandbox.url), {
    ...call,
    body: JSON.stringify({ permissions }),
  });
  expect([
    (await answer.json()).cause,
    await sandbox.can(OPERATOR, 'get', 'volumesnapshots.snapshot.storage.k8s.io'),
  ]).toEqual([403, false]);
});

test('a feature is approved by keyboard, switched off and on, and revoked', async () => {
  const expectSecrets = (granted) => expect.poll(() => sandbox.can(OPERATOR, 'get', 'secrets')).toBe(granted);
  const page = await open('applications/default/backup', 'security');
  const toggle = page.getByRole('switch', { name: 'secret-backups' });
  await toggle.press('Enter');
  await page.getByLabel('Lasts').selectOption('8h');
  await expect.poll(() => page.getByRole('button', { name: 'Approve' }).isEnabled()).toBe(true);
  await page.getByLabel('Reason').pressSequentially('restore drill\n');
  await expectSecrets(true);

  await page.getByRole('link', { name: /See all/ }).click();
  await expectText(page, /by security .* until .* restore drill/);
  for (const granted of [false, true]) {
    await expect.poll(() => toggle.getAttribute('aria-checked')).toBe(String(!granted));
    await toggle.click();
    await expectSecrets(granted);
  }
  await press(page, /^Revoke backup-secret/);
  await press(page, /^Really revoke/);
  await expectSecrets(false);
  await expect
    .poll(() =>
      page
        .getByRole('row', { name: /^secrets/ })
        .getByRole('img', { name: 'pending' })
        .count(),
    )
    .toBe(2);

  await toggle.click();
  await press(page, 'Decline');
  await expect
    .poll(
      async () =>
        (await sandbox.admin.get(PERMISSION_REQUEST, { name: 'backup', namespace: 'default' })).spec.declinedFeatures,
    )
    .toEqual(['secret-backups']);
});

test('what is approved is what was on screen, even if the request changes meanwhile', async () => {
  await ask('shifty', here(rule('get', 'pods')));
  const page = await open('plans/default/shifty');
  await expectText(page, 'get pods');
  await ask('shifty', here(rule('get', 'pods secrets')));
  await expectText(page, 'has changed since you opened it');
  expect(await page.locator('main').innerText()).not.toContain('secrets');
  await press(page, 'Approve');
  await expect.poll(() => sandbox.can(account(), 'get', 'pods', 'default')).toBe(true);
  expect(await sandbox.can(account(), 'get', 'secrets', 'default')).toBe(false);
});

test('tenants show the accepted part beside the rejected, and who-can shows the path', async () => {
  await expectText(
    await open('tenants/acme', 'org-owner'),
    /developer, in projects\s+degraded\s+✓ Accepted\s+get and list pods and pods\/log\s+✕ Rejected by the ceiling\s+get and list secrets/,
  );
  for (const [as, text] of [
    ['security', /User security\s+→ ClusterRoleBinding demo-security, in the cluster → ClusterRole demo-security/],
    ['developer', 'You may not see this'],
  ]) {
    const page = await open('who-can', as);
    await page.getByLabel('Resource').fill('secrets');
    await press(page, 'Ask');
    await expectText(page, text);
  }
});

test('a request without the token, or with a foreign Origin or Host, is refused', async () => {
  const { port, searchParams } = new URL(sandbox.url);
  const statusOf = async (path, headers) =>
    (await once(get({ host: '127.0.0.1', port, path, headers, agent: false }), 'response'))[0].resume().statusCode;
  const authorization = `Bearer ${searchParams.get('token')}`;
  const attempts = [
    ['/', {}],
    ['/api/session', {}],
    ['/api/session', { authorization: 'Bearer guess' }],
    ['/api/session', { authorization, origin: 'http://other.example' }],
    ['/api/session', { authorization, host: `other.example:${port}` }],
    ['/api/session', { authorization }],
  ];
  expect(await Promise.all(attempts.map((attempt) => statusOf(...attempt)))).toEqual([401, 401, 401, 403, 403, 200]);
});

test("remit ui acts as the kubeconfig's user, sends no credentials to the browser, and says when it is gone", async () => {
  const ui = spawn(process.execPath, [REMIT, 'ui', '--kubeconfig', sandbox.kubeconfig, '--context', 'org-owner']);
  onTestFinished(() => ui.kill());
  const page = await open('inbox', 'admin', { url: String((await once(ui.stdout, 'data'))[0]).trim() });
  await expectText(page, 'You may not see this');

  const bodies = [];
  page.on(
    'requestfinished',
    (request) =>
      void request
        .response()
        .then((response) => response.text())
        .then(
          (text) => bodies.push(text),
          () => {},
        ),
  );
  await page.getByRole('link', { name: 'Tenants' }).click();
  await page.reload();
  await expectText(page, 'acme');
  expect(bodies.length).toBeGreaterThan(1);
  for (const {
    user: { token },
  } of JSON.parse(readFileSync(sandbox.kubeconfig, 'utf8')).users)
    expect(bodies.join()).not.toContain(token);

  ui.kill();
  await expectText(page, 'Disconnected');
});

test('review and diff as HTML are one file that fetches nothing', async () => {
  const cwd = folderWith({
    'old.yaml': yaml(clusterRole('r', [])),
    'new.yaml': yaml(
      clusterRole('r', [rule('get', 'secrets'), rule('get', MARKUP)]),
      clusterBinding('r', [user(MARKUP)]),
    ),
  });
  for (const args of [
    ['review', 'new.yaml'],
    ['diff', 'old.yaml', 'new.yaml'],
  ]) {
    const { stdout } = await remit([...args, '-o', 'html'], { cwd });
    const page = await open('', 'admin', {
      url: `file://${join(folderWith({ 'report.html': stdout }), 'report.html')}`,
      offline: true,
    });
    await expectText(page, /can read every Secret in the cluster[^]*By resource and verb/);
    expect(await page.locator('img, b, script, link').count()).toBe(0);
    await expectAccessible(page);
  }
});
