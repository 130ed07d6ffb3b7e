import type { Permissions } from '../model/unresolved.js';
import * as z from 'zod';
import { PERMISSION_REQUEST_DEFINITION } from '../api/approval-definitions.js';
import { PERMISSION_REQUEST, type PermissionRequest } from '../api/approval-kinds.js';
import { GROUP } from '../api/names.js';
import { permissionsOf } from '../model/entries.js';
import { hasKind, type Manifest } from '../sources/manifest.js';
import { validate } from '../sources/validate.js';
import { isMapping } from '../sources/yaml/aliases.js';
import { unite } from './parts.js';

const requestSchema = z.object({
  metadata: z.object({ namespace: z.string().optional() }),
  spec: PERMISSION_REQUEST_DEFINITION.spec,
});

/** The API server drops a null field before it checks an object, and templates leave many. Lines are kept. */
function dropNulls(node: unknown): void {
  if (Array.isArray(node)) node.forEach(dropNulls);
  if (!isMapping(node)) return;
  for (const [key, value] of Object.entries(node)) {
    if (value === null) delete node[key];
    else dropNulls(value);
  }
}

/** What the PermissionRequests in a package would get, once approved. */
export function requestedPermissions(manifests: readonly Manifest[], defaultNamespace: string): Permissions {
  const requests = manifests.filter((manifest) => hasKind(manifest, GROUP, PERMISSION_REQUEST.kind));
  return unite(requests.flatMap((manifest) => partsIn(manifest, defaultNamespace)));
}

function partsIn({ object, locate }: Manifest, defaultNamespace: string): Permissions[] {
  dropNulls(object);
  validate(requestSchema, object, locate);
  // The validated copy would not know its lines.
  const { metadata, spec } = object as unknown as PermissionRequest;
  const offered = (spec.features ?? []).filter(({ name }) => !spec.declinedFeatures?.includes(name));
  return [{ ...spec, name: undefined }, ...offered].map((part) => {
    const origin = {
      role: `PermissionRequest ${metadata.name}`,
      via: part.name ? `its feature ${part.name}` : 'its required part',
    };
    return permissionsOf(part, metadata.namespace || defaultNamespace, (entry) => ({
      at: locate(entry),
      sources: (entry.rules ?? []).map((rule) => ({ rule, origin: { ...locate(rule), ...origin } })),
    }));
  });
}
