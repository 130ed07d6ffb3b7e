import { homeOfGroup } from '../../rbac/subject.js';
import type { Holder } from '../paths/actor.js';
import { subjectOf } from '../paths/atlas.js';
import { homesOfInstallers } from '../paths/deputy-steps.js';
import { crowdOf } from '../remarks.js';
import type { Survey } from './survey.js';

const REMITS_ROLE = 'remit-controller';

/**
 * A test for the subjects whose paths are reported but never cut. Somebody has to be the cluster's admin, and neither an
 * installer's controllers nor Remit's can work without handing out permissions.
 */
export function whoNeedsControl({ atlas, routes }: Survey): (holder: Holder) => boolean {
  const homes = homesOfInstallers(atlas);
  return (holder) => {
    const subject = subjectOf(holder);
    const { kind, name, namespace } = subject;
    if (kind !== 'ServiceAccount')
      return routes.distance[holder.position.id] === 0 && !crowdOf(subject) && !homeOfGroup(subject);
    if (holder.holdings.some(({ roleRef }) => roleRef?.name === REMITS_ROLE)) return atlas.exists(subject);
    return homes.has(namespace!) && atlas.workloadsIn(namespace!).some(({ account }) => account === name);
  };
}
