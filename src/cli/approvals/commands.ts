import { Option, type Command } from 'commander';
import {
  commaSeparated,
  examples,
  outputOption,
  repeated,
  SOURCE_HELP,
  withClusterOptions,
  withProfileOptions,
  withSourceOptions,
} from '../options.js';

const REQUEST = "the PermissionRequest's name";

const withConsentOptions = (command: Command): Command =>
  command
    .option('--own-api', "also approve every resource in the API groups of the package's own CRDs")
    .option('--no-delegate', 'do not let a package that writes RBAC pass on what is approved')
    .option('--reason <text>', 'why, for the record')
    .option('-y, --yes', 'do not ask');

export function registerApprovalCommands(program: Command): void {
  program.commandsGroup('Guard a cluster, so that Helm, Flux, Argo CD and kubectl wait for approval:');
  const command = (name: string): Command => withClusterOptions(program.command(name));

  withClusterOptions(program.command('init').option('-n, --namespace <name>', "Remit's own namespace", 'remit-system'))
    .description('install or upgrade Remit in a cluster')
    .option('--image <image>', 'the controller image, built from the Dockerfile')
    .option('--replicas <count>', 'how many controller pods (default: 2)')
    .option('-f, --values <file>', "the chart's values, such as tolerations or ports (repeatable)", repeated)
    .option('--timeout <span>', 'how long to wait for the controller', '5m')
    .option('--webhook-url <url>', 'for a controller that runs outside the cluster')
    .option('--dry-run', 'print the objects as YAML, and apply nothing')
    .option('--no-wait', 'do not wait for the controller')
    .addHelpText(
      'after',
      examples(
        'init --image REGISTRY/remit:0.1.0',
        'init --image REGISTRY/remit:0.1.0 -f values.yaml',
        'init --image REGISTRY/remit:0.1.0 --dry-run > remit.yaml',
      ),
    )
    .action(async (flags) => (await import('./init.js')).runInit(flags));

  withConsentOptions(command('adopt'))
    .description("approve what applications hold now, changing nobody's access; --guard then holds every later gain")
    .argument('[name]', 'one application, release or CSV (default: all)')
    .addOption(new Option('-A, --all-namespaces', 'adopt in every namespace').conflicts('namespace'))
    .addOption(
      new Option('--guard [mode]', 'then switch the guard on, to enforce unless you name another mode')
        .choices(['enforce', 'warn'])
        .preset('enforce'),
    )
    .addOption(
      new Option('--locks <folder>', 'write a lock file for each application, and approve nothing').conflicts([
        'guard',
        'reason',
      ]),
    )
    .option('--all', 'list every finding and rule')
    .addHelpText('after', examples('adopt -n ray-system --guard', 'adopt -A --guard warn', 'adopt -A --locks locks/'))
    .action(async (name, flags) => (await import('./adopt.js')).runAdopt(name, flags));

  command('status')
    .description('list requests, or show what one has and lacks; exit 1 if that one is not ready')
    .argument('[name]', REQUEST)
    .option('-A, --all-namespaces', 'list requests in every namespace')
    .addOption(outputOption())
    .action(async (name, flags) => (await import('./status.js')).runStatus(name, flags));

  withConsentOptions(command('approve'))
    .description('review and approve what a request is waiting for')
    .argument('<name>', REQUEST)
    .option('--feature <name>', 'a feature, in place of the required part')
    .option('--for <span>', 'expire after this long, such as 8h or 7d')
    .addHelpText(
      'after',
      examples('approve ray -n ray-system', 'approve ray -n ray-system --feature autoscaling --for 8h'),
    )
    .action(async (name, flags) => (await import('./approve.js')).runApprove(name, flags));

  command('revoke')
    .description("delete a request's approvals, and with them its access; offer to cut native RBAC that still gives it")
    .argument('<name>', REQUEST)
    .option('--feature <name>', "only this feature's approvals")
    .option('--approval <name>', 'only this approval')
    .option('--reason <text>', 'why, for the record')
    .addOption(
      new Option('--unapproved', 'keep the approvals, and offer only to cut what none of them covers').conflicts([
        'feature',
        'approval',
        'reason',
      ]),
    )
    .option('-y, --yes', 'cut the native RBAC without a question')
    .addHelpText('after', examples('revoke ray -n ray-system', 'revoke ray -n ray-system --unapproved'))
    .action(async (name, flags) => (await import('./withdraw.js')).runRevoke(name, flags));

  command('ceiling')
    .description('print a PermissionCeiling that holds what an account holds now')
    .requiredOption('--from-service-account <name>', 'NAME or NAMESPACE/NAME')
    .option('--name <name>', "the ceiling's name (default: the account's namespace)")
    .addHelpText('after', examples('ceiling --from-service-account team-a/deployer | kubectl apply -f -'))
    .action(async (flags) => (await import('./ceiling.js')).runCeiling(flags));

  program.commandsGroup('Or let Remit install a package, with optional features:');

  withClusterOptions(withProfileOptions(withSourceOptions(program.command('install'))))
    .description('install or upgrade a package once its permissions are approved; Helm installs a chart')
    .argument('<name>', REQUEST)
    .argument('<source>', SOURCE_HELP)
    .option('--timeout <span>', 'how long to wait for approval; 0 only asks', '10m')
    .option('--take-over', 'make objects that already exist part of this install')
    .option('--delete-data', 'prune plain manifests that hold data too, such as volume claims and Secrets')
    .option('--helm-flag <flag>', 'a flag for helm upgrade, such as --helm-flag=--wait (repeatable)', repeated)
    .addHelpText(
      'after',
      examples('install ray ./chart -n ray-system', 'install ray ./chart -n ray-system --profile remit.yaml'),
    )
    .action(async (name, source, flags) => (await import('./install.js')).runInstall(name, source, flags));

  command('uninstall')
    .description('remove a package, its access and its approvals; CRDs and namespaces stay')
    .argument('<name>', REQUEST)
    .option('--keep-approvals', 'leave the approvals for a later install')
    .option('--delete-data', 'delete plain manifests that hold data too, such as volume claims and Secrets')
    .option('--no-hooks', "do not run a chart's deletion hooks")
    .action(async (name, flags) => (await import('./install.js')).runUninstall(name, flags));

  command('decline')
    .description('refuse optional features, at once')
    .argument('<name>', REQUEST)
    .requiredOption('--feature <names>', 'the features to decline', commaSeparated)
    .option('--reason <text>', 'why, for whoever looks and for the record')
    .addOption(new Option('--undo', 'stop declining these features').conflicts('reason'))
    .action(async (name, flags) => (await import('./withdraw.js')).runDecline(name, flags));
}
