// To prepare a git dependency npm runs `npm install` in a temporary clone, and passes --global on by mistake. That
// replaces the folder it is installing into with a link to the clone, which it then deletes. The dependencies that npm
// had unpacked there are lost, with warnings, but the command is a bundle and needs none.
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: isGlobal, npm_config_global_prefix: prefix } = process.env;

if (fromGit && isGlobal === 'true') {
  const folder = join(prefix, 'lib/node_modules', process.env.npm_package_name);
  if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) {
    rmSync(folder);
    mkdirSync(folder, { recursive: true });
  }
}
