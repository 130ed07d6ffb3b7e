// What a backup holds, and what taking or restoring one came to.
import type { KubeObject } from '../api/objects.js';
import type { PolicyRule } from '../rbac/rule.js';

export interface Backup {
  takenAt: string;
  /** The installation of Remit that it was taken from. */
  installation: string;
  /** The uid of that cluster's namespace kube-system. */
  cluster: string;
  objects: KubeObject[];
}

/** An approval, or a part of one, that grants nothing and would grant if an admin created it anew. */
type OmittedApproval = { approval: KubeObject } & (
  { cause: 'invalid' | 'expired' | 'unchecked' | 'uncounted' | 'home' } | { cause: 'namespaces'; namespaces: string[] }
);

export type Omission =
  | OmittedApproval
  /** The oldest records are left out of a history that is too large. */
  | { cause: 'history'; count: number }
  /** A namespace that was made anew does not get its labels back. */
  | { cause: 'remade'; namespace: string };

/** Something in the cluster because of which a restore could give more than the backup did. */
export type Obstacle =
  | { kind: 'foreign' | 'different' | 'terminating'; object: KubeObject }
  | { kind: 'label'; object: KubeObject; key: string }
  | { kind: 'widerRole'; name: string; rules: PolicyRule[] };

export interface RestoreDetails {
  created: KubeObject[];
  /** Namespaces that exist already, and lack labels that decide access. */
  labelled: KubeObject[];
  /** Default templates that the backup lacks, or has in another form. */
  removed: KubeObject[];
  /** Approvals, and requests for timed access. */
  expired: KubeObject[];
  /** Followed ClusterRoles that lack rules which they had. */
  narrowerRoles: { name: string; rules: PolicyRule[] }[];
  /** What the cluster would not take, with its reason. */
  refused: { object: KubeObject; reason: string }[];
}

export type RestoreResult =
  | { outcome: 'alreadyRestored' | 'inUse' }
  | { outcome: 'obstructed'; obstacles: Obstacle[] }
  | ({ outcome: 'planned' | 'restored'; omissions: Omission[] } & RestoreDetails);
