import { randomUUID } from 'node:crypto';
import { KubeClient } from '../kube/client.js';
import { intersect, minimize } from '../rbac/algebra.js';
import { RISKS } from '../rbac/risk-list.js';
import { atoms, isUrlRule, on, type AccessRequest, type PolicyRule, type Rules } from '../rbac/rule.js';
import { RBAC_GROUP } from '../rbac/verbs.js';
import { append } from '../util/collections.js';
import { isByRbac, reviewAccess, whoAmI, type AccessAnswer, type UserInfo } from './access-review.js';
import { ReviewBudget } from './review-budget.js';

/** Runs synchronous algebra. The controller makes it wait its turn, and bounds its steps. */
export type Compute = <T>(work: () => T) => Promise<T>;

interface Question {
  atom: PolicyRule;
  request: AccessRequest;
}

/** Below this many permissions, asking about each is no dearer than trying a wider question first. */
const WORTH_A_WIDER_QUESTION = 3;
/** Wider questions usually settle many permissions each, so this many for each review are worth listing. */
const ATOMS_PER_REVIEW = 10;

/** Each step narrows the question by one field; `*` in a review is allowed only by `*` in a rule. */
const WIDER_FORMS: ((request: AccessRequest) => AccessRequest)[] = [
  (request) => ('path' in request ? { verb: '*', path: '*' } : { ...request, verb: '*', resource: '*' }),
  (request) => ({ ...request, verb: '*' }),
];

/** Whoever may do these can make any RBAC at all, so no check of what they hold protects anything. */
const MAKES_ANY_RBAC = [
  on(RBAC_GROUP, ['clusterroles'], ['create', 'escalate', 'bind']),
  on(RBAC_GROUP, ['clusterrolebindings'], ['create']),
];

const atomCount = (rules: Rules): number =>
  rules.reduce(
    (sum, rule) =>
      sum + (Object.values(rule) as string[][]).reduce((product, { length }) => product * (length || 1), 1),
    0,
  );

/** Asks the cluster's authorizer what a user holds, widest question first, and never the same thing twice. */
export class Holdings {
  readonly #client: KubeClient;
  readonly #user: UserInfo | undefined;
  readonly #budget: ReviewBudget;
  readonly #compute: Compute;
  readonly #answers = new Map<string, Promise<AccessAnswer>>();
  /** Stands for "any name": a nameless review would also pass for `resourceNames: [""]`. */
  readonly #anyName = randomUUID();
  #self: Promise<UserInfo> | undefined;
  #holdsWholeCluster = false;

  /** Without a user, it asks about the caller. */
  constructor(
    client: KubeClient,
    user?: UserInfo,
    budget = new ReviewBudget(),
    compute: Compute = async (work) => work(),
  ) {
    this.#client = client;
    this.#user = user;
    this.#budget = budget;
    this.#compute = compute;
  }

  /** What the user does not hold of `rules` in a namespace, or cluster-wide for null. */
  async lacking(rules: Rules, namespace: string | null): Promise<PolicyRule[]> {
    if (rules.length === 0) return [];
    const open = (await this.#holdsEveryResource(rules, namespace)) ? rules.filter(isUrlRule) : rules;
    if (open.length === 0) return [];
    const wanted = await this.#compute(() => minimize(open));
    if (atomCount(wanted) > ATOMS_PER_REVIEW * this.#budget.reviews) throw this.#budget.exceeded();
    const lacking = await this.#unheld(atoms(wanted), namespace, 0);
    if (lacking.length === 0) return [];
    return lacking.length === atomCount(wanted) ? wanted : this.#compute(() => minimize(lacking));
  }

  /** The same for many namespaces at once. What is held cluster-wide is asked about only once. */
  async lackingIn(
    rules: Rules,
    scopes: readonly (string | null)[],
  ): Promise<{ namespace: string | null; rules: PolicyRule[] }[]> {
    const open = scopes.length > 2 ? await this.lacking(rules, null) : rules;
    const results = await Promise.all(
      scopes.map(async (namespace) => ({ namespace, rules: await this.lacking(open, namespace) })),
    );
    return results.filter((result) => result.rules.length > 0);
  }

  async holds(rule: PolicyRule, namespace: string | null): Promise<boolean> {
    const answers = await Promise.all([...atoms([rule])].map((atom) => this.#ask(this.#requestFor(atom), namespace)));
    return answers.every(({ allowed }) => allowed);
  }

  /** Whether they hold all of `rules`. One that is lacking usually shows on the first question. */
  async holdsAll(rules: Rules, namespace: string | null): Promise<boolean> {
    const [first] = atoms(rules);
    return !first || ((await this.holds(first, namespace)) && (await this.lacking(rules, namespace)).length === 0);
  }

  async #holdsEveryResource(rules: Rules, namespace: string | null): Promise<boolean> {
    if (rules.every(isUrlRule)) return false;
    if (this.#holdsWholeCluster) return true;
    const answer = await this.#ask({ verb: '*', apiGroup: '*', resource: '*', name: this.#anyName }, namespace);
    if (await this.#impliesNarrower(answer)) {
      this.#holdsWholeCluster ||= namespace === null;
      return true;
    }
    // A cloud's own admins must be able to approve the largest operators too.
    if (!answer.allowed || atomCount(rules) < this.#budget.reviews / 2) return false;
    return (await Promise.all(MAKES_ANY_RBAC.map((rule) => this.holds(rule, null)))).every(Boolean);
  }

  /** Only RBAC, and the API server's own superusers, promise that allowing `*` allows all that it stands for. */
  async #impliesNarrower(answer: AccessAnswer): Promise<boolean> {
    if (!answer.allowed || isByRbac(answer)) return answer.allowed;
    const { groups = [] } = this.#user ?? (await (this.#self ??= whoAmI(this.#client)));
    return groups.includes('system:masters');
  }

  async #unheld(open: Iterable<PolicyRule>, namespace: string | null, step: number): Promise<PolicyRule[]> {
    const widen = WIDER_FORMS[step];
    const groups = await this.#grouped(open, widen ?? ((request) => request));
    const results = await Promise.all(
      groups.map(async (same) => {
        const { atom, request } = same[0]!;
        if (!widen) return (await this.#holdsAtom(atom, request, namespace)) ? [] : [atom];
        const isSettled =
          same.length >= WORTH_A_WIDER_QUESTION &&
          (await this.#impliesNarrower(await this.#ask(widen(request), namespace)));
        return isSettled
          ? []
          : this.#unheld(
              same.map((question) => question.atom),
              namespace,
              step + 1,
            );
      }),
    );
    return results.flat();
  }

  /** Where another authorizer allows a wildcard that is itself wanted, it is asked about the risky permissions under it too. */
  async #holdsAtom(atom: PolicyRule, request: AccessRequest, namespace: string | null): Promise<boolean> {
    const answer = await this.#ask(request, namespace);
    const isWildcard =
      'resource' in request &&
      [request.verb, request.apiGroup, request.resource].some((value) => value.startsWith('*'));
    if (!answer.allowed || !isWildcard || (await this.#impliesNarrower(answer))) return answer.allowed;
    const risky = RISKS.flatMap(({ rules }) => intersect(rules, [atom]));
    return (await Promise.all(risky.map((rule) => this.holds(rule, namespace)))).every(Boolean);
  }

  /** The questions that share a wider one. A long list gives other work its turns. */
  async #grouped(open: Iterable<PolicyRule>, widen: (request: AccessRequest) => AccessRequest): Promise<Question[][]> {
    const groups = new Map<string, Question[]>();
    for (const atom of open) {
      const request = this.#requestFor(atom);
      append(groups, JSON.stringify(widen(request)), { atom, request });
      await this.#budget.countAtom();
    }
    return [...groups.values()];
  }

  #requestFor({ apiGroups, resources, resourceNames, nonResourceURLs, verbs }: PolicyRule): AccessRequest {
    const verb = verbs[0]!;
    return nonResourceURLs
      ? { verb, path: nonResourceURLs[0]! }
      : { verb, apiGroup: apiGroups![0]!, resource: resources![0]!, name: resourceNames?.[0] ?? this.#anyName };
  }

  #ask(request: AccessRequest, namespace: string | null): Promise<AccessAnswer> {
    const key = JSON.stringify([request, namespace]);
    if (!this.#answers.has(key))
      this.#answers.set(
        key,
        this.#budget.spend(() => reviewAccess(this.#client, request, namespace, this.#user, this.#budget.signal)),
      );
    return this.#answers.get(key)!;
  }
}
