import { MAX_LIST_LENGTH } from '../rbac/rule.js';
import { KIB, MIB } from '../util/size.js';

/** What one custom resource may hold. The largest published operator has 493 rules. */
export const API_LIMITS = {
  /** In one object, over all its entries and features. */
  rules: 5000,
  valuesPerList: MAX_LIST_LENGTH,
  valueLength: 512,
  features: 100,
  /** Named one by one in an entry; a selector has no limit. */
  namespaces: 10_000,
  subjects: 1000,
};

/**
 * What the controller spends on what tenants store, so that nobody's objects delay a revocation or exhaust its memory.
 * An account is a namespace, or an organization with all its projects. A million steps take up to a quarter of a second.
 */
export const BUDGETS = {
  /** Every object has this many, which is more than any published operator needs. */
  freeSteps: 200_000,
  stepsPerObject: 2_000_000,
  /** For merging a result's rules and ranking its risks. Both have a plain answer to fall back on. */
  stepsForTidying: 500_000,
  /** For comparing what a request's accounts hold by native RBAC with the approvals. */
  unapprovedSteps: 600_000,
  /** Beyond the free steps. */
  stepsPerAccount: 4_000_000,
  /** The JSON of a spec, and of the rules that it comes to. etcd takes half as much again, which leaves room for a status. */
  objectBytes: MIB,
  /** Large objects have a budget of their own, so that they never crowd out ordinary ones. */
  largeFromBytes: 32 * KIB,
  largeBytesPerAccount: 16 * MIB,
  bytesPerNamespace: 16 * MIB,
  bytesPerOrganization: 96 * MIB,
  /** For one Verify request, and for one call of a webhook. */
  accessReviews: 20_000,
};

/** The characters of a reason that a person gives. */
export const MAX_REASON = 1024;
