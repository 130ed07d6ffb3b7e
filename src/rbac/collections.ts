export function append<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

export function groupBy<Key, Value>(values: Iterable<Value>, keyOf: (value: Value) => Key): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) append(groups, keyOf(value), value);
  return groups;
}

/** Keeps the first of the values that share a key. */
export function uniqueBy<Value>(values: Iterable<Value>, keyOf: (value: Value) => string): Value[] {
  return [...groupBy(values, keyOf).values()].map((group) => group[0]!);
}

/** Whether two values would be the same JSON, apart from the order of keys. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  const [left, right] = [a, b] as Record<string, unknown>[];
  if (Array.isArray(a)) return a.length === right!.length && a.every((item, index) => sameJson(item, right![index]));
  for (const key in left) if (!sameJson(left[key], right![key])) return false;
  for (const key in right) if (right[key] !== undefined && left![key] === undefined) return false;
  return true;
}

/** Remembers a function's results for as long as its two arguments live. They must not be changed afterwards. */
export function memoizePair<A extends object, B extends object, Result>(
  compute: (a: A, b: B) => Result,
): (a: A, b: B) => Result {
  const results = new WeakMap<A, WeakMap<B, Result>>();
  return (a, b) => {
    const forA = results.get(a) ?? new WeakMap<B, Result>();
    results.set(a, forA);
    if (!forA.has(b)) forA.set(b, compute(a, b));
    return forA.get(b)!;
  };
}
