// An operator's request outlives the plan that it was derived from, since OLM keeps only five.
import type { PermissionRequest } from '../../api/approval-kinds.js';
import { hashOf } from '../../api/names.js';
import { notInstalledMessage } from '../../report/olm.js';
import type { ApprovalModel } from '../approvals/model.js';
import type { Context } from '../runtime/context.js';
import { ensure } from '../runtime/objects.js';
import { GONE, Reconciler } from '../runtime/reconciler.js';
import { INSTALL_PLAN, isFinished, isWaiting } from './kinds.js';
import { unlessUnreadable } from './failures.js';
import type { OlmView } from './view.js';

type Spec = PermissionRequest['spec'];

/** Why the version that a request stands for is not the one installed, if it is not. */
export function notInstalled(olm: OlmView, namespace: string, name: string, { version }: Spec): string | undefined {
  const installed = olm.csvsFor(namespace, name).map(({ spec }) => spec!.version!);
  if (version !== undefined && installed.includes(version)) return undefined;
  const plan = olm.planFor(namespace, name);
  return notInstalledMessage({
    version,
    installed: installed[0],
    plan: plan && { name: plan.metadata.name, waits: isWaiting(plan), failed: plan.status?.phase === 'Failed' },
  });
}

/** While no plan waits for an operator, its request belongs to its CSV, and states the version that is installed. */
export function followInstalled(context: Context, model: ApprovalModel, olm: OlmView): void {
  const { client, caches } = context;

  const readInstalled = async (namespace: string, name: string): Promise<Spec | undefined> => {
    const [csv] = await olm.readCsvs(namespace, name);
    if (!csv) return undefined;
    const madeIt = olm
      .plansIn(namespace)
      .find(({ spec, digest }) => spec.approved && digest.csvs.includes(hashOf(csv.metadata.name)));
    const plan = madeIt && (await client.get(INSTALL_PLAN, madeIt.metadata));
    const { requestOfInstalled } = await import('./plan-requests.js');
    return (await requestOfInstalled(await olm.readSurroundings(namespace), csv, plan)).spec;
  };

  new Reconciler(context, {
    name: 'olm-requests',
    concurrency: 1,
    background: true,
    plan(key) {
      const [namespace, name] = key.split('/') as [string, string];
      const spec = model.request(key)?.spec;
      if (spec?.mode !== 'OLM') return GONE;
      const plan = olm.planFor(namespace, name);
      const ownerReferences = olm.ownersOf(namespace, name);
      if (!olm.isGated(namespace) || ownerReferences.length === 0 || (plan && isWaiting(plan))) return undefined;

      const write = (wanted: Spec): ReturnType<typeof ensure> =>
        ensure(context, caches.requests, { metadata: { name, namespace, ownerReferences }, spec: wanted });
      const versions = olm.csvsFor(namespace, name).map((csv) => csv.spec?.version);
      if (versions.length === 0 || versions.includes(spec.version) || (plan && !isFinished(plan))) return write(spec);
      return async () => {
        const installed = await readInstalled(namespace, name).catch(unlessUnreadable(undefined));
        // A new plan may have come meanwhile.
        if (olm.planFor(namespace, name) === plan) await write(installed ?? spec)?.();
      };
    },
  }).follow(caches.requests, ({ metadata, spec }) =>
    spec.mode === 'OLM' ? `${metadata.namespace}/${metadata.name}` : undefined,
  );
}
