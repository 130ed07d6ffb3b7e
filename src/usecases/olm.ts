import { ANNOTATIONS } from '../api/names.js';
import { CLUSTER_ROLE } from '../api/objects.js';
import type { DerivedRequest } from '../controller/olm/derive.js';
import { CSV, INSTALL_PLAN, isWaiting, NOT_COPIED, OPERATOR_GROUP } from '../controller/olm/kinds.js';
import { requestOfInstalled } from '../controller/olm/plan-requests.js';
import { placementIn } from '../controller/olm/placement.js';
import { ignoring, type KubeClient } from '../kube/client.js';
import { describeGatedPlan, type GatedPlan } from '../report/olm.js';
import { RemitError } from '../util/errors.js';
import { suggestion } from '../util/text.js';

/** The InstallPlans that the gate holds back. None where OLM is absent or hidden from the user. */
export async function gatedPlans(client: KubeClient, namespace: string | undefined): Promise<GatedPlan[]> {
  const plans = (await client.list(INSTALL_PLAN, { namespace }).catch(ignoring(403, 404))) ?? [];
  return plans.filter(isWaiting).flatMap(({ metadata }) => {
    const message = metadata.annotations?.[ANNOTATIONS.gate];
    return message ? [{ name: metadata.name, namespace: metadata.namespace!, message }] : [];
  });
}

export const gateMessages = async (client: KubeClient, namespace: string | undefined): Promise<string[]> =>
  (await gatedPlans(client, namespace)).map(describeGatedPlan);

/** What the operators that OLM has installed in a namespace hold, as the gate would have derived it. */
export async function installedOperators(
  client: KubeClient,
  namespace: string,
  only?: string,
): Promise<DerivedRequest[]> {
  const all = await client.list(CSV, { namespace, labelSelector: NOT_COPIED }).catch(ignoring(404));
  if (!all) throw new RemitError('OLM is not installed in this cluster');
  const csvs = all.filter(
    ({ metadata: { name } }) => only === undefined || name === only || name.startsWith(`${only}.`),
  );
  if (csvs.length === 0) {
    const names = all.map(({ metadata }) => metadata.name);
    throw new RemitError(`namespace ${namespace} has no CSV${only ? ` "${only}"${suggestion(only, names)}` : ''}`);
  }
  const [groups, plans, roles] = await Promise.all([
    client.list(OPERATOR_GROUP, { namespace }),
    client.list(INSTALL_PLAN, { namespace }),
    client.list(CLUSTER_ROLE),
  ]);
  const surroundings = {
    client,
    placement: placementIn(namespace, groups),
    roleExists: (role: string) => roles.some(({ metadata }) => metadata.name === role),
  };
  return Promise.all(
    csvs.map((csv) => {
      const plan = plans.find(
        ({ spec }) => spec.approved && spec.clusterServiceVersionNames.includes(csv.metadata.name),
      );
      return requestOfInstalled(surroundings, csv, plan);
    }),
  );
}
