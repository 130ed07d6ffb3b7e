# Two Kustomizations: the workloads are applied only once their request is Ready.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ray-permissions, namespace: flux-system}
spec:
  interval: 10m
  retryInterval: 1m
  path: ./ray/permissions # the PermissionRequest, and remit.lock.yaml if merging is approving
  prune: true
  wait: true
  sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ray, namespace: flux-system}
spec:
  interval: 10m
  path: ./ray/workloads
  prune: true
  dependsOn: [{name: ray-permissions}]
  sourceRef: {kind: GitRepository, name: flux-system}
