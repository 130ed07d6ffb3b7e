// What the search for paths is told about a cluster, or assumes of the one that a package will meet.
import type { BindingObject, RoleObject } from '../../api/objects.js';
import type { NodeAccess, ObjectName } from '../../model/path.js';
import type { Grant } from '../../rbac/grant.js';
import type { PolicyRule } from '../../rbac/rule.js';
import type { Subject } from '../../rbac/subject.js';

/** What one binding gives one subject. Holdings of one role should share its list of rules, and so the work. */
export interface Holding extends Omit<Grant, 'subject'> {
  /** Absent for a role that a step takes. */
  subject?: Subject;
  roleRef?: BindingObject['roleRef'];
  /** The binding's title, where neither `stored` nor `sources` has it. */
  binding?: string;
  /** A role that a step takes by a RoleBinding, which gives nothing outside namespaces. */
  isNamespacedOnly?: boolean;
  /** The objects behind it, in a cluster. `role` is absent if the binding names none that exists. */
  stored?: { binding?: BindingObject; role?: RoleObject };
}

export interface KnownRole {
  name: string;
  /** Absent for a ClusterRole. */
  namespace?: string;
  rules: PolicyRule[];
  stored?: RoleObject;
}

export interface Workload extends ObjectName {
  namespace: string;
  /** Absent for a static pod. */
  account?: string;
  mountsToken: boolean;
  nodeAccess: NodeAccess[];
  /** It has pods, or will have without anybody's help. */
  runs: boolean;
  pods: string[];
  /** Empty where that is not known. */
  nodes: string[];
  /** It is a Flux controller that acts only as the accounts of each object's namespace. */
  isLockedDown?: boolean;
}

export interface TokenSecret {
  namespace: string;
  name: string;
  account: string;
}

export interface World {
  holdings: readonly Holding[];
  roles: readonly KnownRole[];
  /** The accounts that exist, beside each namespace's `default`. If this is not known, all that are bound do. */
  accounts?: readonly Subject[];
  /** Whether Pod Security lets a pod reach its node, for each namespace of which that is known. */
  admitsPrivileged: ReadonlyMap<string, boolean>;
  workloads: readonly Workload[];
  /** Where this is false, there may be any workload besides. */
  knowsWorkloadsIn: (namespace: string) => boolean;
  /** Accounts that are taken to run in some pod, since not every workload is known. */
  assumedRunning?: readonly Subject[];
  tokenSecrets: readonly TokenSecret[];
  controlPlaneNodes: readonly string[];
  /** Whether each served `resource.group` is namespaced. If this is not known, every controller may be installed. */
  served?: ReadonlyMap<string, boolean>;
  isEks?: boolean;
  /** Accounts with an IAM role, and whom the cluster takes that role for. */
  iamRoles?: readonly { account: Subject; mappedTo: Subject }[];
}
