import { mkdir } from 'node:fs/promises';
import type { GuardMode } from '../../api/names.js';
import type { KubeClient } from '../../kube/client.js';
import type { AdoptionResult, Survey } from '../../model/adoption.js';
import * as words from '../../report/adoption-report.js';
import { fileError } from '../../sources/files.js';
import { guardNamespaces, refuseToGuardRemit } from '../../usecases/adopt/guard.js';
import { lockFilesOf } from '../../usecases/adopt/locks.js';
import { surveyCluster } from '../../usecases/adopt/survey.js';
import { adoptAll, needsApproval, refusedAdoptions } from '../../usecases/adopt/write.js';
import { withCluster, type ClusterFlags } from '../cluster.js';
import { EXIT_AGAINST, EXIT_UNDECIDED, print, say, tellLine } from '../output.js';
import { reportText } from '../print-report.js';
import { replaceFile } from '../write-file.js';
import { confirm } from './confirm.js';

interface AdoptFlags extends ClusterFlags {
  allNamespaces?: boolean;
  guard?: GuardMode;
  locks?: string;
  ownApi?: boolean;
  delegate: boolean;
  all?: boolean;
  reason?: string;
  yes?: boolean;
}

export function runAdopt(only: string | undefined, flags: AdoptFlags): Promise<void> {
  return withCluster(flags, async (client, namespace) => {
    const survey = await surveyCluster(client, {
      namespace: flags.allNamespaces ? undefined : namespace,
      only,
      ownApi: flags.ownApi ?? false,
      delegate: flags.delegate,
      ignoreApprovals: flags.locks !== undefined,
    });
    if (flags.guard) refuseToGuardRemit(survey);
    print(reportText(words.surveyReport(survey, flags.all ?? false)));
    await (flags.locks === undefined ? approveSurvey(client, survey, flags) : writeLocks(survey, flags.locks));
    if (survey.gaps.some(({ type }) => type === 'unreadable')) process.exitCode ??= EXIT_UNDECIDED;
  });
}

function printRefusals(results: readonly AdoptionResult[]): void {
  const lines = words.refusalLines(results);
  lines.forEach(tellLine);
  if (lines.length > 0) process.exitCode = EXIT_AGAINST;
}

async function approveSurvey(client: KubeClient, survey: Survey, flags: AdoptFlags): Promise<void> {
  const refused = flags.yes ? [] : await refusedAdoptions(client, survey.adoptions);
  printRefusals(refused);
  const allowed = survey.adoptions.filter(
    (each) => !refused.some(({ name, namespace }) => name === each.name && namespace === each.namespace),
  );
  const waiting = allowed.filter(needsApproval).length;
  const guards = flags.guard !== undefined;
  if (!flags.yes && (waiting > 0 || guards) && !(await confirm(words.adoptionQuestion(waiting, guards)))) {
    tellLine('Not approved.');
    process.exitCode = EXIT_AGAINST;
    return;
  }
  const results = await adoptAll(client, allowed, flags.reason);
  words.adoptedLines(results).forEach(say);
  printRefusals(results);
  if (!flags.guard) return;
  const guarded = await guardNamespaces(client, survey, [...refused, ...results], flags.guard);
  words.guardedLines(guarded).forEach(say);
  words.unguardedLines(guarded).forEach(tellLine);
  if (guarded.failed.length > 0) process.exitCode = EXIT_AGAINST;
}

async function writeLocks({ adoptions }: Survey, folder: string): Promise<void> {
  const files = await lockFilesOf(adoptions, folder);
  await mkdir(folder, { recursive: true }).catch((error: unknown) => Promise.reject(fileError(error, folder)));
  const changed = files.filter(({ text }) => text !== undefined);
  for (const { file, text } of changed) await replaceFile(file, text!);
  say(words.locksWritten(folder, changed.length, files.length - changed.length));
}
