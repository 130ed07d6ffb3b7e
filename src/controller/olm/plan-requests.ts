// The requests that stand for a plan that waits, and for an operator that is installed.
import type { Placement } from '../../analysis/olm/install-modes.js';
import type { Package } from '../../analysis/package.js';
import type { KubeClient } from '../../kube/client.js';
import { withinSteps } from '../../rbac/budget.js';
import { subjectKey } from '../../rbac/subject.js';
import type { Manifest } from '../../sources/manifest.js';
import { RemitError } from '../../util/errors.js';
import { deriveRequest, requestNameFor, type DerivedRequest } from './derive.js';
import { generatedRoles } from './generated.js';
import type { Csv, InstallPlan } from './kinds.js';
import { GATE_LIMITS } from './limits.js';
import { LiveCluster } from './live-cluster.js';
import { liveGains, newAccounts, type Change } from './live-gains.js';
import { unlessUnreadable } from './failures.js';
import { packageOfBundle, packageOfCsv, readInstallPlan } from './read-plan.js';
import { Unpacker } from './unpack.js';

export interface Surroundings {
  client: KubeClient;
  placement: Placement;
  roleExists: (name: string) => boolean;
}

/** One request for each CSV of the plan, for all that installing it would grant in this cluster. */
export async function requestsOfPlan(
  { client, placement, roleExists }: Surroundings,
  plan: InstallPlan,
  installedCsvs: (request: string) => Promise<Csv[]>,
): Promise<DerivedRequest[]> {
  const live = new LiveCluster(client);
  const unpacker = new Unpacker();
  const changes: Change[] = [];
  for (const { csvName, manifests, generated } of await readInstallPlan(client, plan)) {
    const waitingForIt: Manifest[] = [];
    for (const object of await live.ownedBy(csvName, placement.namespace))
      waitingForIt.push(...(await unpacker.parse(JSON.stringify(object), `${object.kind} ${object.metadata.name}`)));
    const pkg = packageOfBundle({ csvName, manifests: [...manifests, ...waitingForIt] }, placement);
    const installed: Package[] = [];
    for (const csv of await installedCsvs(requestNameFor(pkg.bundles[0]!.csv.object.metadata.name)))
      installed.push(await packageOfCsv(csv, placement, unpacker));
    changes.push({ pkg, generated: generatedRoles(pkg, generated), installed });
  }

  const gains = await liveGains(live, changes);
  const requests = withinSteps(GATE_LIMITS.steps, () =>
    changes.map((change, index) => {
      const { pkg } = change;
      const added = new Set(newAccounts(change).map(subjectKey));
      // To go on running as an account is no gain.
      const unresolved = pkg.unresolved.filter(
        (item) => item.kind !== 'account' || added.has(subjectKey(item.subject)),
      );
      return deriveRequest({ ...pkg, grants: [...pkg.grants, ...gains[index]!], unresolved }, roleExists);
    }),
  );
  if (JSON.stringify(requests).length > GATE_LIMITS.requestBytes)
    throw new RemitError('it asks for more than a request can list');
  return requests;
}

/** What an installed CSV holds. Its plan also has the roles that came beside it, unless OLM has cleaned those away. */
export async function requestOfInstalled(
  { client, placement, roleExists }: Surroundings,
  csv: Csv,
  plan: InstallPlan | undefined,
): Promise<DerivedRequest> {
  const planned = plan ? await readInstallPlan(client, plan).catch(unlessUnreadable([])) : [];
  const bundle = planned.find(({ csvName }) => csvName === csv.metadata.name);
  const pkg = bundle ? packageOfBundle(bundle, placement) : await packageOfCsv(csv, placement);
  return withinSteps(GATE_LIMITS.steps, () => deriveRequest(pkg, roleExists));
}
