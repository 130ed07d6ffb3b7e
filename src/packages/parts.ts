import { slug } from '../api/names.js';
import type { Permissions } from '../rbac/grant.js';
import type { Package } from './package.js';

/** What is approved as one: the required permissions, or those of one feature. */
export interface Part extends Permissions {
  feature?: string;
}

export const unite = (parts: readonly Permissions[]): Permissions => ({
  grants: parts.flatMap((part) => part.grants),
  unresolved: parts.flatMap((part) => part.unresolved),
});

/** The release or the bundle's name. Plain manifests have neither, and a file name changes with each version. */
export function defaultRequestName({ source, bundles, grants }: Package): string {
  const account = grants.find(({ subject }) => subject.kind === 'ServiceAccount')?.subject.name;
  return slug(source.releaseName ?? bundles[0]?.name ?? account ?? '') || 'package';
}
