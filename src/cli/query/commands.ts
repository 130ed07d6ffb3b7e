import type { Command } from 'commander';
import {
  examples,
  outputOption,
  repeated,
  SOURCE_HELP,
  withClusterOptions,
  withProfileOptions,
  withSourceOptions,
} from '../options.js';

export function registerQueryCommands(program: Command): void {
  program.commandsGroup('Ask a cluster, or a package:');
  const query = (name: string): Command =>
    withClusterOptions(withSourceOptions(program.command(name)))
      .option('--source <source>', 'ask a package instead of the cluster')
      .addOption(outputOption());

  query('who-can')
    .description('list who may make a request, each with its binding and role')
    .argument('<verb>', 'such as get or create')
    .argument('<resource>', 'such as secrets, deploy.apps, secrets/NAME, pods/exec or /metrics')
    .argument('[name]', "one object's name")
    .option('--subresource <name>', 'a subresource, such as log or scale')
    .option('-A, --all-namespaces', 'count RoleBindings in every namespace')
    .addHelpText('after', examples('who-can get secrets -n kube-system', 'who-can create pods/exec --source ./chart'))
    .action(async (verb, resource, name, flags) =>
      (await import('./who-can.js')).runWhoCan(verb, resource, name, flags),
    );

  query('access')
    .description('list all that a subject may do, each with its binding and role')
    .argument('<subject>', 'sa:NAME, sa:NAMESPACE/NAME, user:NAME or group:NAME')
    .option('--group <name>', 'a group that the user is in (repeatable)', repeated)
    .addHelpText('after', examples('access sa:ray-system/kuberay-operator', 'access user:dev --group developers'))
    .action(async (subject, flags) => (await import('./access.js')).runAccess(subject, flags));

  withClusterOptions(withProfileOptions(withSourceOptions(program.command('verify'))))
    .description("exit 1 unless the package's accounts already hold what it lists")
    .argument('<source>', SOURCE_HELP)
    .option('--installer', 'list what you lack to install the package, and not what its accounts lack')
    .addOption(outputOption())
    .addHelpText('after', examples('verify ./bundle -n operators', 'verify ./chart --installer --as deployer'))
    .action(async (source, flags) => (await import('./verify.js')).runVerify(source, flags));
}
