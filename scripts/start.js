// `npm start -- ARGS` runs any command; without arguments it shows the example.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const remit = fileURLToPath(new URL('../dist/bin/remit.js', import.meta.url));
const args = process.argv.slice(2);
if (args.length > 0) {
  process.chdir(process.env.INIT_CWD ?? '.');
  await import(remit);
} else {
  const [v1, v2] = ['v1', 'v2'].map((version) => `examples/backup-operator/${version}.yaml`);
  for (const command of [
    ['review', v1],
    ['diff', v1, v2],
  ]) {
    console.log(`\n$ remit ${command.join(' ')}`);
    if (spawnSync(process.execPath, [remit, ...command], { stdio: 'inherit' }).status > 1) process.exit(2);
  }
}
