// Builds dist/lib (the typed library), the console's script, and dist/bin (the command, bundled because each module costs start-up time).
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const onTheOfflinePath = ['commander', 'js-yaml', 'picocolors', 'fastest-levenshtein', 'zod'];

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: ['ignore', 2, 2] });
await build({
  entryPoints: { remit: 'src/cli/main.ts' },
  outdir: 'dist/bin',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(dependencies).filter((name) => !onTheOfflinePath.includes(name)),
  // Commander is CommonJS and requires Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule;' },
  logLevel: 'warning',
});
await build({
  entryPoints: { console: 'src/console/web/main.tsx' },
  outdir: 'dist',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  logLevel: 'warning',
});
chmodSync('dist/bin/remit.js', 0o755);
