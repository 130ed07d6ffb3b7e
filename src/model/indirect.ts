// Access that comes about without a binding that the package always writes.
import type { Subject } from '../rbac/subject.js';
import type { Item, Unresolved } from './unresolved.js';

/** An object from which a controller makes RBAC, or that carries RBAC inside it. */
export interface GrantingObject extends Item {
  kind: 'indirect';
  object: { kind: string; name: string };
}

/** A security context constraint that the package ships or, with a subject, its use by someone whom it names. */
export interface ShippedConstraint extends Item {
  kind: 'scc';
  name: string;
  opensNode: boolean;
}

/** An account that the package's pods run as, whose permissions are the cluster's to give. */
export interface BorrowedAccount extends Item {
  kind: 'account';
  subject: Subject;
}

/** The account behind one of the names that the OLM gate asks to `accept`. Stored approvals fix the form of those. */
export const borrowedAccountIn = (name: string): string | undefined =>
  /^(ServiceAccount \S+) \1 in the cluster$/.exec(name)?.[1];

/** Whose rights Flux or Argo CD installs an application with. If it names nothing, they are the controller's own. */
export interface Authority extends Item {
  kind: 'authority';
  object: { kind: string; name: string };
  account?: string;
  project?: string;
  kubeConfig?: string;
}

/** An application that has come to read a folder that nothing in the repository led to. */
export interface Takeover extends Item {
  kind: 'takeover';
  object: { kind: string; name: string };
  folder: string;
}

/** What a chart's template asks the cluster. */
export type ClusterQuestion = 'lookup' | 'capabilities' | 'revision';

/**
 * What a chart grants only on some clusters: a subject's `rules`, another `item`, or whatever a `template` renders
 * there, where that could not be found out.
 */
export interface ConditionalAccess extends Item {
  kind: 'conditional';
  asks: ClusterQuestion;
  item?: Unresolved;
  template?: string;
}

export type Indirect = GrantingObject | ShippedConstraint | BorrowedAccount | ConditionalAccess | Authority | Takeover;

/** Whether an item comes from an object that is installed as it is, even where a request replaces the bindings. */
export const staysInPlace = ({ kind }: Unresolved): boolean =>
  kind === 'installer' || kind === 'indirect' || kind === 'scc' || kind === 'account';
