import type { PermissionRequest } from '../../api/approval-kinds.js';
import { hashOf, slug } from '../../api/names.js';
import { keyOf } from '../../api/objects.js';
import { ignoring } from '../../kube/client.js';
import { toPermissionSet } from '../../model/entries.js';
import { withinSteps } from '../../rbac/budget.js';
import { isUserFacingRole } from '../../rbac/subject.js';
import { sameJson } from '../../util/collections.js';
import type { Context } from '../runtime/context.js';
import { ensure, ownerReferenceTo } from '../runtime/objects.js';
import { GONE, Reconciler } from '../runtime/reconciler.js';
import { byKey, Index } from '../runtime/tracking.js';
import { requestVersion } from './derive.js';
import { CSV, type Csv } from './kinds.js';
import { GATE_LIMITS } from './limits.js';
import { unlessUnreadable } from './failures.js';
import type { OlmView } from './view.js';

async function reportOn(csv: Csv): Promise<PermissionRequest['spec'] | undefined> {
  const namespace = csv.metadata.namespace!;
  const { packageOfCsv } = await import('./read-plan.js');
  const pkg = await packageOfCsv(csv, { namespace, installMode: 'OwnNamespace', isImposed: true });
  const grants = pkg.grants.filter(({ subject }) => !isUserFacingRole(subject));
  const permissions = withinSteps(GATE_LIMITS.steps, () => toPermissionSet(grants, [], namespace));
  if (JSON.stringify(permissions).length > GATE_LIMITS.requestBytes) return undefined;
  return { mode: 'Verify', version: requestVersion(pkg.bundles[0]!.version), ...permissions };
}

/** OLM creates no RBAC for a CSV that no InstallPlan made. A request in Verify mode reports which of it exists. */
export function reportHandMadeCsvs(context: Context, olm: OlmView): void {
  const { client, caches } = context;
  const versionOf = ({ metadata: { uid, generation } }: Csv | PermissionRequest): string => `${uid}/${generation}`;
  const requests = new Index(caches.requests, byKey, versionOf);
  /** For each CSV, its version and its request's when it was last read, so that it is read once for each. */
  const reported = new Map<string, unknown>();

  new Reconciler(context, {
    name: 'hand-made-csvs',
    concurrency: 1,
    background: true,
    plan(key) {
      const csv = olm.csvs.get(key);
      if (!csv || csv.metadata.deletionTimestamp || csv.isFromCatalog) {
        reported.delete(key);
        return GONE;
      }
      const { name: csvName, namespace = '' } = csv.metadata;
      if (olm.isPlanned(namespace, csvName)) return undefined;
      const metadata = { name: `csv-${slug(csvName, 48)}-${hashOf(csvName).slice(0, 6)}`, namespace };
      const versions = (): unknown => [versionOf(csv), requests.one(keyOf(metadata))];
      if (sameJson(versions(), reported.get(key))) return undefined;
      return async () => {
        const live = await client.get(CSV, csv.metadata);
        const spec = live && (await reportOn(live).catch(unlessUnreadable(undefined)));
        const ownerReferences = ownerReferenceTo(csv);
        if (spec)
          await ensure(context, caches.requests, { metadata: { ...metadata, ownerReferences }, spec })?.().catch(
            ignoring(400, 403, 422),
          );
        reported.set(key, versions());
      };
    },
  }).follow(olm.csvs);
}
