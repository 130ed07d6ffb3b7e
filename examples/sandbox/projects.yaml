# What the organization has made of it. No template allows Secrets, so the role is degraded.
apiVersion: kube-remit.io/v1alpha1
kind: Project
metadata: {name: web, namespace: org-acme}
spec:
  owners:
    - {kind: User, name: org-owner}
---
apiVersion: kube-remit.io/v1alpha1
kind: Project
metadata: {name: data, namespace: org-acme}
spec:
  owners:
    - {kind: User, name: org-owner}
---
apiVersion: kube-remit.io/v1alpha1
kind: OrganizationRole
metadata: {name: developer, namespace: org-acme}
spec:
  scopes: [Project]
  rules:
    - apiGroups: [""]
      resources: [pods, pods/log, secrets]
      verbs: [get, list]
---
apiVersion: kube-remit.io/v1alpha1
kind: OrganizationRoleBinding
metadata: {name: developers, namespace: org-acme}
spec:
  roleRef: {kind: OrganizationRole, name: developer}
  subjects:
    - {kind: User, name: developer}
