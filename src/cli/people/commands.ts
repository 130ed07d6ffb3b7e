import { InvalidArgumentError, Option, type Command } from 'commander';
import { examples, outputOption, withClusterOptions } from '../options.js';

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function registerPeopleCommands(program: Command): void {
  program.commandsGroup('Work as a team:');
  const command = (name: string): Command => withClusterOptions(program.command(name));

  command('request')
    .description('ask for a role in a namespace, for yourself and for a time; exit 1 unless it is granted')
    .argument('<name>', 'a name for the request')
    .requiredOption('--role <name>', 'the ClusterRole, such as view or edit')
    .requiredOption('--for <span>', 'how long you need it, counted from its approval, such as 1h')
    .requiredOption('--reason <text>', 'why you need it')
    .option('--timeout <span>', 'how long to wait for an answer; 0 only asks', '10m')
    .addHelpText('after', examples("request fix-checkout --role edit -n shop --for 1h --reason 'checkout is down'"))
    .action(async (name, flags) => (await import('./request.js')).runRequest(name, flags));

  command('reject')
    .description('say no to what a request is waiting for')
    .argument('<name>', "the PermissionRequest's name")
    .requiredOption('--reason <text>', 'why, for whoever asked and for the record')
    .option('--feature <name>', 'a feature, in place of the required part')
    .action(async (name, flags) => (await import('./reject.js')).runReject(name, flags));

  withClusterOptions(program.command('history').option('-n, --namespace <name>', 'only this namespace (default: all)'))
    .description('show who approved, rejected and revoked what, and why, newest first')
    .argument('[name]', "only this PermissionRequest's records")
    .addOption(new Option('-A, --all-namespaces', 'every namespace, as without -n').conflicts('namespace'))
    .option('--action <action>', 'only this action, such as approved or revoked')
    .option('--actor <user>', 'only what this user did')
    .option('--since <time>', 'from a date, a time, or a span ago, such as 2026-01-31 or 30d')
    .option('--until <time>', 'up to a date, a time, or a span ago')
    .option(
      '--limit <count>',
      'how many of the newest records to show; 0 is all (default: 50 in a table, otherwise all)',
      wholeNumber,
    )
    .addOption(outputOption('html', 'csv'))
    .addHelpText('after', examples('history ray -n ray-system', 'history --since 90d -o html > audit.html'))
    .action(async (name, flags) => (await import('./history.js')).runHistory(name, flags));
}
