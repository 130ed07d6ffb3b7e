import { createInterface } from 'node:readline';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, keyOf, ROLE, ROLE_BINDING } from '../../src/api/objects.js';
import { pathOf } from '../../src/kube/client.js';

/**
 * Records every change to Remit's RBAC objects. `stop` replays them in the order in which etcd stored them, giving
 * for each state a function from a subject and a namespace to the rules that it held there.
 */
export async function recordRbac(client) {
  const running = new AbortController();
  const [start, events] = [new Map(), []];
  const idOf = ({ kind, metadata }) => `${kind} ${keyOf(metadata)}`;
  for (const kind of [ROLE, CLUSTER_ROLE, ROLE_BINDING, CLUSTER_ROLE_BINDING]) {
    const labelSelector = 'kube-remit.io/managed';
    const { items, metadata } = await client.request('GET', pathOf(kind), { query: { labelSelector } });
    for (const object of items) start.set(idOf({ ...object, kind: kind.kind }), object);
    const query = { labelSelector, watch: 1, resourceVersion: metadata.resourceVersion };
    createInterface({ input: await client.stream('GET', pathOf(kind), { query, signal: running.signal }) })
      .on('error', () => {})
      .on('line', (line) => {
        const { type, object } = JSON.parse(line);
        events.push({
          id: idOf(object),
          after: type === 'DELETED' ? undefined : object,
          version: Number(object.metadata.resourceVersion),
        });
      });
  }

  const viewOf = (objects) => (subject, namespace) =>
    [...objects.values()]
      .filter(
        ({ subjects, metadata }) =>
          (metadata.namespace ?? namespace) === namespace &&
          subjects?.some((each) => each.name === subject.name && each.namespace === subject.namespace),
      )
      .flatMap(
        ({ roleRef, metadata }) =>
          objects.get(
            `${roleRef.kind} ${keyOf({ name: roleRef.name, namespace: roleRef.kind === 'Role' ? metadata.namespace : undefined })}`,
          )?.rules ?? [],
      );
  return {
    stop() {
      running.abort();
      let objects = start;
      const states = events
        .sort((a, b) => a.version - b.version)
        .map(({ id, after }) => {
          objects = new Map(objects);
          if (after) objects.set(id, after);
          else objects.delete(id);
          return viewOf(objects);
        });
      return [viewOf(start), ...states];
    },
  };
}
