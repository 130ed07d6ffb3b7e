import { keyOf, type KubeObject } from '../api/objects.js';
import type { Backup, Obstacle, Omission, RestoreDetails, RestoreResult } from '../model/backup.js';
import { groupBy } from '../util/collections.js';
import { count, listOf } from '../util/text.js';
import { describeRules } from './words.js';

const MOST_OBSTACLES = 30;

const titleOf = ({ kind, metadata }: KubeObject): string => `${kind} ${keyOf(metadata)}`;
const namesOf = (objects: readonly KubeObject[]): string =>
  listOf(
    objects.map(({ metadata }) => keyOf(metadata)),
    5,
  );
const indented = (line: string): string => `  ${line}`;

const inventory = (objects: readonly KubeObject[]): string[] =>
  [...groupBy(objects, ({ kind }) => kind)].map(([kind, same]) => indented(count(same.length, kind)));

function describeOmission(omission: Omission): string {
  if (omission.cause === 'history')
    return `Left out the oldest ${count(omission.count, 'record')}, for which there is no room.`;
  if (omission.cause === 'remade')
    return `Left out the labels of namespace ${omission.namespace}, and any tenant's objects in it, because it has been made anew.`;
  const title = titleOf(omission.approval);
  switch (omission.cause) {
    case 'invalid':
      return `Left out ${title}, which is Invalid.`;
    case 'expired':
      return `Left out ${title}, which has expired.`;
    case 'unchecked':
      return `Left out ${title}, which the controller has not checked yet. Back up again once it has.`;
    case 'uncounted':
      return `Left out ${title}, which does not count for that timed access: it was given for another request, is the requester's own, or lasts too long.`;
    case 'home':
      return `Left out ${title}, which ended when its namespace was deleted. Approve again if it is still wanted.`;
    case 'namespaces':
      return `Left out the part of ${title} for ${listOf(omission.namespaces, 5)}, where its approver's rights have ended.`;
  }
}

export const backupLines = ({ objects }: Backup, omissions: readonly Omission[]): string[] => [
  `Saved ${count(objects.length, 'object')}:`,
  ...inventory(objects),
  ...omissions.map(describeOmission),
];

function describeObstacle(obstacle: Obstacle): string {
  if (obstacle.kind === 'widerRole')
    return `ClusterRole ${obstacle.name} is followed, and here it can also ${describeRules(obstacle.rules, 3)}. Narrow it, or pass --accept-wider-roles.`;
  const { object } = obstacle;
  switch (obstacle.kind) {
    case 'foreign':
      return `${titleOf(object)} is not in the backup. Delete it, and apply it again after the restore.`;
    case 'different':
      return `${titleOf(object)} differs from the one in the backup. Delete it, and apply it again after the restore.`;
    case 'terminating':
      return `${titleOf(object)} is being deleted. Wait until it is gone.`;
    case 'label':
      return `${titleOf(object)} has the label ${obstacle.key}=${object.metadata.labels?.[obstacle.key]}, which decides access and is not so in the backup. Remove it.`;
  }
}

function describeDetails(details: RestoreDetails & { omissions: Omission[] }, isDone: boolean): string[] {
  const { created, labelled, removed, expired, omissions, narrowerRoles, refused } = details;
  const [create, label, remove] = isDone
    ? ['Created', 'Labelled', 'Removed']
    : ['It would create', 'It would label', 'It would remove'];
  const about = (objects: readonly KubeObject[], sentence: string): string[] =>
    objects.length > 0 ? [`${sentence}: ${namesOf(objects)}.`] : [];
  return [
    ...about(removed, `${remove} default templates that the backup lacks or replaces`),
    ...about(labelled, `${label} existing namespaces`),
    `${create} ${count(created.length, 'object')}${created.length > 0 ? ':' : '.'}`,
    ...inventory(created),
    ...about(expired, 'These have expired since the backup'),
    ...omissions.map(describeOmission),
    ...narrowerRoles.map(
      ({ name, rules }) => `ClusterRole ${name} is followed, and here it can no longer ${describeRules(rules, 3)}.`,
    ),
    ...refused.map(({ object, reason }) => `The cluster refused ${titleOf(object)}: ${reason}`),
  ];
}

export function restoreLines({ takenAt }: Backup, result: RestoreResult): string[] {
  const again = 'Restoring would bring back what has been revoked or deleted since. To do that, pass --again.';
  switch (result.outcome) {
    case 'alreadyRestored':
      return ['This backup has been restored here already, so nothing was changed.', again];
    case 'inUse':
      return [
        'Nothing was changed: this installation is where the backup came from, or has had another restored.',
        again,
      ];
    case 'obstructed': {
      const rest = result.obstacles.length - MOST_OBSTACLES;
      return [
        'Nothing was changed, because a restore here could give more access than the backup had:',
        ...result.obstacles.slice(0, MOST_OBSTACLES).map(describeObstacle).map(indented),
        ...(rest > 0 ? [indented(`And ${rest} more.`)] : []),
      ];
    }
    case 'planned':
      return [`The backup of ${takenAt} can be restored here.`, ...describeDetails(result, false)];
    case 'restored': {
      const except = result.refused.length > 0 ? `, except for ${count(result.refused.length, 'object')}` : '';
      return [...describeDetails(result, true), `Restored the backup of ${takenAt}${except}.`];
    }
  }
}
