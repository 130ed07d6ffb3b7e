import * as kinds from '../../src/api/tenancy-kinds.js';
import { user } from './manifests.js';

const isProject = (namespace) => namespace.includes('--');

/** Short ways to write tenancy objects; a namespace's name says which kind is meant. */
export const tenantObjects = (cluster) => ({
  /** A template for one organization, named after it, that its owners hold in both scopes. */
  template: (org, rules, spec = {}, name = org.name) =>
    cluster.admin.apply(kinds.ORGANIZATION_ROLE_TEMPLATE, {
      metadata: { name },
      spec: { rules, scopes: [...kinds.SCOPES], bindTo: ['Owners'], organizationSelector: org.selector, ...spec },
    }),
  putRole: (client, namespace, name, rules) =>
    client.apply(isProject(namespace) ? kinds.PROJECT_ROLE : kinds.ORGANIZATION_ROLE, {
      metadata: { name, namespace },
      spec: { rules },
    }),
  bind: (client, namespace, name, users, kind = 'OrganizationRole', query = {}) =>
    client.apply(
      isProject(namespace) ? kinds.PROJECT_ROLE_BINDING : kinds.ORGANIZATION_ROLE_BINDING,
      { metadata: { name, namespace }, spec: { roleRef: { kind, name }, subjects: users.map(user) } },
      query,
    ),
});
