import type { ResourceCatalog } from './resources.js';
import { isUrlRule, type PolicyRule } from './rule.js';
import { RBAC_GROUP, RESOURCE_VERBS, URL_VERBS } from './verbs.js';
import { listOf } from './words.js';

export interface RuleProblem {
  id: 'inert-rule' | 'false-wildcard' | 'named-list';
  message: string;
}

/** The ways in which a valid rule does less than it seems to. `namespaced`: it holds only through RoleBindings. */
export function problemsOf(rule: PolicyRule, namespaced: boolean, catalog: ResourceCatalog): RuleProblem[] {
  const { apiGroups = [], resources = [], resourceNames = [], verbs } = rule;
  const problems: RuleProblem[] = [];
  const report = (id: RuleProblem['id'], values: string[], says: (list: string) => string): void => {
    if (values.length > 0) problems.push({ id, message: says(listOf([...new Set(values)], 3)) });
  };

  const starred = [
    ...[...apiGroups, ...verbs].filter((value) => value !== '*' && value.includes('*')),
    ...resources.filter((resource) => resource.includes('*') && !/^\*(\/[^*]+)?$/.test(resource)),
    ...resourceNames
      .filter((name) => name.includes('*') && !resources.includes('signers'))
      .map((name) => `the name ${name}`),
  ];
  report('false-wildcard', starred, (list) => `${list}: the star is no wildcard here, so this matches nothing useful`);

  const misspelt = verbs.filter(
    (verb) => verb !== verb.toLowerCase() && [...RESOURCE_VERBS, ...URL_VERBS].includes(verb.toLowerCase()),
  );
  report('inert-rule', misspelt, (list) => `${list} does nothing: verbs are lower case`);

  if (resourceNames.length > 0 && !resourceNames.includes('')) {
    const listing = verbs.filter((verb) => verb === 'list' || verb === 'watch');
    report(
      'named-list',
      listing,
      (list) => `${list} limited by resourceNames: an informer fails unless it selects that name`,
    );
    const applies = verbs.includes('patch') || verbs.includes('update');
    const nameless = verbs.filter((verb) => verb === 'deletecollection' || (verb === 'create' && !applies));
    if (!resources.some((resource) => resource.includes('/')))
      report(
        'inert-rule',
        nameless,
        (list) => `${list} limited by resourceNames does nothing: the request carries no name`,
      );
  }

  if (namespaced && isUrlRule(rule))
    report('inert-rule', rule.nonResourceURLs!, (list) => `the URL rule on ${list} does nothing in a namespace`);
  if (namespaced) {
    const known = apiGroups.filter((group) => catalog.resourcesIn(group).length > 0);
    const clusterScoped = resources.filter((resource) => {
      const scopes = known.map((group) => catalog.isNamespaced(group, resource));
      return scopes.includes(false) && !scopes.includes(true) && !worksInNamespace(rule, resource);
    });
    report('inert-rule', clusterScoped, (list) => `the rule on ${list} does nothing in a namespace: cluster-scoped`);
  }
  return problems;
}

/** A namespace counts as inside itself, and `bind` on a ClusterRole is asked in the binding's namespace. */
function worksInNamespace({ apiGroups = [], verbs }: PolicyRule, resource: string): boolean {
  const hasAny = (...wanted: string[]): boolean => verbs.some((verb) => verb === '*' || wanted.includes(verb));
  if (resource.split('/')[0] === 'namespaces') return hasAny('get', 'update', 'patch', 'delete');
  return resource === 'clusterroles' && apiGroups.includes(RBAC_GROUP) && hasAny('bind');
}
