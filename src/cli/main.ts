#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT_UNDECIDED, printError } from './output.js';
import { createProgram } from './program.js';

// A reader such as `head` may leave early; the verdict still stands.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  const commanderHasSpoken = error instanceof CommanderError;
  if (!commanderHasSpoken) printError(error);
  process.exitCode = commanderHasSpoken && error.exitCode === 0 ? 0 : EXIT_UNDECIDED;
}
