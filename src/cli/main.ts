import { CommanderError } from 'commander';
import { EXIT_UNDECIDED, printError } from './output.js';
import { createProgram } from './program.js';

createProgram(process.argv[2])
  // After a command's name, --version is a chart's and not Remit's.
  .enablePositionalOptions()
  .parseAsync()
  .catch((error: unknown) => {
    const commanderHasSpoken = error instanceof CommanderError;
    if (!commanderHasSpoken) printError(error);
    process.exitCode = commanderHasSpoken && error.exitCode === 0 ? 0 : EXIT_UNDECIDED;
  });
