/** What one custom resource may hold. The largest published operator has 493 rules. */
export const API_LIMITS = {
  /** In one object, over all its entries and features. */
  rules: 5000,
  valuesPerList: 1000,
  valueLength: 512,
  features: 100,
  /** Named one by one in an entry; a selector has no limit. */
  namespaces: 10_000,
  subjects: 1000,
};
