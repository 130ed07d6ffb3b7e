// Restoring a backup into a new installation. All that can be refused is refused before the first write.
import { PERMISSION_APPROVAL } from '../../api/approval-kinds.js';
import { CONFIG_MAP, SERVICE_ACCOUNT } from '../../api/objects.js';
import { reviewAccess } from '../../cluster/access-review.js';
import { hasDefaultTemplatesFor } from '../../controller/tenancy/defaults.js';
import { awaitEnforcement } from '../../deploy/enforcement.js';
import { NAMES } from '../../deploy/names.js';
import type { KubeClient } from '../../kube/client.js';
import { waitFor } from '../../kube/wait.js';
import type { Backup, RestoreResult } from '../../model/backup.js';
import { RemitError } from '../../util/errors.js';
import { checksumOf } from './file.js';
import { restoringInto } from './since.js';
import { installationIn, readSnapshot } from './snapshot.js';
import { awaitObserved, RestoreWriter } from './write.js';

export interface RestoreOptions {
  /** Where Remit is installed. */
  namespace: string;
  dryRun?: boolean;
  /** Restore even where that may bring back what has been revoked since the backup. */
  again?: boolean;
  acceptWiderRoles?: boolean;
}

/** The ConfigMap that says which backup was restored to its end, and when first. */
const RECEIPT = 'kube-remit-restore';

async function requireClusterAdmin(client: KubeClient): Promise<void> {
  if (!(await reviewAccess(client, { verb: '*', apiGroup: '*', resource: '*' }, null)).allowed)
    throw new RemitError('only a cluster admin can restore a backup');
}

/** Without its webhook an approval would be Invalid, and a default template that came late would stay. */
async function awaitController(client: KubeClient, namespace: string, installation: string): Promise<void> {
  if (!(await client.get(SERVICE_ACCOUNT, { name: NAMES.account, namespace })))
    throw new RemitError(`Remit is not installed in namespace ${namespace}`, { hint: 'name its namespace with -n' });
  await waitFor("Remit's controller to start", () => hasDefaultTemplatesFor(client, namespace, installation));
  await awaitEnforcement(client, namespace);
  await awaitObserved(client, PERMISSION_APPROVAL);
}

export async function restoreBackup(
  client: KubeClient,
  saved: Backup,
  options: RestoreOptions,
): Promise<RestoreResult> {
  const { namespace } = options;
  await requireClusterAdmin(client);
  const receipt = { installation: await installationIn(client), sha256: checksumOf(saved) };
  const earlier = (await client.get(CONFIG_MAP, { name: RECEIPT, namespace }))?.data;
  const restoredAt = earlier?.sha256 === receipt.sha256 ? earlier.restoredAt : undefined;
  if (!options.again) {
    if (earlier?.installation === receipt.installation)
      return { outcome: earlier.sha256 === receipt.sha256 ? 'alreadyRestored' : 'inUse' };
    if (saved.installation === receipt.installation) return { outcome: 'inUse' };
  }

  await awaitController(client, namespace, receipt.installation);
  const snapshot = await readSnapshot(client);
  const { backup, plan, omissions } = restoringInto(snapshot, saved, restoredAt);
  const { obstacles: found, ...details } = plan;
  const obstacles = found.filter(({ kind }) => !(kind === 'widerRole' && options.acceptWiderRoles));
  if (obstacles.length > 0) return { outcome: 'obstructed', obstacles };
  if (options.dryRun) return { outcome: 'planned', ...details, omissions, refused: [] };

  const refused = await new RestoreWriter(client, backup, plan).write(namespace).catch((error: unknown) => {
    if (!(error instanceof RemitError)) throw error;
    throw new RemitError(error.message, {
      hint: 'the restore is unfinished, and nobody has more than in the backup; run it again to go on',
    });
  });
  const data = { ...receipt, restoredAt: restoredAt ?? new Date(client.serverTime()).toISOString() };
  await client.apply(CONFIG_MAP, { metadata: { name: RECEIPT, namespace }, data });
  const failed = new Set(refused.map(({ object }) => object));
  return {
    outcome: 'restored',
    ...details,
    omissions,
    created: details.created.filter((object) => !failed.has(object)),
    refused,
  };
}
