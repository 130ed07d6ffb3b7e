import type { Command } from 'commander';

export function registerReviewCommands(_program: Command): void {}
