import { isMapping } from '../../yaml/aliases.js';

/** As Helm merges values files: mappings key by key, and anything else is replaced, by null too. */
export function mergeValues<T extends object>(earlier: T, later: T): T {
  const merged = new Map<string, unknown>(Object.entries(earlier));
  for (const [key, value] of Object.entries(later)) {
    const before = merged.get(key);
    if (value !== undefined)
      merged.set(key, isMapping(value) && isMapping(before) ? mergeValues(before, value) : value);
  }
  return Object.fromEntries(merged) as T;
}
