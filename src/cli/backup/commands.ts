import type { Command } from 'commander';
import { examples, withClusterOptions } from '../options.js';

export function registerBackupCommands(program: Command): void {
  program.commandsGroup('Move to a new cluster:');
  const load = (): Promise<typeof import('./backup.js')> => import('./backup.js');
  const inCluster = (name: string): Command =>
    withClusterOptions(program.command(name).option('-n, --namespace <name>', "Remit's own namespace", 'remit-system'));

  inCluster('backup')
    .description('save all that decides the access which Remit gives, in every namespace')
    .argument('<file>', 'where to write it; - for stdout')
    .addHelpText('after', examples('backup remit-backup.json'))
    .action(async (file, flags) => (await load()).runBackup(file, flags));

  inCluster('restore')
    .description('give a new installation the access in a backup, and never more; exit 1 if it cannot')
    .argument('<file>', 'what remit backup wrote; - for stdin')
    .option('--dry-run', 'say what would be restored, and change nothing')
    .option('--accept-wider-roles', 'go on even if a saved ClusterRole has more rules in this cluster')
    .option('--again', 'restore where the backup was taken or a restore has finished, undoing later revocations')
    .addHelpText('after', examples('restore remit-backup.json --dry-run', 'restore remit-backup.json --context new'))
    .action(async (file, flags) => (await load()).runRestore(file, flags));
}
