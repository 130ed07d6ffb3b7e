import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import which from 'which';
import { ROOT } from './cli.js';

const found = () =>
  [
    process.env.CHROME_BIN,
    ...['chromium', 'chromium-browser', 'google-chrome'].map((name) => which.sync(name, { nothrow: true })),
    chromium.executablePath(),
  ].find((path) => path && existsSync(path));

/** Debian's build where it can be installed, and otherwise Playwright's own. */
function install() {
  const options = {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  };
  if (process.getuid?.() === 0 && which.sync('apt-get', { nothrow: true }))
    for (const args of [['update'], ['install', '--yes', '--no-install-recommends', 'chromium', 'fonts-dejavu-core']])
      execFileSync('apt-get', args, options);
  else execFileSync(join(ROOT, 'node_modules/.bin/playwright-core'), ['install', 'chromium'], options);
  return found();
}

export const launchBrowser = () =>
  chromium.launch({ executablePath: found() ?? install(), args: ['--disable-gpu', '--disable-quic'] });
