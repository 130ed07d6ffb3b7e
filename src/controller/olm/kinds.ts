import { kindOf, type KubeObject } from '../../api/objects.js';

export interface Step {
  resolving: string;
  resource: { group?: string; version?: string; kind: string; name: string; manifest?: string };
}

export interface InstallPlan extends KubeObject {
  spec: { approval: string; approved: boolean; clusterServiceVersionNames: string[] };
  status?: { phase?: string; plan?: Step[] };
}

export interface OperatorGroup extends KubeObject {
  spec?: { targetNamespaces?: string[]; selector?: { matchLabels?: object; matchExpressions?: object[] } };
}

export interface Csv extends KubeObject {
  spec: Record<string, unknown>;
  status?: { phase?: string };
}

export const INSTALL_PLAN = kindOf<InstallPlan>('operators.coreos.com/v1alpha1', 'InstallPlan', 'installplans', true);
export const OPERATOR_GROUP = kindOf<OperatorGroup>('operators.coreos.com/v1', 'OperatorGroup', 'operatorgroups', true);
export const CSV = kindOf<Csv>(
  'operators.coreos.com/v1alpha1',
  'ClusterServiceVersion',
  'clusterserviceversions',
  true,
);

/** OLM copies each CSV into every namespace that it watches. */
export const NOT_COPIED = '!olm.copiedFrom';

export const isWaiting = ({ spec, metadata }: InstallPlan): boolean =>
  spec.approval === 'Manual' && !spec.approved && !metadata.deletionTimestamp;

export const isFinished = ({ status }: InstallPlan): boolean =>
  status?.phase === 'Complete' || status?.phase === 'Failed';
