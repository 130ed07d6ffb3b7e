# An example OLM bundle. Its namespaced permissions become cluster-wide under AllNamespaces.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: cache-operator.v1.0.0
spec:
  version: 1.0.0
  displayName: Cache operator
  description: |
    Runs in-memory caches.
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: AllNamespaces, supported: true}
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: cache-operator
          rules:
            - apiGroups: [""]
              resources: [secrets, services]
              verbs: [get, list, watch]
            - apiGroups: [apps]
              resources: [statefulsets]
              verbs: ['*']
      clusterPermissions:
        - serviceAccountName: cache-operator
          rules:
            - apiGroups: [""]
              resources: [nodes]
              verbs: [list]
      deployments:
        - name: cache-operator
          spec:
            selector:
              matchLabels: {app: cache-operator}
            template:
              metadata:
                labels: {app: cache-operator}
              spec:
                serviceAccountName: cache-operator
                containers:
                  - {name: operator, image: "cache-operator:1.0.0"}
