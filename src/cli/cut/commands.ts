import type { Command } from 'commander';
import {
  commaSeparated,
  examples,
  outputOption,
  SOURCE_HELP,
  withProfileOptions,
  withSourceOptions,
} from '../options.js';

export function registerCutCommands(program: Command): void {
  program.commandsGroup('Cut a package down (no cluster needed):');

  withProfileOptions(withSourceOptions(program.command('render')))
    .description("print a package's manifests with its RBAC cut down")
    .argument('[source]', SOURCE_HELP, '-')
    .option('--as-request', 'put a PermissionRequest in place of the bindings')
    .option('--name <name>', "the PermissionRequest's name (default: the release or package)")
    .addHelpText(
      'after',
      examples('render ./chart -n ray-system --confine team-a,team-b', 'render v2.yaml --profile remit.yaml'),
    )
    .action(async (source, flags) => (await import('./render.js')).runRender(source, flags));

  withSourceOptions(program.command('aggregate'))
    .description("print viewer and editor ClusterRoles for a package's CRDs")
    .argument('<source>', SOURCE_HELP)
    .option('--check', "check the package's own viewer and editor roles instead; exit 1 on a problem")
    .addOption(outputOption())
    .addHelpText('after', examples('aggregate ./chart | kubectl apply -f -', 'aggregate ./chart --check'))
    .action(async (source, flags) => (await import('./aggregate.js')).runAggregate(source, flags));

  withSourceOptions(program.command('trim'))
    .description('show from audit logs which permissions were never used')
    .argument('<source>', SOURCE_HELP)
    .requiredOption(
      '--audit-log <files...>',
      'audit logs from the API server, EKS, GKE, AKS or a log shipper; - for stdin',
    )
    .option('--account <names>', 'only these ServiceAccounts', commaSeparated)
    .option('--write-profile <file>', 'also write a profile that declines the unused part')
    .addOption(outputOption('profile'))
    .addHelpText('after', examples('trim ./chart -n ops --audit-log audit*.log.gz --write-profile remit.yaml'))
    .action(async (source, flags) => (await import('./trim.js')).runTrim(source, flags));
}
