// Builds dist/lib (the typed library), dist/console.js (the console's page) and dist/bin (the command).
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { IMAGE_NODE_FLAGS } from './image-flags.js';

/** Remit uses this library for kubeconfigs alone; its generated API and its fetch would slow each cluster command. */
const withoutGeneratedApi = {
  name: 'without-generated-api',
  setup(bundler) {
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ importer }) =>
      /client-node[/\\]dist[/\\]config\.js$/.test(importer) ? { path: 'unused', namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
  },
};

/** Commander loads this for a feature that Remit does not use, and with it all of Node's networking. */
const lazyChildProcess = {
  name: 'lazy-child-process',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ importer }) =>
      importer.includes('commander') ? { path: 'lazy', namespace: 'lazy' } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: 'lazy' }, () => ({
      contents: "exports.spawn = (...args) => require('child_process').spawn(...args);",
    }));
  },
};

/** Keeps the actions of the commands in these folders of src/cli, and leaves out the others. */
const onlyCommandsIn = (folders) => ({
  name: 'only-some-commands',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ kind, importer }) => {
      const folder = /cli[/\\](\w+)[/\\]commands\.ts$/.exec(importer)?.[1];
      return kind === 'dynamic-import' && folder && !folders.includes(folder) ? { external: true } : undefined;
    });
  },
});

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
// Each module costs start-up time, so each family of commands is one script with no more than it needs.
async function bundleCommands(name, ...folders) {
  const outfile = `dist/bin/${name}.js`;
  const result = await build({
    ...common,
    entryPoints: ['src/cli/main.ts'],
    outfile,
    format: 'cjs',
    minifyWhitespace: true,
    lineLimit: 200,
    platform: 'node',
    target: 'node20.19',
    plugins: [withoutGeneratedApi, lazyChildProcess, onlyCommandsIn(folders)],
    supported: { 'dynamic-import': false },
    banner: { js: "(function (require, __filename, __dirname) { 'use strict';" },
    footer: { js: '})' },
    define: { 'import.meta.url': '__filename' },
  });
  if (/[^\x00-\x7f]/.test(readFileSync(outfile, 'latin1')))
    throw new Error(`${outfile} must be ASCII, since it is read as Latin-1`);
  return result;
}
const commands = await Promise.all([
  bundleCommands('offline', 'review', 'cut'),
  bundleCommands('cluster', 'query', 'approvals', 'tenants'),
  bundleCommands('serve', 'serve'),
]);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor([page, ...commands]));
writeFileSync('dist/bin/package.json', '{ "type": "commonjs" }\n');
copyFileSync('src/cli/launcher.cjs', 'dist/bin/remit.js');
chmodSync('dist/bin/remit.js', 0o755);

// One run of each records the functions that it calls. Those without a cluster or a log fail, but only after loading what they need.
const [bundle, v1, v2] = ['olm-bundle', 'backup-operator/v1.yaml', 'backup-operator/v2.yaml'].map(
  (path) => `examples/${path}`,
);
const lock = 'dist/warm-up.lock.yaml';
const warmUps = [
  ['review', bundle],
  ['diff', v1, bundle],
  ['lock', v1, '--lock', lock],
  ['check', v2, '--lock', lock],
  ['render', bundle, '--confine=a'],
  ['aggregate', bundle],
  ['trim', v1, '--audit-log', v1],
  ['controller', '--kubeconfig', 'dist/absent'],
  ['who-can', 'get', 'pods', '--source', bundle],
  ['ui', '--kubeconfig', 'dist/absent'],
  ['install', 'a', v1, '--kubeconfig', 'dist/absent'],
];
for (const args of warmUps) {
  const flags = args[0] === 'controller' ? IMAGE_NODE_FLAGS : [];
  spawnSync(process.execPath, [...flags, 'dist/bin/remit.js', ...args], { env: { REMIT_RECORD_BYTECODE: '1' } });
}
rmSync(lock);
