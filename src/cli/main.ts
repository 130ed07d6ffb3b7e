import { CommanderError } from 'commander';
import { EXIT_UNDECIDED, printError } from './output.js';
import { createProgram } from './program.js';

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    const commanderHasSpoken = error instanceof CommanderError;
    if (!commanderHasSpoken) printError(error);
    process.exitCode = commanderHasSpoken && error.exitCode === 0 ? 0 : EXIT_UNDECIDED;
  });
