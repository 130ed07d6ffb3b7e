import { comparisonJson } from '../../report/json.js';
import { checkReport } from '../../report/lock-report.js';
import { checkSource } from '../../usecases/lock.js';
import { packageOptions } from '../options.js';
import { EXIT_AGAINST } from '../output.js';
import { printReport, type OutputFlags } from '../print-report.js';
import type { LockFlags } from './lock.js';

export async function runCheck(source: string, flags: LockFlags & OutputFlags & { all?: boolean }): Promise<void> {
  const checked = await checkSource(source, packageOptions(flags));
  const { heading, comparison } = checked;
  printReport(
    flags.output,
    () => checkReport(checked, flags.lock, flags.all),
    () => ({ ...comparisonJson(comparison), package: heading }),
  );
  if (comparison.widened) process.exitCode = EXIT_AGAINST;
}
