// Builds dist/lib (the typed library), dist/console.js (the console's page) and dist/bin (the command).
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Remit uses this library for kubeconfigs alone; its generated API would cost each cluster command half a second. */
const withoutGeneratedApi = {
  name: 'without-generated-api',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.?\// }, ({ path, resolveDir }) => {
      const file = join(resolveDir, path);
      return /client-node[/\\]dist[/\\]gen[/\\]/.test(file) ? { path: file, sideEffects: false } : undefined;
    });
  },
};

/** The licences of the packages that went into the bundles. */
function noticesFor(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...packages]
    .sort((a, b) => (a < b ? -1 : 1))
    .map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
      const texts = readdirSync(folder)
        .filter((file) => /^(licen[sc]e|notice)/i.test(file))
        .map((file) => readFileSync(join(folder, file), 'utf8'));
      return [`${name} ${version} (${license})`, ...texts].join('\n\n');
    });
  return notices.join(`\n${'-'.repeat(80)}\n`);
}

rmSync('dist', { recursive: true, force: true });
try {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: ['ignore', 2, 2] });
} catch {
  process.exit(1);
}

const common = { bundle: true, format: 'esm', metafile: true, legalComments: 'none', logLevel: 'warning' };
const page = await build({
  ...common,
  entryPoints: ['src/console/web/main.tsx'],
  outfile: 'dist/console.js',
  minify: true,
  target: 'es2023',
});
// Each module costs start-up time, so the command is bundled, and split so that it loads only what it runs.
const command = await build({
  ...common,
  entryPoints: { remit: 'src/cli/main.ts' },
  outdir: 'dist/bin',
  splitting: true,
  minifyWhitespace: true,
  lineLimit: 200,
  platform: 'node',
  target: 'node20.19',
  plugins: [withoutGeneratedApi],
  // Bundled CommonJS packages require Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule;' },
  define: { __filename: 'import.meta.url' },
});
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor([page, command]));
chmodSync('dist/bin/remit.js', 0o755);
