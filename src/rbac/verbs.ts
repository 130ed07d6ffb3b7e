import type { Rules } from './rule.js';

export const READ_VERBS = ['get', 'list', 'watch'];
export const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];
export const RESOURCE_VERBS = [...READ_VERBS, ...WRITE_VERBS];

/** The verb of a URL request is its HTTP method. */
export const URL_VERBS = ['get', 'head', 'options', 'post', 'put', 'patch', 'delete'];

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

/** Verbs that no request carries: the API server asks the authorizer about them on its own. */
export const SPECIAL_VERB_RULES: Rules = [
  { apiGroups: [RBAC_GROUP], resources: ['roles', 'clusterroles'], verbs: ['bind', 'escalate'] },
  { apiGroups: [''], resources: ['users', 'groups', 'serviceaccounts'], verbs: ['impersonate'] },
  { apiGroups: ['authentication.k8s.io'], resources: ['uids', 'userextras/scopes'], verbs: ['impersonate'] },
  { apiGroups: ['certificates.k8s.io'], resources: ['signers'], verbs: ['approve', 'sign', 'attest'] },
  { apiGroups: ['security.openshift.io'], resources: ['securitycontextconstraints'], verbs: ['use'] },
];
