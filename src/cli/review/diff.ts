import { diff } from '../../packages/diff.js';
import { loadPackage } from '../../packages/package.js';
import { headingOf } from '../../packages/review.js';
import { RemitError } from '../../rbac/errors.js';
import { upgradeReport } from '../../report/diff-report.js';
import { comparisonJson } from '../../report/json.js';
import { packageOptions, type SourceFlags } from '../options.js';
import { EXIT_AGAINST } from '../output.js';
import { printReport, type OutputFlags } from '../print-report.js';

export async function runDiff(
  oldPath: string,
  newPath: string,
  flags: SourceFlags & OutputFlags & { all?: boolean },
): Promise<void> {
  if (oldPath === '-' && newPath === '-') throw new RemitError('only one of the two sources can be stdin');
  const before = await loadPackage(oldPath, packageOptions(flags));
  // An upgrade keeps its release name, even when the chart is renamed.
  const after = await loadPackage(newPath, { releaseName: before.source.releaseName, ...packageOptions(flags) });
  const comparison = diff(before, after);
  const headings = { old: headingOf(before), new: headingOf(after) };
  printReport(
    flags.output,
    () => upgradeReport(comparison, headings.old, headings.new, flags.all),
    () => ({ ...comparisonJson(comparison), ...headings }),
  );
  if (comparison.widened) process.exitCode = EXIT_AGAINST;
}
