import type { Command } from 'commander';
import { examples, outputOption, repeated, withClusterOptions } from '../options.js';

export function registerTenantCommands(program: Command): void {
  program.commandsGroup('Tenants:');
  const load = (): Promise<typeof import('./tenants.js')> => import('./tenants.js');
  const ownerOption = [
    '--owner <subject>',
    'user:NAME, group:NAME or sa:NAMESPACE/NAME (repeatable; default: you)',
    repeated,
  ] as const;

  const org = program.command('org').description('list, create and describe organizations');
  const inOrg = (name: string, isDefault = false): Command => withClusterOptions(org.command(name, { isDefault }));
  inOrg('list', true)
    .description('list your organizations')
    .option('--all', "list everyone's")
    .addOption(outputOption())
    .action(async (flags) => (await load()).runListOrganizations(flags));
  inOrg('create')
    .description('create an organization')
    .argument('<name>')
    .option(...ownerOption)
    .action(async (name, flags) => (await load()).runCreateOrganization(name, flags));
  inOrg('describe')
    .description("show an organization's ceilings, its members, and the roles that a ceiling cuts")
    .argument('[name]', 'needed if you are in several')
    .addOption(outputOption())
    .action(async (name, flags) => (await load()).runDescribe(undefined, { ...flags, org: name }));
  inOrg('impact')
    .description('show who would lose what if templates or Organizations were applied; exit 1 if anyone would')
    .argument('<file>', 'the changed objects; - for stdin')
    .option('--delete', 'show the effect of deleting the objects, and not of applying them')
    .addOption(outputOption())
    .addHelpText('after', examples('org impact narrower-template.yaml'))
    .action(async (file, flags) => (await import('./impact.js')).runImpact(file, flags));

  const project = program.command('project').description('list, create and describe projects');
  const inProject = (name: string, isDefault = false): Command =>
    withClusterOptions(project.command(name, { isDefault })).option(
      '--org <name>',
      'the organization, if you are in several',
    );
  inProject('list', true)
    .description('list your projects')
    .option('--all', 'list all that you can see')
    .addOption(outputOption())
    .action(async (flags) => (await load()).runListProjects(flags));
  inProject('create')
    .description('create a project')
    .argument('<name>')
    .option(...ownerOption)
    .action(async (name, flags) => (await load()).runCreateProject(name, flags));
  inProject('describe')
    .description("show a project's ceiling, its members, and the roles that the ceiling cuts")
    .argument('<name>')
    .addOption(outputOption())
    .action(async (name, flags) => (await load()).runDescribe(name, flags));
}
