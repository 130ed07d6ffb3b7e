# What the platform team provides: a template that raises every organization's ceiling, and one organization.
apiVersion: kube-remit.io/v1alpha1
kind: OrganizationRoleTemplate
metadata:
  name: workloads
spec:
  scopes: [Project]
  bindTo: [Owners]
  rules:
    - apiGroups: [""]
      resources: [pods, pods/log, services, configmaps]
      verbs: [get, list, watch, create, update, patch, delete]
    - apiGroups: [apps]
      resources: [deployments]
      verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: kube-remit.io/v1alpha1
kind: Organization
metadata:
  name: acme
spec:
  owners:
    - {kind: User, name: org-owner}
