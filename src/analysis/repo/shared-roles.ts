// One application may bind a role that another ships, and then gains whatever that role does.
import { keyOfRole } from '../uses.js';
import { referredRole } from '../../api/rbac-builders.js';
import { isBuiltinClusterRole } from '../builtin-roles.js';
import type { RbacObjects, RoleDefinition } from '../rbac-objects.js';
import { requirementsOf, selects } from '../../rbac/selector.js';
import { editedManifest, type Manifest } from '../../sources/manifest.js';
import { groupBy } from '../../util/collections.js';

/** Given the roles of a cluster, finds those of other applications that reach one application's subjects. */
export function roleLender(all: readonly RoleDefinition[]): (own: RbacObjects) => Manifest[] {
  const shipped = all.filter(({ namespace, name }) => namespace || !isBuiltinClusterRole(name));
  const byKey = groupBy(shipped, keyOfRole);
  return ({ roles, bindings }) => {
    const bound = bindings.flatMap((binding) => byKey.get(keyOfRole(referredRole(binding))) ?? []);
    const reached = new Set([...bound, ...roles.filter(({ selectors }) => selectors)]);
    const selected = new Set<string>();
    for (const { selectors = [] } of reached)
      for (const selector of selectors) {
        for (const { key } of requirementsOf(selector)) selected.add(key);
        for (const role of shipped) if (!role.namespace && selects(selector, role.labels)) reached.add(role);
      }
    for (const role of roles) reached.delete(role);
    // What its other labels grant is the doing of the application that ships it.
    return [...reached].map(({ manifest, name, namespace, labels = {} }) =>
      editedManifest(manifest!, {
        metadata: {
          name,
          namespace,
          labels: Object.fromEntries(Object.entries(labels).filter(([key]) => selected.has(key))),
        },
      }),
    );
  };
}
