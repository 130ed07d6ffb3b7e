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

export function createProgram(): Command {
  const program = new Command('remit')
    .description('Phone-style permissions for Kubernetes.')
    .version(VERSION)
    .configureOutput({ writeOut: print, writeErr: tell })
    .showSuggestionAfterError()
    .addHelpText('after', FIRST_STEPS)
    .addHelpText('after', '\nExit codes: 0 fine, 1 a verdict against, 2 could not decide.')
    .exitOverride();

  // Registration only declares; each action imports its own code, so no command pays for another's.
  registerReviewCommands(program);
  registerRepoCommands(program);
  registerCutCommands(program);
  registerQueryCommands(program);
  registerScanCommands(program);
  registerApprovalCommands(program);
  registerPeopleCommands(program);
  registerTenantCommands(program);
  registerBackupCommands(program);
  registerServeCommands(program);

  return program;
}
