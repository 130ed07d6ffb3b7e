import { referredRole } from '../../api/rbac-builders.js';
import { policyRules } from '../../api/permission-schema.js';
import type { Rules } from '../../rbac/rule.js';
import type { ObjectRef } from '../../sources/audit/event.js';
import { isMapping, type Mapping } from '../../sources/yaml/aliases.js';

const MAX_ENTRIES = 10_000;

interface RoleName {
  key: string;
  name: string;
  namespace?: string;
}

const roleName = ({ name, namespace }: Omit<RoleName, 'key'>): RoleName => ({
  key: `${namespace ?? ''}/${name}`,
  name,
  namespace,
});

/** What an account wrote into roles and bindings. */
export class HandedOut {
  /** The distinct rule lists, by their JSON. */
  readonly rules = new Map<string, Rules>();
  /** The keys of the roles that hold those rules. */
  readonly written = new Set<string>();
  readonly bound = new Map<string, RoleName>();
  /** Some write is logged without its content, or there are too many to remember. */
  isIncomplete = false;

  add({ name = '', namespace }: ObjectRef, body: Mapping | undefined): void {
    if (this.isIncomplete) return;
    const { rules, roleRef } = body ?? {};
    if (isMapping(roleRef) && typeof roleRef.name === 'string') {
      const role = roleName(referredRole({ roleRef: { kind: String(roleRef.kind), name: roleRef.name }, namespace }));
      this.bound.set(role.key, role);
    } else if (this.#addRules(rules)) this.written.add(roleName({ name, namespace }).key);
    else this.isIncomplete = true;
    if (this.rules.size + this.written.size + this.bound.size > MAX_ENTRIES) this.isIncomplete = true;
  }

  #addRules(rules: unknown): boolean {
    const json = JSON.stringify(rules);
    if (this.rules.has(json)) return true;
    const { data } = policyRules.safeParse(rules);
    if (data) this.rules.set(json, data);
    return data !== undefined;
  }
}
