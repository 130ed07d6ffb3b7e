// The positions of a world. Each is made when something first leads to it, with the moves that need no permission.
import type { Place, StepKind } from '../../model/path.js';
import { newBudget, type Spend } from '../../rbac/budget.js';
import { EVERYTHING, type PolicyRule } from '../../rbac/rule.js';
import { holdersFor, homeOfGroup, serviceAccount, type Subject } from '../../rbac/subject.js';
import { append, groupBy } from '../../util/collections.js';
import type { Holder } from './actor.js';
import { Graph, type Position } from './graph.js';
import { powerReader } from './powers.js';
import type { Holding, KnownRole, Workload, World } from './world.js';

export const MASTERS: Subject = { kind: 'Group', name: 'system:masters' };
/** Stands for the nodes of the workloads whose pods are not known. */
const SOME_NODE = '';
const ALL_RULES = [...EVERYTHING];

/** Quicker than `subjectKey`, for subjects that are canonical already. No namespace holds a slash. */
export const keyOfSubject = ({ kind, namespace = '', name }: Subject): string => `${kind}/${namespace}/${name}`;

/** Looks up things by their namespace. Null is all of them. */
function byNamespace<T extends { namespace?: string }>(all: readonly T[]): (namespace: string | null) => readonly T[] {
  const groups = groupBy(all, ({ namespace }) => namespace);
  return (namespace) => (namespace === null ? all : (groups.get(namespace) ?? []));
}

export class Atlas {
  readonly world: World;
  readonly graph = new Graph();
  readonly control = this.graph.position({ type: 'control' });
  readonly spend: Spend;
  readonly powersOf;
  /** Every subject that is bound, exists or runs a workload. */
  readonly subjects = new Map<string, Holder>();
  /** The subjects, and then the roles that steps take. It grows while steps are found. */
  readonly holders: Holder[] = [];
  readonly accountsIn;
  readonly workloadsIn;
  readonly secretsIn;
  readonly rolesIn;
  readonly #existing: Set<string> | undefined;
  readonly #assumedIn;
  readonly #onNode = new Map<string, Workload[]>();
  #holdings?: Map<string | null, Holding[]>;
  readonly #known = new Map<string, unknown>();
  readonly #made = new Map<unknown, Position | undefined>();
  readonly #tokens = new Map<Workload, Position>();
  readonly #taken = new Map<unknown, Map<string, Holder>>();

  constructor(world: World) {
    this.world = world;
    // A cluster is as large as it is. Only what a package or a request brings by itself is held to a budget.
    this.spend = world.served ? () => {} : newBudget('too many subjects have too many ways to each other');
    this.powersOf = powerReader(world.served, this.spend);
    this.#existing = world.accounts && new Set(world.accounts.map(keyOfSubject));
    this.#link(this.#enrol(MASTERS).position, this.control);
    for (const holding of world.holdings) {
      this.#give(this.#enrol(holding.subject!), holding);
      const home = homeOfGroup(holding.subject!);
      if (home) this.#enrol(serviceAccount(home, 'default'));
    }
    for (const account of [...(world.accounts ?? []), ...(world.assumedRunning ?? [])]) this.#enrol(account);
    for (const workload of world.workloads) {
      if (workload.account) this.#enrol(serviceAccount(workload.namespace, workload.account));
      if (workload.runs) for (const node of nodesOf(workload)) append(this.#onNode, node, workload);
    }
    const subjects = this.holders.map(subjectOf);
    this.accountsIn = byNamespace(subjects.filter(({ kind }) => kind === 'ServiceAccount'));
    this.workloadsIn = byNamespace(world.workloads);
    this.secretsIn = byNamespace(world.tokenSecrets);
    this.rolesIn = byNamespace(world.roles.filter(({ namespace }) => namespace));
    this.#assumedIn = byNamespace(world.assumedRunning ?? []);
    for (const holder of this.holders) this.#join(holder, subjectOf(holder));
  }

  #enrol(subject: Subject): Holder {
    const key = keyOfSubject(subject);
    return this.subjects.get(key) ?? this.subjects.set(key, this.#newHolder({ type: 'subject', subject })).get(key)!;
  }

  #newHolder(place: Place): Holder {
    this.holders.push({ position: this.graph.position(place), holdings: [], byScope: new Map(), groups: [] });
    return this.holders.at(-1)!;
  }

  #give(holder: Holder, holding: Holding): void {
    const powers = this.powersOf(holding.rules);
    holder.holdings.push(holding);
    if (powers.size > 0) append(holder.byScope, holding.namespace, { holding, powers });
  }

  #join(member: Holder, subject: Subject): void {
    const wider = homeOfGroup(subject) ? ['system:serviceaccounts'] : [];
    const groups =
      subject.kind === 'Group' && subject.name !== 'system:unauthenticated'
        ? [...wider, 'system:authenticated'].map((name): Subject => ({ kind: 'Group', name }))
        : holdersFor(subject);
    for (const group of groups) {
      const holder = this.subjects.get(keyOfSubject(group));
      if (!holder || holder === member) continue;
      member.groups.push(holder);
      if (holder.byScope.size > 0) this.#link(member.position, holder.position);
    }
  }

  #link(from: Position, to: Position | undefined, step?: StepKind): void {
    if (to) this.graph.add({ from, to, step, needs: [] });
  }

  /** For what many actors with cluster-wide rights would each work out from the whole world. */
  once<T>(key: string, compute: () => T): T {
    if (!this.#known.has(key)) this.#known.set(key, compute());
    return this.#known.get(key) as T;
  }

  /** One position that leads to each of `members` for nothing. There is none if there are no members. */
  hub(key: string, members: () => readonly (Position | undefined)[], place?: Place): Position | undefined {
    if (this.#made.has(key)) return this.#made.get(key);
    const candidates = members();
    this.spend(1 + (candidates.length >> 2));
    const present = candidates.filter((member) => member !== undefined);
    const hub = present.length > 0 ? this.graph.position(place) : undefined;
    for (const member of present) this.#link(hub!, member);
    this.#made.set(key, hub);
    return hub;
  }

  holderOf(subject: Subject): Holder | undefined {
    return this.subjects.get(keyOfSubject(subject));
  }

  subject(subject: Subject): Position | undefined {
    return this.holderOf(subject)?.position;
  }

  /** The holdings of one namespace's RoleBindings, or with null those of the ClusterRoleBindings. */
  holdingsIn(namespace: string | null): readonly Holding[] {
    return (this.#holdings ??= groupBy(this.world.holdings, (holding) => holding.namespace)).get(namespace) ?? [];
  }

  /** Kubernetes keeps an account named `default` in every namespace. */
  exists(subject: Subject): boolean {
    if (subject.kind !== 'ServiceAccount' || (this.#existing?.has(keyOfSubject(subject)) ?? true)) return true;
    return subject.name === 'default' && this.world.admitsPrivileged.has(subject.namespace!);
  }

  /** The accounts of a namespace that exist, or that are bound and do not. */
  accounts(namespace: string | null, existing: boolean): Position | undefined {
    return this.hub(`accounts ${existing} ${namespace ?? ''}`, () =>
      this.accountsIn(namespace).map((it) => (this.exists(it) === existing ? this.subject(it) : undefined)),
    );
  }

  /** The inside of any running pod of a namespace. */
  pods(namespace: string | null): Position | undefined {
    return this.hub(`pods ${namespace ?? ''}`, () => [
      ...this.workloadsIn(namespace).map((workload) => this.inside(workload)),
      ...this.#assumedIn(namespace).map((account) => this.subject(account)),
    ]);
  }

  inside(workload: Workload): Position | undefined {
    const { kind, name, namespace, account, mountsToken, nodeAccess, runs } = workload;
    if (!runs || this.#made.has(workload)) return this.#made.get(workload);
    const position = this.graph.position({ type: 'object', object: { kind, name, namespace } });
    this.#made.set(workload, position);
    if (account && mountsToken) this.#link(position, this.subject(serviceAccount(namespace, account)));
    if (nodeAccess.length > 0) for (const node of nodesOf(workload)) this.#link(position, this.node(node), 'leave-pod');
    return position;
  }

  workloadsOn(node: string): readonly Workload[] {
    return this.#onNode.get(node) ?? [];
  }

  /** Root on one node. */
  node(name: string): Position {
    const key = `node ${name}`;
    if (this.#made.has(key)) return this.#made.get(key)!;
    const position = this.graph.position({ type: 'node', name: name || undefined });
    this.#made.set(key, position);
    if (this.world.controlPlaneNodes.includes(name)) this.#link(position, this.control, 'control-plane-node');
    for (const workload of this.workloadsOn(name)) this.#link(position, this.#tokenOf(workload), 'node-token');
    return position;
  }

  #tokenOf(workload: Workload): Position | undefined {
    const { kind, name, namespace, account, mountsToken } = workload;
    if (!account || !mountsToken || this.#tokens.has(workload)) return this.#tokens.get(workload);
    this.spend(1);
    const position = this.graph.position({ type: 'object', object: { kind, name, namespace } });
    this.#link(position, this.subject(serviceAccount(namespace, account)));
    this.#tokens.set(workload, position);
    return position;
  }

  /** Whoever writes a pod chooses its node, and `nodeName` gets past taints. */
  anyNode(): Position | undefined {
    const names = (): string[] => [...new Set([...this.world.controlPlaneNodes, ...this.#onNode.keys()])];
    return this.hub('any node', () => names().map((name) => this.node(name)));
  }

  /** Holding a role, or with none every permission, by a binding of one's own making. */
  taking(role: KnownRole | undefined, namespace: string | null, isClusterBinding = false): Position | undefined {
    const isControl = isClusterBinding && this.#isEverything(role);
    return isControl ? this.control : this.holderOfRole(role, namespace, isClusterBinding)?.position;
  }

  #isEverything(role: KnownRole | undefined): boolean {
    return (
      this.powersOf(role?.rules ?? ALL_RULES)
        .get('everything')
        ?.has(undefined) ?? false
    );
  }

  /** There is none for a role with no powers, nor for one that is control itself. */
  holderOfRole(role: KnownRole | undefined, namespace: string | null, isClusterBinding: boolean): Holder | undefined {
    const rules: PolicyRule[] = role?.rules ?? ALL_RULES;
    if (this.powersOf(rules).size === 0 || (isClusterBinding && this.#isEverything(role))) return undefined;
    const byScope = this.#taken.get(role) ?? this.#taken.set(role, new Map()).get(role)!;
    const scope = isClusterBinding ? '/' : (namespace ?? '');
    if (!byScope.has(scope)) {
      const roleRef = role && { kind: role.namespace ? ('Role' as const) : ('ClusterRole' as const), name: role.name };
      const holder = this.#newHolder({
        type: 'role',
        role: roleRef && `${roleRef.kind} ${roleRef.name}`,
        namespace,
        isClusterWide: isClusterBinding,
      });
      holder.isNamespacedOnly = !isClusterBinding;
      this.#give(holder, {
        namespace,
        rules,
        roleRef,
        isNamespacedOnly: !isClusterBinding,
        stored: { role: role?.stored },
      });
      byScope.set(scope, holder);
    }
    return byScope.get(scope);
  }
}

const nodesOf = ({ nodes }: Workload): string[] => (nodes.length > 0 ? nodes : [SOME_NODE]);

/** For a holder among `Atlas.subjects`. */
export const subjectOf = ({ position }: Holder): Subject => (position.place as Place & { type: 'subject' }).subject;
