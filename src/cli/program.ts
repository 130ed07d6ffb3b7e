import { Command } from 'commander';
import { VERSION } from '../api/version.js';
import { registerApprovalCommands } from './approvals/commands.js';
import { registerBackupCommands } from './backup/commands.js';
import { registerCutCommands } from './cut/commands.js';
import { print, tell } from './output.js';
import { registerPeopleCommands } from './people/commands.js';
import { registerQueryCommands } from './query/commands.js';
import { registerRepoCommands } from './repo/commands.js';
import { registerReviewCommands } from './review/commands.js';
import { registerScanCommands } from './scan/commands.js';
import { registerServeCommands } from './serve/commands.js';
import { registerTenantCommands } from './tenants/commands.js';

const FIRST_STEPS = `
To guard a namespace:
  remit init --image IMAGE           install the controller
  remit adopt -n NAMESPACE --guard   approve what is there, and hold whatever asks for more
  remit approve NAME -n NAMESPACE    let a held upgrade through`;

const GROUPS = [
  registerReviewCommands,
  registerRepoCommands,
  registerCutCommands,
  registerQueryCommands,
  registerScanCommands,
  registerApprovalCommands,
  registerPeopleCommands,
  registerTenantCommands,
  registerBackupCommands,
  registerServeCommands,
];

/** With all commands, or with enough of them to run the `wanted` one. */
export function createProgram(wanted?: string): Command {
  const program = new Command('remit')
    .description('Phone-style permissions for Kubernetes.')
    .version(VERSION)
    .configureOutput({ writeOut: print, writeErr: tell })
    .showSuggestionAfterError()
    .addHelpText('after', FIRST_STEPS)
    .addHelpText('after', '\nExit codes: 0 fine, 1 a verdict against, 2 could not decide.')
    .exitOverride();

  // Registration only declares; each action imports its own code, so no command pays for another's.
  for (const register of GROUPS) {
    register(program);
    if (program.commands.some((command) => command.name() === wanted)) break;
  }
  return program;
}
