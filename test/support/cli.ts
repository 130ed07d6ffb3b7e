import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const REMIT = join(ROOT, 'dist/bin/remit.js');

/** Runs a program to its end. KUBECONFIG points nowhere unless given, so no test can reach the user's cluster. */
export function run(program, args, { input = '', env = {}, cwd = ROOT } = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, KUBECONFIG: '/nonexistent', ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.on('error', reject).on('close', (code) => resolve({ code, ...output }));
    child.stdin.on('error', () => {}).end(input);
  });
}

export const remit = (args, options = {}) => run(process.execPath, [REMIT, ...args], options);

/** A folder holding `files` (path to content), removed when the test ends. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'remit-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A PATH on which `remit` is this build. */
export function pathWithRemit(path = process.env.PATH) {
  const folder = folderWith();
  for (const name of ['remit', 'kubectl-remit']) symlinkSync(REMIT, join(folder, name));
  return `${folder}:${path}`;
}
