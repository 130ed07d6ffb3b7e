/** A resource or a subresource (`pods/log`) that an API server serves or authorizes. */
export interface KnownResource {
  group: string;
  resource: string;
  namespaced: boolean;
}

/** The resources that a wildcard stands for, and the scope of each. */
export class ResourceCatalog {
  readonly #scopes = new Map<string, Map<string, boolean>>();

  /** The first entry for a resource wins, so a package's CRD cannot redefine a built-in one listed before it. */
  constructor(resources: Iterable<KnownResource>) {
    for (const { group, resource, namespaced } of resources) {
      const scopes = this.#scopes.get(group) ?? new Map<string, boolean>();
      this.#scopes.set(group, scopes);
      if (!scopes.has(resource)) scopes.set(resource, namespaced);
    }
  }

  groups(): string[] {
    return [...this.#scopes.keys()];
  }

  resourcesIn(group: string): string[] {
    return [...(this.#scopes.get(group)?.keys() ?? [])];
  }

  /** Undefined for an unknown resource. A subresource has its parent's scope. */
  isNamespaced(group: string, resource: string): boolean | undefined {
    return this.#scopes.get(group)?.get(resource.split('/', 1)[0]!);
  }
}
