import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT, run } from '../support/cli.js';

test('lint refuses an import that points up the layers', async () => {
  const cwd = folderWith({
    'src/rbac/up.ts': "export * from '../packages/package.js';\n",
    'src/rbac/io.ts': "export * from 'node:fs';\n",
    'src/report/down.ts': "export * from '../rbac/rule.js';\n",
  });
  cpSync(join(ROOT, '.oxlintrc.json'), join(cwd, '.oxlintrc.json'));
  const { stdout } = await run(join(ROOT, 'node_modules/.bin/oxlint'), ['--format=json'], { cwd });
  expect(
    JSON.parse(stdout)
      .diagnostics.map(({ filename }) => filename)
      .sort(),
  ).toEqual(['src/rbac/io.ts', 'src/rbac/up.ts']);
});

test('the lock file of dependencies names no registry', () => {
  expect(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});
