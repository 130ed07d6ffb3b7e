export { allows, covers, intersect, minimize, missing, overlaps } from './rbac/algebra.js';
export { RemitError, type Location } from './rbac/errors.js';
export type { Grant, Origin, Permissions, SourcedRule, Unresolved } from './rbac/grant.js';
export { ResourceCatalog, type KnownResource } from './rbac/resources.js';
export type { AccessRequest, PolicyRule } from './rbac/rule.js';
export type { Subject } from './rbac/subject.js';
export { without, type Subtraction } from './rbac/without.js';
