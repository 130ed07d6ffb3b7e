// Installs dependencies and builds, each only when out of date, so that every npm script works on a fresh clone.
import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

// npm runs this twice at once for a global install from git, and so may a person with two terminals.
const LOCK = '.setup-lock';
for (;;) {
  try {
    writeFileSync(LOCK, String(process.pid), { flag: 'wx' });
    break;
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
    await sleep(200);
    if (!isHeld()) rmSync(LOCK, { force: true });
  }
}
process.on('exit', () => rmSync(LOCK, { force: true }));

function isHeld() {
  try {
    return process.kill(Number(readFileSync(LOCK, 'utf8')), 0);
  } catch {
    return false;
  }
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const newestIn = (folder) =>
  Math.max(...['', ...readdirSync(folder, { recursive: true })].map((name) => changedAt(join(folder, name))));

// Under `npm install` the lock file is rewritten last, so there only a missing tool counts.
const installing = process.env.npm_lifecycle_event === 'prepare';
const stale = !installing && changedAt('package-lock.json') > changedAt('node_modules/.package-lock.json') + 60_000;
if (stale || !changedAt('node_modules/esbuild')) {
  // A global install from git hands its own location down; the build tools belong here.
  execSync('npm ci --ignore-scripts --include=dev --global=false --location=project --prefix=. --dry-run=false', {
    stdio: ['ignore', 2, 2],
  });
}

const inputsChangedAt = Math.max(newestIn('src'), newestIn('scripts'), changedAt('package.json'));
if (process.argv.includes('--force') || inputsChangedAt > changedAt('dist/bin/all.bytecode'))
  await import('./build.js');
