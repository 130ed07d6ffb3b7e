// Reads an InstallPlan as OLM would execute it. Whatever OLM may apply and cannot be read is an error, never skipped.
import type { Placement } from '../../analysis/olm/install-modes.js';
import { analyse, type Package } from '../../analysis/package.js';
import type { KubeClient } from '../../kube/client.js';
import { withinSteps } from '../../rbac/budget.js';
import { isCsv, type Manifest } from '../../sources/manifest.js';
import type { Source } from '../../sources/read.js';
import { groupBy } from '../../util/collections.js';
import { RemitError } from '../../util/errors.js';
import type { Csv, InstallPlan, Step } from './kinds.js';
import { GATE_LIMITS } from './limits.js';
import { bundlesOf, contentOf, titleOfStep } from './steps.js';
import { NodeLimit, Unpacker } from './unpack.js';

export interface RoleName {
  kind: string;
  name: string;
}

/** The objects that a plan applies for one CSV. */
export interface PlannedBundle {
  csvName: string;
  manifests: Manifest[];
  /** The roles that have a step and no manifest, since OLM makes them from the CSV. */
  generated: RoleName[];
}

function analyseWithinLimits(source: Pick<Source, 'path' | 'type' | 'manifests'>, placement: Placement): Package {
  new NodeLimit(GATE_LIMITS.bundleNodes, 'a bundle').chargeObjects(source.manifests);
  return withinSteps(GATE_LIMITS.steps, () => analyse({ ...source, findings: [], notes: [] }, placement));
}

export const packageOfBundle = (
  { csvName, manifests }: Omit<PlannedBundle, 'generated'>,
  placement: Placement,
): Package => analyseWithinLimits({ path: csvName, type: 'bundle', manifests }, placement);

/** A CSV as it is stored, without what came beside it. */
export async function packageOfCsv(csv: Csv, placement: Placement, unpacker = new Unpacker()): Promise<Package> {
  const { apiVersion, kind, metadata, spec } = csv;
  const path = metadata.name;
  const manifests = await unpacker.parse(JSON.stringify({ apiVersion, kind, metadata: { name: path }, spec }), path);
  return analyseWithinLimits({ path, type: 'manifests', manifests }, placement);
}

export async function readInstallPlan(client: KubeClient, { spec, status }: InstallPlan): Promise<PlannedBundle[]> {
  const groups = groupBy(status?.plan ?? [], ({ resolving }) => resolving);
  const absent = spec.clusterServiceVersionNames.find((name) => !groups.has(name));
  if (groups.size === 0 || absent !== undefined)
    throw new RemitError(`it has no steps${absent ? ` for ${absent}` : ''}`);
  if (Math.max(groups.size, bundlesOf(status!.plan!).length) > GATE_LIMITS.csvs)
    throw new RemitError(`it has more than ${GATE_LIMITS.csvs} bundles`);

  const unpacker = new Unpacker();
  const bundles: PlannedBundle[] = [];
  for (const [csvName, steps] of groups) {
    const parts: Manifest[][] = [];
    for (const step of steps) {
      const { object } = contentOf(step);
      if (object) parts.push(await unpacker.parse(JSON.stringify(object), titleOfStep(step)));
    }
    for (const ref of bundlesOf(steps)) {
      const shipped = await unpacker.readBundle(client, ref, steps);
      refuseGeneratedNames(shipped, steps);
      parts.push(shipped);
    }
    const manifests = parts.flat();
    if (!manifests.some(isCsv)) throw new RemitError(`the steps for ${csvName} hold no CSV`);
    const titles = new Set(manifests.map(({ object: { kind, metadata } }) => `${kind} ${metadata.name}`));
    if (titles.has(`Role ${csvName}`))
      throw new RemitError(
        `OLM generates a Role ${csvName} too, for the OperatorCondition, and would bind this one in its place`,
      );
    const generated = steps
      .map(({ resource }) => resource)
      .filter(({ kind, name }) => isRole(kind) && !titles.has(`${kind} ${name}`));
    bundles.push({ csvName, manifests, generated });
  }
  return bundles;
}

const isRole = (kind: string): boolean => kind === 'Role' || kind === 'ClusterRole';

/** A shipped role that takes the name of one that OLM generates is applied in its place, and so is bound. */
function refuseGeneratedNames(shipped: readonly Manifest[], steps: readonly Step[]): void {
  const planned = groupBy(steps, ({ resource: { kind, name } }) => `${kind} ${name}`);
  const files = groupBy(shipped, ({ object: { kind, metadata } }) => `${kind} ${metadata.name}`);
  for (const [title, same] of files) {
    const { object, at } = same[0]!;
    if (!isRole(object.kind)) continue;
    // OLM names a generated role and its binding alike, so it shows as a binding's step that no file explains.
    const binding = `${object.kind}Binding ${object.metadata.name}`;
    if (planned.has(binding) && (!files.has(binding) || (planned.get(title)?.length ?? 0) > 1))
      throw new RemitError(`OLM generates a ${title} too, and would bind this one in its place`, { at });
  }
}
