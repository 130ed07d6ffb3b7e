// Runs the `console` blocks of the docs in a sandbox, as a reader would.
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findTool } from '../../src/sandbox/tools.js';
import { folderWith, pathWithRemit, ROOT, run } from '../support/cli.js';
import { runSandbox } from '../support/sandbox.js';

let sandbox;
beforeAll(async () => void (sandbox = await runSandbox()));
afterAll(() => sandbox?.dispose());

function stepsOf(page) {
  const blocks = [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^```console\n(.*?)^```/gms)];
  return blocks
    .flatMap(([, block]) => block.split(/^\$ /m).slice(1))
    .map((step) => {
      const [, command, output] = /^([^\n]*<<EOF\n.*?\nEOF|[^\n]*)\n(.*)$/s.exec(step);
      const pattern = output
        .split(/(^\.\.\.\n|\.\.\.)/m)
        .map((part) => (part === '...\n' ? '(?:.*\n)*?' : part === '...' ? '.*' : part.replace(/[^\w\s]/g, '\\$&')));
      return { command, expected: new RegExp(`^${pattern.join('')}$`) };
    });
}

const pages = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

test.for(pages.filter((page) => stepsOf(page).length > 0))('the commands of %s give what it shows', async (page) => {
  const cwd = folderWith();
  symlinkSync(join(ROOT, 'examples'), join(cwd, 'examples'));
  const env = {
    PATH: pathWithRemit(`${dirname(await findTool('kubectl'))}:${process.env.PATH}`),
    KUBECONFIG: sandbox.kubeconfig,
    HOME: cwd,
  };
  for (const { command, expected } of stepsOf(page)) {
    const output = async () => (await run('sh', ['-c', `exec 2>&1\n${command}`], { cwd, env })).stdout;
    // A question may be asked again, since the controller can be a moment behind the step before.
    if (/can-i|describe/.test(command)) await expect.poll(output, { message: command }).toMatch(expected);
    else expect(await output(), command).toMatch(expected);
    await sleep(200);
  }
});

const linksOf = (page) =>
  [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\(([^)#:]*)(?:#([^)]+))?\)/g)].map(([, file, anchor]) => ({
    target: file ? join(dirname(page), file) : page,
    anchor,
  }));

/** As GitHub names them. */
const anchorsOf = (text) =>
  [...text.matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every relative link in the docs leads to a file, and to its heading', () => {
  const broken = [...pages, 'CHANGELOG.md'].flatMap((page) =>
    linksOf(page)
      .filter(({ target, anchor }) => {
        const anchors = anchorsOf(readFileSync(join(ROOT, target), 'utf8'));
        return anchor && !anchors.includes(anchor);
      })
      .map(({ target, anchor }) => `${page}: ${target}#${anchor}`),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  expect(['README.md', ...linksOf('README.md').map(({ target }) => target)]).toEqual(expect.arrayContaining(pages));
});
