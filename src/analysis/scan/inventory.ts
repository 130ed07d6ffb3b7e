// A snapshot, sorted by kind and turned into the world that the search for paths takes.
import {
  CLUSTER_ROLE,
  CONFIG_MAP,
  keyOf,
  NAMESPACE,
  SECRET,
  SERVICE_ACCOUNT,
  type BindingObject,
  type Kind,
  type KubeObject,
  type RoleObject,
} from '../../api/objects.js';
import { subjectsOfBinding, roleKeyOf } from '../../api/rbac-builders.js';
import type { ObjectName } from '../../model/path.js';
import type { PolicyRule } from '../../rbac/rule.js';
import { serviceAccount } from '../../rbac/subject.js';
import { groupBy } from '../../util/collections.js';
import { builtinRoles } from '../paths/builtin-world.js';
import { admitsPrivileged, workloadOf } from '../paths/workloads.js';
import type { Holding, KnownRole, Workload, World } from '../paths/world.js';
import { iamRolesOf } from './iam-roles.js';
import { isEksVersion, NODE, POD, TOKEN_OWNER, WORKLOAD_KINDS, type Snapshot } from './snapshot.js';

export interface StoredHolding extends Holding {
  subject: NonNullable<Holding['subject']>;
  stored: { binding: BindingObject; role?: RoleObject };
}

export interface StoredWorkload extends Workload {
  metadata: KubeObject['metadata'];
}

export interface Inventory {
  world: Omit<World, 'holdings' | 'workloads'> & { holdings: StoredHolding[]; workloads: StoredWorkload[] };
  bindings: BindingObject[];
  roles: RoleObject[];
  all: (kind: Kind) => KubeObject[];
  /** Whether every object of a kind is known, in one namespace or everywhere. */
  sees: (kind: Kind, namespace?: string) => boolean;
}

const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];
const NO_RULES: PolicyRule[] = [];

export const nameOfObject = ({ kind, metadata: { name, namespace } }: KubeObject): ObjectName => ({
  kind,
  name,
  namespace,
});

export const bindingsOf = (holdings: readonly StoredHolding[]): ObjectName[] =>
  holdings.map(({ stored }) => nameOfObject(stored.binding));

export function inventoryOf(snapshot: Snapshot): Inventory {
  const byKind = groupBy(snapshot.objects, ({ kind }) => kind);
  const named = <T extends KubeObject>(...kinds: string[]): T[] =>
    kinds.flatMap((kind) => byKind.get(kind) ?? []) as T[];
  const all = ({ kind }: Kind): KubeObject[] => byKind.get(kind) ?? [];
  const unseen = new Map(snapshot.unseen.map(({ resource, except }) => [resource, new Set(except)]));
  const sees = ({ plural }: Kind, namespace = ''): boolean => unseen.get(plural)?.has(namespace) ?? true;

  const [roleObjects, bindings] = [
    named<RoleObject>('ClusterRole', 'Role'),
    named<BindingObject>('ClusterRoleBinding', 'RoleBinding'),
  ];
  const roles = [
    ...knownRoles(roleObjects),
    ...(sees(CLUSTER_ROLE) ? [] : builtinRoles().filter((it) => !it.namespace)),
  ];
  const holdings = holdingsOf(bindings, roles);
  const accounts = all(SERVICE_ACCOUNT).map(({ metadata }) => serviceAccount(metadata.namespace!, metadata.name));
  const bound = holdings.map(({ subject }) => subject).filter(({ kind }) => kind === 'ServiceAccount');
  const withoutToken = new Set(
    all(SERVICE_ACCOUNT).flatMap((it) =>
      (it as Account).automountServiceAccountToken === false ? keyOf(it.metadata) : [],
    ),
  );
  const { version } = snapshot;
  const isEks = version ? isEksVersion(version) : bindings.some(({ metadata }) => metadata.name.startsWith('eks:'));
  const world: Inventory['world'] = {
    holdings,
    roles,
    // What cannot be seen is taken to be there, so that it hides no path.
    accounts: [...accounts, ...bound.filter(({ namespace }) => !sees(SERVICE_ACCOUNT, namespace))],
    knowsWorkloadsIn: (namespace) => sees(POD, namespace),
    assumedRunning: sees(POD) ? undefined : bound.filter(({ namespace }) => !sees(POD, namespace)),
    admitsPrivileged: new Map(all(NAMESPACE).map(({ metadata }) => [metadata.name, admitsPrivileged(metadata)])),
    workloads: workloadsOf(WORKLOAD_KINDS.flatMap(all), all(POD), withoutToken),
    tokenSecrets: all(SECRET).map(({ metadata: { name, namespace, annotations } }) => ({
      name,
      namespace: namespace!,
      account: annotations![TOKEN_OWNER]!,
    })),
    controlPlaneNodes: all(NODE)
      .filter(({ metadata: { labels = {} } }) => CONTROL_PLANE_LABELS.some((label) => label in labels))
      .map(({ metadata }) => metadata.name),
    served: new Map(Object.entries(snapshot.served)),
    isEks,
    iamRoles: isEks ? iamRolesOf(all(SERVICE_ACCOUNT), all(CONFIG_MAP)[0]) : [],
  };
  return { world, bindings, roles: roleObjects, all, sees };
}

type Account = KubeObject & { automountServiceAccountToken?: boolean };

/** Thousands of Roles are copies of a few. They share one list of rules, and so all work on it. */
function knownRoles(objects: readonly RoleObject[]): KnownRole[] {
  const lists = new Map<string, PolicyRule[]>();
  return objects.map((stored) => {
    const text = JSON.stringify(stored.rules ?? NO_RULES);
    if (!lists.has(text)) lists.set(text, stored.rules ?? NO_RULES);
    const { name, namespace } = stored.metadata;
    return { name, namespace, rules: lists.get(text)!, stored };
  });
}

function holdingsOf(bindings: readonly BindingObject[], roles: readonly KnownRole[]): StoredHolding[] {
  const byKey = new Map(roles.map((role) => [keyOf(role), role]));
  return bindings.flatMap((binding) => {
    const { metadata, roleRef } = binding;
    const namespace = metadata.namespace ?? null;
    const role = byKey.get(roleKeyOf(binding));
    const [rules, stored] = [role?.rules ?? NO_RULES, { binding, role: role?.stored }];
    return subjectsOfBinding(binding).map((subject) => ({ subject, namespace, rules, roleRef, stored }));
  });
}

/** The kind and name that people know an object's pods by. */
function ownerOf({ kind, metadata: { name, labels, ownerReferences } }: KubeObject): { kind: string; name: string } {
  const owner = ownerReferences?.[0];
  const isOwnWorkload = !owner || owner.kind === 'Node' || (kind !== 'Pod' && owner.kind !== 'CronJob');
  if (isOwnWorkload) return { kind, name };
  const suffix = `-${labels?.['pod-template-hash']}`;
  const isOfDeployment = owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix);
  return isOfDeployment ? { kind: 'Deployment', name: owner.name.slice(0, -suffix.length) } : owner;
}

/** One for each controller, with its pods; and one more where its running pods differ from its template. */
function workloadsOf(
  controllers: KubeObject[],
  pods: KubeObject[],
  withoutToken: ReadonlySet<string>,
): StoredWorkload[] {
  const workloads = new Map<string, StoredWorkload>();
  const owners = new Map<string, { kind: string; name: string; metadata: KubeObject['metadata'] }>();
  for (const object of [...controllers, ...pods]) {
    const namespace = object.metadata.namespace!;
    const found = workloadOf(object, namespace, (name) => !withoutToken.has(`${namespace}/${name}`));
    if (object.kind === 'Pod' && !found.runs) continue;
    const direct = ownerOf(object);
    const { kind, name, metadata } = owners.get(`${namespace}/${direct.kind}/${direct.name}`) ?? {
      ...direct,
      metadata: object.metadata,
    };
    if (object.kind !== 'Pod')
      owners.set(`${namespace}/${object.kind}/${object.metadata.name}`, { kind, name, metadata });
    const access = found.nodeAccess.length > 0 ? JSON.stringify(found.nodeAccess) : '';
    const key = `${namespace}/${kind}/${name}/${found.account} ${found.mountsToken} ${access}`;
    const same = workloads.get(key);
    if (!same) workloads.set(key, { ...found, kind, name, metadata });
    else {
      same.runs ||= found.runs;
      same.pods.push(...found.pods);
      same.nodes.push(...found.nodes);
    }
  }
  const all = [...workloads.values()];
  const titleOf = ({ namespace, kind, name }: Workload): string => `${namespace}/${kind}/${name}`;
  const withPods = new Set(all.filter(({ pods: own }) => own.length > 0).map(titleOf));
  for (const workload of all) {
    if (workload.nodes.length > 1) workload.nodes = [...new Set(workload.nodes)];
    // A template says what runs only until there are pods to say it. A Job without any has failed.
    const isOutdone = withPods.has(titleOf(workload)) || (workload.kind === 'Job' && pods.length > 0);
    if (workload.pods.length === 0 && isOutdone) workload.runs = false;
  }
  return all;
}
