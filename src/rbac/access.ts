import { allows } from './algebra.js';
import { compareText, isUrlRule, type AccessRequest, type PolicyRule } from './rule.js';
import { holdersFor, subjectKey, type Subject } from './subject.js';

/** How a subject comes by some rules: subject, binding, role. */
export interface AccessPath {
  subject: Subject;
  namespace: string | null;
  binding: string;
  role: string;
  rules: PolicyRule[];
  /** The roles that `role` aggregates. */
  parts?: { role: string; rules: PolicyRule[] }[];
}

const order = (a: AccessPath, b: AccessPath): number =>
  compareText(a.subject.kind, b.subject.kind) ||
  compareText(a.subject.namespace ?? '', b.subject.namespace ?? '') ||
  compareText(a.subject.name, b.subject.name) ||
  compareText(a.namespace ?? '', b.namespace ?? '') ||
  compareText(a.binding, b.binding);

/** The paths that allow a request, each with the aggregated roles that do so. */
export function whoCan(paths: readonly AccessPath[], request: AccessRequest): AccessPath[] {
  // Thousands of bindings share a few roles.
  const verdicts = new Map<PolicyRule[], boolean>();
  const isAllowed = ({ rules }: { rules: PolicyRule[] }): boolean => {
    if (!verdicts.has(rules)) verdicts.set(rules, allows(rules, request));
    return verdicts.get(rules)!;
  };
  return paths
    .filter((path) => (path.namespace === null || !('path' in request)) && isAllowed(path))
    .map((path) => ({ ...path, parts: path.parts?.filter(isAllowed) }))
    .sort(order);
}

/** The paths that reach a subject, directly or through a group. */
export function accessOf(paths: readonly AccessPath[], subject: Subject, groups: readonly string[] = []): AccessPath[] {
  const holders = new Set(
    [...holdersFor(subject), ...groups.map((name): Subject => ({ kind: 'Group', name }))].map(subjectKey),
  );
  return paths
    .filter((path) => holders.has(subjectKey(path.subject)))
    .map((path) => (path.namespace === null ? path : { ...path, rules: path.rules.filter((rule) => !isUrlRule(rule)) }))
    .sort(order);
}
