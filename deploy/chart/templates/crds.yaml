# Generated from src/deploy by npm run generate.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: permissionrequests.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: PermissionRequest
    plural: permissionrequests
    singular: permissionrequest
    shortNames:
      - preq
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Version
          jsonPath: .spec.version
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Degraded
          jsonPath: .status.conditions[?(@.type=="Degraded")].status
          type: string
        - name: Unapproved
          jsonPath: .status.conditions[?(@.type=="Unapproved")].status
          type: string
        - name: Reason
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                version:
                  description: The application's version, for approvers to read.
                  type: string
                  maxLength: 128
                mode:
                  description: Grant (the default) writes RBAC. Verify only reports whether the accounts hold it already. OLM is set by the OLM gate, where OLM writes the RBAC. Guard is set by the guard and by adopt, where an installer writes it.
                  type: string
                  enum:
                    - Grant
                    - Verify
                    - OLM
                    - Guard
                attempt:
                  type: object
                  properties:
                    by:
                      type: string
                      maxLength: 512
                      description: The user who tried the write.
                    at:
                      type: string
                      maxLength: 512
                      description: When.
                    installer:
                      type: string
                      enum:
                        - Helm
                        - Flux
                        - ArgoCD
                        - OLM
                        - kubectl
                        - Other
                      description: The tool that tried it.
                    source:
                      description: The installer's own object, by which it is told to try again.
                      type: object
                      properties:
                        kind:
                          type: string
                          maxLength: 512
                          description: Release (of Helm), HelmRelease, Kustomization, Application, ClusterExtension or Subscription.
                        name:
                          type: string
                          maxLength: 512
                          description: Its name.
                        namespace:
                          type: string
                          maxLength: 512
                          description: Its namespace, where that is known.
                      required:
                        - kind
                        - name
                    object:
                      type: object
                      properties:
                        kind:
                          type: string
                          maxLength: 512
                          description: Release, for the record of a Helm release, InstallPlan, or the kind of a role or binding.
                        name:
                          type: string
                          maxLength: 512
                          description: Its name.
                        namespace:
                          type: string
                          maxLength: 512
                          description: Its namespace.
                      required:
                        - kind
                        - name
                      description: What was written.
                    admitted:
                      description: The write went through, since the namespace only warns.
                      type: boolean
                  required:
                    - by
                    - at
                    - installer
                    - object
                  description: The last write that the guard or the OLM gate held for this request. Only Remit sets it.
                permissions:
                  description: Permissions inside namespaces.
                  type: array
                  items:
                    type: object
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount in the object's own namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      subject:
                        description: Any other ServiceAccount, user or group.
                        type: object
                        properties:
                          kind:
                            type: string
                            enum:
                              - ServiceAccount
                              - User
                              - Group
                            description: What kind of identity it is.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Its name.
                          namespace:
                            description: A ServiceAccount's namespace. Defaults to the object's own.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          apiGroup:
                            description: Ignored, so that a subject can be copied from a RoleBinding.
                            type: string
                            maxLength: 63
                        required:
                          - kind
                          - name
                      rules:
                        description: What the subject may do.
                        type: array
                        items:
                          type: object
                          properties:
                            apiGroups:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: 'API groups: "" is the core group, "*" is all.'
                            resources:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Resources, such as pods or pods/log; "*" is all.
                            resourceNames:
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Limits the rule to these names. Absent means any name.
                            nonResourceURLs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: URL paths, in place of resources. They hold only cluster-wide.
                            verbs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Verbs, such as get or create; "*" is all.
                          required:
                            - verbs
                          x-kubernetes-validations:
                            - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                              message: a rule needs apiGroups and resources, or nonResourceURLs alone
                      clusterRole:
                        description: A ClusterRole to use in place of rules. Later changes to it apply too.
                        type: string
                        minLength: 1
                        maxLength: 253
                      hook:
                        description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                        type: boolean
                      namespaces:
                        description: Where it holds. Defaults to the object's own namespace.
                        minItems: 1
                        maxItems: 10000
                        type: array
                        items:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      namespaceSelector:
                        description: Holds in every namespace with these labels, in place of namespaces.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present.
                            maxProperties: 16
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                          matchExpressions:
                            description: Tests that must all pass.
                            maxItems: 16
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                  description: The label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How it is tested.
                                values:
                                  description: The values for In and NotIn.
                                  maxItems: 10000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                              required:
                                - key
                                - operator
                    x-kubernetes-validations:
                      - rule: has(self.serviceAccountName) != has(self.subject)
                        message: give exactly one of serviceAccountName and subject
                      - rule: has(self.rules) != has(self.clusterRole)
                        message: give exactly one of rules and clusterRole
                      - rule: '!has(self.namespaces) || !has(self.namespaceSelector)'
                        message: give namespaces or namespaceSelector, not both
                clusterPermissions:
                  description: Permissions in the whole cluster.
                  type: array
                  items:
                    type: object
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount in the object's own namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      subject:
                        description: Any other ServiceAccount, user or group.
                        type: object
                        properties:
                          kind:
                            type: string
                            enum:
                              - ServiceAccount
                              - User
                              - Group
                            description: What kind of identity it is.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Its name.
                          namespace:
                            description: A ServiceAccount's namespace. Defaults to the object's own.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          apiGroup:
                            description: Ignored, so that a subject can be copied from a RoleBinding.
                            type: string
                            maxLength: 63
                        required:
                          - kind
                          - name
                      aggregateTo:
                        description: Adds the rules to this built-in role, in place of a subject.
                        type: string
                        enum:
                          - view
                          - edit
                          - admin
                      rules:
                        description: What the subject may do.
                        type: array
                        items:
                          type: object
                          properties:
                            apiGroups:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: 'API groups: "" is the core group, "*" is all.'
                            resources:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Resources, such as pods or pods/log; "*" is all.
                            resourceNames:
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Limits the rule to these names. Absent means any name.
                            nonResourceURLs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: URL paths, in place of resources. They hold only cluster-wide.
                            verbs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Verbs, such as get or create; "*" is all.
                          required:
                            - verbs
                          x-kubernetes-validations:
                            - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                              message: a rule needs apiGroups and resources, or nonResourceURLs alone
                      clusterRole:
                        description: A ClusterRole to use in place of rules. Later changes to it apply too.
                        type: string
                        minLength: 1
                        maxLength: 253
                      hook:
                        description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                        type: boolean
                    x-kubernetes-validations:
                      - rule: 'has(self.aggregateTo) ? !has(self.serviceAccountName) && !has(self.subject) : has(self.serviceAccountName) != has(self.subject)'
                        message: give exactly one of serviceAccountName, subject and aggregateTo
                      - rule: has(self.rules) != has(self.clusterRole)
                        message: give exactly one of rules and clusterRole
                features:
                  description: Optional parts. Each is granted whole or not at all, and blocks nothing.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                        description: The name that approvals and the ConfigMap use.
                      description:
                        description: What it is for, as an approver should read it.
                        type: string
                        maxLength: 1024
                      permissions:
                        description: Permissions inside namespaces.
                        type: array
                        items:
                          type: object
                          properties:
                            serviceAccountName:
                              description: A ServiceAccount in the object's own namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            subject:
                              description: Any other ServiceAccount, user or group.
                              type: object
                              properties:
                                kind:
                                  type: string
                                  enum:
                                    - ServiceAccount
                                    - User
                                    - Group
                                  description: What kind of identity it is.
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: Its name.
                                namespace:
                                  description: A ServiceAccount's namespace. Defaults to the object's own.
                                  type: string
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                                apiGroup:
                                  description: Ignored, so that a subject can be copied from a RoleBinding.
                                  type: string
                                  maxLength: 63
                              required:
                                - kind
                                - name
                            rules:
                              description: What the subject may do.
                              type: array
                              items:
                                type: object
                                properties:
                                  apiGroups:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: 'API groups: "" is the core group, "*" is all.'
                                  resources:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Resources, such as pods or pods/log; "*" is all.
                                  resourceNames:
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Limits the rule to these names. Absent means any name.
                                  nonResourceURLs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: URL paths, in place of resources. They hold only cluster-wide.
                                  verbs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Verbs, such as get or create; "*" is all.
                                required:
                                  - verbs
                                x-kubernetes-validations:
                                  - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                                    message: a rule needs apiGroups and resources, or nonResourceURLs alone
                            clusterRole:
                              description: A ClusterRole to use in place of rules. Later changes to it apply too.
                              type: string
                              minLength: 1
                              maxLength: 253
                            hook:
                              description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                              type: boolean
                            namespaces:
                              description: Where it holds. Defaults to the object's own namespace.
                              minItems: 1
                              maxItems: 10000
                              type: array
                              items:
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                            namespaceSelector:
                              description: Holds in every namespace with these labels, in place of namespaces.
                              type: object
                              properties:
                                matchLabels:
                                  description: Labels that must all be present.
                                  maxProperties: 16
                                  type: object
                                  additionalProperties:
                                    type: string
                                    maxLength: 63
                                matchExpressions:
                                  description: Tests that must all pass.
                                  maxItems: 16
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                        maxLength: 317
                                        description: The label.
                                      operator:
                                        type: string
                                        enum:
                                          - In
                                          - NotIn
                                          - Exists
                                          - DoesNotExist
                                        description: How it is tested.
                                      values:
                                        description: The values for In and NotIn.
                                        maxItems: 10000
                                        type: array
                                        items:
                                          type: string
                                          maxLength: 63
                                    required:
                                      - key
                                      - operator
                          x-kubernetes-validations:
                            - rule: has(self.serviceAccountName) != has(self.subject)
                              message: give exactly one of serviceAccountName and subject
                            - rule: has(self.rules) != has(self.clusterRole)
                              message: give exactly one of rules and clusterRole
                            - rule: '!has(self.namespaces) || !has(self.namespaceSelector)'
                              message: give namespaces or namespaceSelector, not both
                      clusterPermissions:
                        description: Permissions in the whole cluster.
                        type: array
                        items:
                          type: object
                          properties:
                            serviceAccountName:
                              description: A ServiceAccount in the object's own namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            subject:
                              description: Any other ServiceAccount, user or group.
                              type: object
                              properties:
                                kind:
                                  type: string
                                  enum:
                                    - ServiceAccount
                                    - User
                                    - Group
                                  description: What kind of identity it is.
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: Its name.
                                namespace:
                                  description: A ServiceAccount's namespace. Defaults to the object's own.
                                  type: string
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                                apiGroup:
                                  description: Ignored, so that a subject can be copied from a RoleBinding.
                                  type: string
                                  maxLength: 63
                              required:
                                - kind
                                - name
                            aggregateTo:
                              description: Adds the rules to this built-in role, in place of a subject.
                              type: string
                              enum:
                                - view
                                - edit
                                - admin
                            rules:
                              description: What the subject may do.
                              type: array
                              items:
                                type: object
                                properties:
                                  apiGroups:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: 'API groups: "" is the core group, "*" is all.'
                                  resources:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Resources, such as pods or pods/log; "*" is all.
                                  resourceNames:
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Limits the rule to these names. Absent means any name.
                                  nonResourceURLs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: URL paths, in place of resources. They hold only cluster-wide.
                                  verbs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Verbs, such as get or create; "*" is all.
                                required:
                                  - verbs
                                x-kubernetes-validations:
                                  - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                                    message: a rule needs apiGroups and resources, or nonResourceURLs alone
                            clusterRole:
                              description: A ClusterRole to use in place of rules. Later changes to it apply too.
                              type: string
                              minLength: 1
                              maxLength: 253
                            hook:
                              description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                              type: boolean
                          x-kubernetes-validations:
                            - rule: 'has(self.aggregateTo) ? !has(self.serviceAccountName) && !has(self.subject) : has(self.serviceAccountName) != has(self.subject)'
                              message: give exactly one of serviceAccountName, subject and aggregateTo
                            - rule: has(self.rules) != has(self.clusterRole)
                              message: give exactly one of rules and clusterRole
                    required:
                      - name
                declinedFeatures:
                  description: Features to leave out, even if they are approved.
                  maxItems: 100
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                approvedAs:
                  description: Another request in this namespace, whose approvals count in place of this one's own. A hook's short-lived request has it.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                keepPreviousFor:
                  description: How long the previous revision keeps its access after an upgrade, such as 0s or 1h. Defaults to 10m.
                  type: string
                  maxLength: 32
                  pattern: ^(0|([0-9]+[smhd])+)$
                access:
                  description: Makes this a request for timed access, which is granted once and only to its requester. It cannot be changed.
                  type: object
                  properties:
                    for:
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]+[smhd])+$
                      description: How long the access lasts, counted from its approval.
                    reason:
                      description: Why it is needed.
                      type: string
                      maxLength: 1024
                    requester:
                      description: Who asked. The webhook sets it, and their approvals do not count.
                      type: string
                      maxLength: 512
                  required:
                    - for
                rejections:
                  description: Written by remit reject. Only someone who may create approvals here can change the list.
                  maxItems: 101
                  type: array
                  items:
                    type: object
                    properties:
                      by:
                        type: string
                        maxLength: 512
                        description: Who decided. It must be the name of the user who writes the entry.
                      at:
                        type: string
                        format: date-time
                        description: When.
                      reason:
                        description: Why.
                        type: string
                        maxLength: 1024
                      feature:
                        description: The feature; absent for the required part.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      digest:
                        type: string
                        maxLength: 64
                        description: Identifies what was missing. The rejection ends when that changes.
                    required:
                      - by
                      - at
                      - digest
                declines:
                  description: 'Written by remit decline: who declined each feature, and why.'
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      by:
                        type: string
                        maxLength: 512
                        description: Who decided. It must be the name of the user who writes the entry.
                      at:
                        type: string
                        format: date-time
                        description: When.
                      reason:
                        description: Why.
                        type: string
                        maxLength: 1024
                      feature:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                        description: One of declinedFeatures.
                      byApprover:
                        description: An approver declined it, so only an approver can take it up again.
                        type: boolean
                    required:
                      - by
                      - at
                      - feature
              description: What is asked for.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                features:
                  description: Which features are granted.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The feature.
                      granted:
                        type: boolean
                        description: Whether the application has it.
                    required:
                      - name
                      - granted
                namespaces:
                  description: In how many namespaces something is granted.
                  type: integer
                unapproved:
                  type: object
                  properties:
                    count:
                      type: integer
                      description: How many bindings give it, counted once for each subject.
                    sample:
                      type: array
                      items:
                        type: object
                        properties:
                          subject:
                            type: object
                            properties:
                              kind:
                                type: string
                                description: ServiceAccount or Group.
                              name:
                                type: string
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace.
                                type: string
                            required:
                              - kind
                              - name
                            description: Who holds it.
                          binding:
                            type: object
                            properties:
                              kind:
                                type: string
                                description: RoleBinding or ClusterRoleBinding.
                              name:
                                type: string
                                description: Its name.
                              namespace:
                                description: Where it holds. Absent is cluster-wide.
                                type: string
                            required:
                              - kind
                              - name
                            description: What gives it.
                          role:
                            type: string
                            description: The role that is bound, such as ClusterRole cluster-admin.
                          group:
                            description: The subject's group that the binding names, if it does not name the subject.
                            type: string
                          overCeiling:
                            description: A ceiling forbids it, so no approval would help.
                            type: boolean
                          risk:
                            description: The worst risk in it.
                            type: string
                            enum:
                              - critical
                              - high
                              - medium
                              - low
                          summary:
                            type: string
                            description: What it allows, in a few words.
                          rules:
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  type: array
                                  items:
                                    type: string
                                  description: API groups.
                                resources:
                                  type: array
                                  items:
                                    type: string
                                  description: Resources.
                                resourceNames:
                                  type: array
                                  items:
                                    type: string
                                  description: Names.
                                nonResourceURLs:
                                  type: array
                                  items:
                                    type: string
                                  description: URL paths.
                                verbs:
                                  type: array
                                  items:
                                    type: string
                                  description: Verbs.
                              required:
                                - verbs
                            description: A sample of the rules.
                        required:
                          - subject
                          - binding
                          - role
                          - summary
                          - rules
                      description: Some of them, worst first.
                  required:
                    - count
                    - sample
                  description: What the request's accounts hold by native RBAC, though nobody approved it or a ceiling forbids it.
              description: Ready means that nothing required awaits approval. Degraded means that a ceiling removes something. Unapproved means that its accounts hold more than is approved.
              default:
                observedGeneration: -1
          required:
            - spec
          description: 'What an application asks for. It grants nothing by itself: the application gets requested ∩ approved ∩ ceiling.'
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')
              message: the name must be at most 63 characters, with no dots
            - rule: has(self.spec.access) == has(oldSelf.spec.access) && (!has(self.spec.access) || self.spec.access == oldSelf.spec.access)
              message: 'the terms of timed access cannot be changed: make a new one'
            - rule: '!has(self.spec.access) || (!has(self.spec.features) && !has(self.spec.approvedAs) && self.spec.?mode.orValue(''Grant'') == ''Grant'')'
              message: a request for timed access has no features, approvedAs or other mode
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: permissionplans.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: PermissionPlan
    plural: permissionplans
    singular: permissionplan
    shortNames:
      - pplan
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Request
          jsonPath: .spec.request
          type: string
        - name: Feature
          jsonPath: .spec.feature
          type: string
        - name: Phase
          jsonPath: .status.phase
          type: string
        - name: Risk
          jsonPath: .status.risk
          type: string
        - name: Summary
          jsonPath: .status.summary
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                request:
                  type: string
                  description: The PermissionRequest.
                requestGeneration:
                  type: integer
                  description: The generation of the request that this plan speaks of.
                feature:
                  description: The feature; absent for the required part.
                  type: string
                version:
                  description: The request's version.
                  type: string
                description:
                  description: The feature's description.
                  type: string
                missing:
                  description: What awaits approval, in the form of an approval's spec. In Verify mode, what is not held.
                  type: object
                  properties:
                    permissions:
                      description: Permissions inside namespaces.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                          namespaces:
                            description: Where it holds. Defaults to the object's own namespace.
                            minItems: 1
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          namespaceSelector:
                            description: Holds in every namespace with these labels, in place of namespaces.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all be present.
                                maxProperties: 16
                                type: object
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                              matchExpressions:
                                description: Tests that must all pass.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How it is tested.
                                    values:
                                      description: The values for In and NotIn.
                                      maxItems: 10000
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                  required:
                                    - key
                                    - operator
                    clusterPermissions:
                      description: Permissions in the whole cluster.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          aggregateTo:
                            description: Adds the rules to this built-in role, in place of a subject.
                            type: string
                            enum:
                              - view
                              - edit
                              - admin
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                removed:
                  description: What ceilings remove, with a sample of the namespaces.
                  type: object
                  properties:
                    permissions:
                      description: Permissions inside namespaces.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                          namespaces:
                            description: Where it holds. Defaults to the object's own namespace.
                            minItems: 1
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          namespaceSelector:
                            description: Holds in every namespace with these labels, in place of namespaces.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all be present.
                                maxProperties: 16
                                type: object
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                              matchExpressions:
                                description: Tests that must all pass.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How it is tested.
                                    values:
                                      description: The values for In and NotIn.
                                      maxItems: 10000
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                  required:
                                    - key
                                    - operator
                    clusterPermissions:
                      description: Permissions in the whole cluster.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          aggregateTo:
                            description: Adds the rules to this built-in role, in place of a subject.
                            type: string
                            enum:
                              - view
                              - edit
                              - admin
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                granted:
                  description: What Remit grants now, through every revision that counts. Absent means all that is asked if the phase is Approved, and otherwise nothing.
                  type: object
                  properties:
                    permissions:
                      description: Permissions inside namespaces.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                          namespaces:
                            description: Where it holds. Defaults to the object's own namespace.
                            minItems: 1
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          namespaceSelector:
                            description: Holds in every namespace with these labels, in place of namespaces.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all be present.
                                maxProperties: 16
                                type: object
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                              matchExpressions:
                                description: Tests that must all pass.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How it is tested.
                                    values:
                                      description: The values for In and NotIn.
                                      maxItems: 10000
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                  required:
                                    - key
                                    - operator
                    clusterPermissions:
                      description: Permissions in the whole cluster.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          aggregateTo:
                            description: Adds the rules to this built-in role, in place of a subject.
                            type: string
                            enum:
                              - view
                              - edit
                              - admin
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                    tooLarge:
                      description: It did not fit into the plan, and is left out.
                      type: boolean
                lastApproved:
                  description: The last revision that was wholly approved. It keeps its access while an upgrade waits.
                  type: object
                  properties:
                    permissions:
                      description: Permissions inside namespaces.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                          namespaces:
                            description: Where it holds. Defaults to the object's own namespace.
                            minItems: 1
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          namespaceSelector:
                            description: Holds in every namespace with these labels, in place of namespaces.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all be present.
                                maxProperties: 16
                                type: object
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                              matchExpressions:
                                description: Tests that must all pass.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                      description: The label.
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How it is tested.
                                    values:
                                      description: The values for In and NotIn.
                                      maxItems: 10000
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                  required:
                                    - key
                                    - operator
                    clusterPermissions:
                      description: Permissions in the whole cluster.
                      type: array
                      items:
                        type: object
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount in the object's own namespace.
                            type: string
                            minLength: 1
                            maxLength: 253
                          subject:
                            description: Any other ServiceAccount, user or group.
                            type: object
                            properties:
                              kind:
                                type: string
                                enum:
                                  - ServiceAccount
                                  - User
                                  - Group
                                description: What kind of identity it is.
                              name:
                                type: string
                                minLength: 1
                                maxLength: 253
                                description: Its name.
                              namespace:
                                description: A ServiceAccount's namespace. Defaults to the object's own.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                              apiGroup:
                                description: Ignored, so that a subject can be copied from a RoleBinding.
                                type: string
                                maxLength: 63
                            required:
                              - kind
                              - name
                          aggregateTo:
                            description: Adds the rules to this built-in role, in place of a subject.
                            type: string
                            enum:
                              - view
                              - edit
                              - admin
                          rules:
                            description: What the subject may do.
                            type: array
                            items:
                              type: object
                              properties:
                                apiGroups:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: 'API groups: "" is the core group, "*" is all.'
                                resources:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Resources, such as pods or pods/log; "*" is all.
                                resourceNames:
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Limits the rule to these names. Absent means any name.
                                nonResourceURLs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: URL paths, in place of resources. They hold only cluster-wide.
                                verbs:
                                  minItems: 1
                                  maxItems: 1000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 512
                                  description: Verbs, such as get or create; "*" is all.
                              required:
                                - verbs
                          clusterRole:
                            description: A ClusterRole to use in place of rules. Later changes to it apply too.
                            type: string
                            minLength: 1
                            maxLength: 253
                          hook:
                            description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                            type: boolean
                previous:
                  description: Earlier revisions that keepPreviousFor still protects.
                  type: array
                  items:
                    type: object
                    properties:
                      permissions:
                        description: Permissions inside namespaces.
                        type: array
                        items:
                          type: object
                          properties:
                            serviceAccountName:
                              description: A ServiceAccount in the object's own namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            subject:
                              description: Any other ServiceAccount, user or group.
                              type: object
                              properties:
                                kind:
                                  type: string
                                  enum:
                                    - ServiceAccount
                                    - User
                                    - Group
                                  description: What kind of identity it is.
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: Its name.
                                namespace:
                                  description: A ServiceAccount's namespace. Defaults to the object's own.
                                  type: string
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                                apiGroup:
                                  description: Ignored, so that a subject can be copied from a RoleBinding.
                                  type: string
                                  maxLength: 63
                              required:
                                - kind
                                - name
                            rules:
                              description: What the subject may do.
                              type: array
                              items:
                                type: object
                                properties:
                                  apiGroups:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: 'API groups: "" is the core group, "*" is all.'
                                  resources:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Resources, such as pods or pods/log; "*" is all.
                                  resourceNames:
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Limits the rule to these names. Absent means any name.
                                  nonResourceURLs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: URL paths, in place of resources. They hold only cluster-wide.
                                  verbs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Verbs, such as get or create; "*" is all.
                                required:
                                  - verbs
                            clusterRole:
                              description: A ClusterRole to use in place of rules. Later changes to it apply too.
                              type: string
                              minLength: 1
                              maxLength: 253
                            hook:
                              description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                              type: boolean
                            namespaces:
                              description: Where it holds. Defaults to the object's own namespace.
                              minItems: 1
                              maxItems: 10000
                              type: array
                              items:
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                            namespaceSelector:
                              description: Holds in every namespace with these labels, in place of namespaces.
                              type: object
                              properties:
                                matchLabels:
                                  description: Labels that must all be present.
                                  maxProperties: 16
                                  type: object
                                  additionalProperties:
                                    type: string
                                    maxLength: 63
                                matchExpressions:
                                  description: Tests that must all pass.
                                  maxItems: 16
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                        maxLength: 317
                                        description: The label.
                                      operator:
                                        type: string
                                        enum:
                                          - In
                                          - NotIn
                                          - Exists
                                          - DoesNotExist
                                        description: How it is tested.
                                      values:
                                        description: The values for In and NotIn.
                                        maxItems: 10000
                                        type: array
                                        items:
                                          type: string
                                          maxLength: 63
                                    required:
                                      - key
                                      - operator
                      clusterPermissions:
                        description: Permissions in the whole cluster.
                        type: array
                        items:
                          type: object
                          properties:
                            serviceAccountName:
                              description: A ServiceAccount in the object's own namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            subject:
                              description: Any other ServiceAccount, user or group.
                              type: object
                              properties:
                                kind:
                                  type: string
                                  enum:
                                    - ServiceAccount
                                    - User
                                    - Group
                                  description: What kind of identity it is.
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                  description: Its name.
                                namespace:
                                  description: A ServiceAccount's namespace. Defaults to the object's own.
                                  type: string
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                                apiGroup:
                                  description: Ignored, so that a subject can be copied from a RoleBinding.
                                  type: string
                                  maxLength: 63
                              required:
                                - kind
                                - name
                            aggregateTo:
                              description: Adds the rules to this built-in role, in place of a subject.
                              type: string
                              enum:
                                - view
                                - edit
                                - admin
                            rules:
                              description: What the subject may do.
                              type: array
                              items:
                                type: object
                                properties:
                                  apiGroups:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: 'API groups: "" is the core group, "*" is all.'
                                  resources:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Resources, such as pods or pods/log; "*" is all.
                                  resourceNames:
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Limits the rule to these names. Absent means any name.
                                  nonResourceURLs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: URL paths, in place of resources. They hold only cluster-wide.
                                  verbs:
                                    minItems: 1
                                    maxItems: 1000
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 512
                                    description: Verbs, such as get or create; "*" is all.
                                required:
                                  - verbs
                            clusterRole:
                              description: A ClusterRole to use in place of rules. Later changes to it apply too.
                              type: string
                              minLength: 1
                              maxLength: 253
                            hook:
                              description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                              type: boolean
                      until:
                        type: string
                        description: When it loses its access.
                    required:
                      - until
                endsAt:
                  description: When timed access that was granted ends for good.
                  type: string
              required:
                - request
                - requestGeneration
              description: What the part lacks, and what it had.
            status:
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Approved
                    - Declined
                    - Blocked
                    - Retiring
                    - Rejected
                    - Ended
                    - Held
                    - NotHeld
                  description: Pending awaits an approver, and Rejected was refused by one. Ended is timed access that is over. Blocked cannot be granted as it stands. Retiring is a feature that the request dropped. Held and NotHeld are the results of Verify mode.
                risk:
                  description: The worst risk in what is missing.
                  type: string
                  enum:
                    - critical
                    - high
                    - medium
                    - low
                summary:
                  description: What is missing or in the way, in a few words.
                  type: string
                rejection:
                  description: Who rejected what is missing, and why.
                  type: object
                  properties:
                    by:
                      type: string
                      maxLength: 512
                      description: Who decided. It must be the name of the user who writes the entry.
                    at:
                      type: string
                      format: date-time
                      description: When.
                    reason:
                      description: Why.
                      type: string
                      maxLength: 1024
                  required:
                    - by
                    - at
                firstApprovers:
                  description: Who has approved already, where a policy asks for a second approver.
                  type: array
                  items:
                    type: string
              required:
                - phase
              description: Where the part stands.
          required:
            - spec
          description: One part of a request, the required one or a feature, with what it still lacks. The controller writes plans; they are the approver's inbox.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: permissionapprovals.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: PermissionApproval
    plural: permissionapprovals
    singular: permissionapproval
    shortNames:
      - papp
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Request
          jsonPath: .spec.request
          type: string
        - name: Feature
          jsonPath: .spec.feature
          type: string
        - name: Phase
          jsonPath: .status.phase
          type: string
        - name: By
          jsonPath: .status.approvedBy
          type: string
        - name: Expires
          jsonPath: .spec.expiresAt
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                request:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                  description: The PermissionRequest in this namespace that it approves. It need not exist yet.
                requestUID:
                  description: The webhook sets it for timed access. The approval then counts for no other request of that name.
                  type: string
                  maxLength: 64
                feature:
                  description: Limits the approval to one feature. Without it, the approval counts for every part.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                permissions:
                  description: Permissions inside namespaces.
                  type: array
                  items:
                    type: object
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount in the object's own namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      subject:
                        description: Any other ServiceAccount, user or group.
                        type: object
                        properties:
                          kind:
                            type: string
                            enum:
                              - ServiceAccount
                              - User
                              - Group
                            description: What kind of identity it is.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Its name.
                          namespace:
                            description: A ServiceAccount's namespace. Defaults to the object's own.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          apiGroup:
                            description: Ignored, so that a subject can be copied from a RoleBinding.
                            type: string
                            maxLength: 63
                        required:
                          - kind
                          - name
                      rules:
                        description: What the subject may do.
                        type: array
                        items:
                          type: object
                          properties:
                            apiGroups:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: 'API groups: "" is the core group, "*" is all.'
                            resources:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Resources, such as pods or pods/log; "*" is all.
                            resourceNames:
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Limits the rule to these names. Absent means any name.
                            nonResourceURLs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: URL paths, in place of resources. They hold only cluster-wide.
                            verbs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Verbs, such as get or create; "*" is all.
                          required:
                            - verbs
                          x-kubernetes-validations:
                            - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                              message: a rule needs apiGroups and resources, or nonResourceURLs alone
                      clusterRole:
                        description: A ClusterRole to use in place of rules. Later changes to it apply too.
                        type: string
                        minLength: 1
                        maxLength: 253
                      hook:
                        description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                        type: boolean
                      namespaces:
                        description: Where it holds. Defaults to the object's own namespace.
                        minItems: 1
                        maxItems: 10000
                        type: array
                        items:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      namespaceSelector:
                        description: Holds in every namespace with these labels, in place of namespaces.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present.
                            maxProperties: 16
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                          matchExpressions:
                            description: Tests that must all pass.
                            maxItems: 16
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                  description: The label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How it is tested.
                                values:
                                  description: The values for In and NotIn.
                                  maxItems: 10000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                              required:
                                - key
                                - operator
                    x-kubernetes-validations:
                      - rule: has(self.serviceAccountName) != has(self.subject)
                        message: give exactly one of serviceAccountName and subject
                      - rule: has(self.rules) != has(self.clusterRole)
                        message: give exactly one of rules and clusterRole
                      - rule: '!has(self.namespaces) || !has(self.namespaceSelector)'
                        message: give namespaces or namespaceSelector, not both
                clusterPermissions:
                  description: Permissions in the whole cluster.
                  type: array
                  items:
                    type: object
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount in the object's own namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      subject:
                        description: Any other ServiceAccount, user or group.
                        type: object
                        properties:
                          kind:
                            type: string
                            enum:
                              - ServiceAccount
                              - User
                              - Group
                            description: What kind of identity it is.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Its name.
                          namespace:
                            description: A ServiceAccount's namespace. Defaults to the object's own.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          apiGroup:
                            description: Ignored, so that a subject can be copied from a RoleBinding.
                            type: string
                            maxLength: 63
                        required:
                          - kind
                          - name
                      aggregateTo:
                        description: Adds the rules to this built-in role, in place of a subject.
                        type: string
                        enum:
                          - view
                          - edit
                          - admin
                      rules:
                        description: What the subject may do.
                        type: array
                        items:
                          type: object
                          properties:
                            apiGroups:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: 'API groups: "" is the core group, "*" is all.'
                            resources:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Resources, such as pods or pods/log; "*" is all.
                            resourceNames:
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Limits the rule to these names. Absent means any name.
                            nonResourceURLs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: URL paths, in place of resources. They hold only cluster-wide.
                            verbs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Verbs, such as get or create; "*" is all.
                          required:
                            - verbs
                          x-kubernetes-validations:
                            - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                              message: a rule needs apiGroups and resources, or nonResourceURLs alone
                      clusterRole:
                        description: A ClusterRole to use in place of rules. Later changes to it apply too.
                        type: string
                        minLength: 1
                        maxLength: 253
                      hook:
                        description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                        type: boolean
                    x-kubernetes-validations:
                      - rule: 'has(self.aggregateTo) ? !has(self.serviceAccountName) && !has(self.subject) : has(self.serviceAccountName) != has(self.subject)'
                        message: give exactly one of serviceAccountName, subject and aggregateTo
                      - rule: has(self.rules) != has(self.clusterRole)
                        message: give exactly one of rules and clusterRole
                delegate:
                  description: Lets the listed ServiceAccounts pass what is listed on to guarded accounts, by writing roles and bindings, under the recipient's ceiling.
                  type: boolean
                expiresAt:
                  description: When the approval ends by itself.
                  type: string
                  format: date-time
                reason:
                  description: Why it was approved.
                  type: string
                  maxLength: 1024
              required:
                - request
              description: What is approved. It cannot be changed; delete the approval to revoke it.
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: 'an approval cannot be changed: create another, and delete this one to revoke it'
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                phase:
                  description: Invalid means that the webhook did not admit it, so it grants nothing.
                  type: string
                  enum:
                    - InForce
                    - Expired
                    - Invalid
                approvedBy:
                  description: Who approved it.
                  type: string
                approvedAt:
                  description: When.
                  type: string
                localEntries:
                  description: The positions in spec.permissions of the entries that the approver held only in the named namespaces. They do not count in a namespace that is younger than the approval.
                  type: array
                  items:
                    type: integer
                needsSecond:
                  description: An ApprovalPolicy lets it count only for what a different person has approved too.
                  type: boolean
                countsAs:
                  description: Who first gave the approval, if it was restored and needs a second approver.
                  type: string
                checkedUID:
                  description: The object whose stamp was checked. A copy is checked anew.
                  type: string
              description: The controller's verdict on the approver's stamp.
              default:
                observedGeneration: -1
          required:
            - spec
          description: A snapshot of permissions that someone who holds them has approved. Deleting it revokes them.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: permissionceilings.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Cluster
  names:
    kind: PermissionCeiling
    plural: permissionceilings
    singular: permissionceiling
    shortNames:
      - pceil
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Selector
          jsonPath: .spec.namespaceSelector
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                namespaceSelector:
                  description: The namespaces, by kube-remit.io/ labels and kubernetes.io/metadata.name only, which their users cannot change. Absent selects all.
                  x-kubernetes-validations:
                    - rule: (!has(self.matchLabels) || self.matchLabels.all(k, k.startsWith('kube-remit.io/') || k == 'kubernetes.io/metadata.name')) && (!has(self.matchExpressions) || self.matchExpressions.all(e, e.key.startsWith('kube-remit.io/') || e.key == 'kubernetes.io/metadata.name'))
                      message: a ceiling selects only by kube-remit.io/ labels and kubernetes.io/metadata.name
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present.
                      maxProperties: 16
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                    matchExpressions:
                      description: Tests that must all pass.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How it is tested.
                          values:
                            description: The values for In and NotIn.
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                        required:
                          - key
                          - operator
                maximumPermissions:
                  description: The most that can be granted inside namespaces. If it is absent, nothing can.
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                maximumClusterPermissions:
                  description: The most that can be granted cluster-wide. If it is absent, nothing can.
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
              description: Where it applies, and what it allows.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
              description: Whether it is in effect.
              default:
                observedGeneration: -1
          required:
            - spec
          description: The most that can be granted in some namespaces, and to the requests that live in them. Every ceiling that selects a namespace applies.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: organizations.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Cluster
  names:
    kind: Organization
    plural: organizations
    singular: organization
    shortNames:
      - org
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Namespace
          jsonPath: .status.namespace
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Projects
          jsonPath: .status.projects
          type: integer
        - name: Members
          jsonPath: .status.memberCount
          type: integer
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                owners:
                  minItems: 1
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - ServiceAccount
                          - User
                          - Group
                        description: What kind of identity it is.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Its name.
                      namespace:
                        description: A ServiceAccount's namespace. Defaults to the object's own.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      apiGroup:
                        description: Ignored, so that a subject can be copied from a RoleBinding.
                        type: string
                        maxLength: 63
                    required:
                      - kind
                      - name
                  description: Who runs the tenant. There must be at least one owner, and Remit fills in the creator.
                namespace:
                  description: An existing namespace to use, once a cluster admin has labelled it for this tenant.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                deletionPolicy:
                  description: What becomes of the namespace when the tenant is deleted. Defaults to Retain.
                  type: string
                  enum:
                    - Retain
                    - Delete
                maximumPermissions:
                  description: Lowers both of its ceilings to at most these rules. Changing it takes the verb escalate.
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                namespaceLabels:
                  description: Labels for its namespace and its projects', such as Pod Security's. Changing them takes the verb escalate.
                  maxProperties: 64
                  x-kubernetes-validations:
                    - rule: self.all(k, !k.startsWith('kube-remit.io/') && k != 'kubernetes.io/metadata.name')
                      message: kube-remit.io/ labels and the name label cannot be set here
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 63
              required:
                - owners
              description: Who owns it, and its limits.
              x-kubernetes-validations:
                - rule: has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__)
                  message: namespace cannot be changed
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                namespace:
                  description: The namespace that it has.
                  type: string
                members:
                  description: The first 50 of its owners and bound subjects.
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - ServiceAccount
                          - User
                          - Group
                        description: What kind of identity it is.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Its name.
                      namespace:
                        description: A ServiceAccount's namespace. Defaults to the object's own.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      apiGroup:
                        description: Ignored, so that a subject can be copied from a RoleBinding.
                        type: string
                        maxLength: 63
                    required:
                      - kind
                      - name
                memberCount:
                  description: How many members it has.
                  type: integer
                projects:
                  description: How many projects it has.
                  type: integer
                maximumPermissions:
                  description: The most that any role of it can give.
                  type: object
                  properties:
                    organization:
                      type: array
                      items:
                        type: object
                        properties:
                          apiGroups:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: 'API groups: "" is the core group, "*" is all.'
                          resources:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Resources, such as pods or pods/log; "*" is all.
                          resourceNames:
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Limits the rule to these names. Absent means any name.
                          nonResourceURLs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: URL paths, in place of resources. They hold only cluster-wide.
                          verbs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Verbs, such as get or create; "*" is all.
                        required:
                          - verbs
                        x-kubernetes-validations:
                          - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                            message: a rule needs apiGroups and resources, or nonResourceURLs alone
                      description: The ceiling in the organization's namespace.
                    project:
                      type: array
                      items:
                        type: object
                        properties:
                          apiGroups:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: 'API groups: "" is the core group, "*" is all.'
                          resources:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Resources, such as pods or pods/log; "*" is all.
                          resourceNames:
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Limits the rule to these names. Absent means any name.
                          nonResourceURLs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: URL paths, in place of resources. They hold only cluster-wide.
                          verbs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Verbs, such as get or create; "*" is all.
                        required:
                          - verbs
                        x-kubernetes-validations:
                          - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                            message: a rule needs apiGroups and resources, or nonResourceURLs alone
                      description: The ceiling in each project.
                  required:
                    - organization
                    - project
                templates:
                  description: The templates behind the ceilings.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The template.
                      scopes:
                        minItems: 1
                        maxItems: 2
                        type: array
                        items:
                          type: string
                          enum:
                            - Organization
                            - Project
                        description: The ceilings that it raises.
                      rules:
                        type: array
                        items:
                          type: object
                          properties:
                            apiGroups:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: 'API groups: "" is the core group, "*" is all.'
                            resources:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Resources, such as pods or pods/log; "*" is all.
                            resourceNames:
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Limits the rule to these names. Absent means any name.
                            nonResourceURLs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: URL paths, in place of resources. They hold only cluster-wide.
                            verbs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Verbs, such as get or create; "*" is all.
                          required:
                            - verbs
                          x-kubernetes-validations:
                            - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                              message: a rule needs apiGroups and resources, or nonResourceURLs alone
                        description: What it adds to them.
                    required:
                      - name
                      - scopes
                      - rules
              description: Its namespace, ceilings and members. WithinCeiling is False while a native binding gives more than a ceiling. LabelsConfirmed is False while a template passes it over for a label that it set itself.
              default:
                observedGeneration: -1
          required:
            - spec
          description: A tenant with a namespace, projects, and a ceiling made of the templates that select it. Changing a label that a template selects on takes the verb escalate.
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 28 && !self.metadata.name.contains('--') && !self.metadata.name.contains('.')
              message: the name must be at most 28 characters, with no dots and no "--"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: projects.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: Project
    plural: projects
    singular: project
    shortNames:
      - proj
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Namespace
          jsonPath: .status.namespace
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Members
          jsonPath: .status.memberCount
          type: integer
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                owners:
                  minItems: 1
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - ServiceAccount
                          - User
                          - Group
                        description: What kind of identity it is.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Its name.
                      namespace:
                        description: A ServiceAccount's namespace. Defaults to the object's own.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      apiGroup:
                        description: Ignored, so that a subject can be copied from a RoleBinding.
                        type: string
                        maxLength: 63
                    required:
                      - kind
                      - name
                  description: Who runs the tenant. There must be at least one owner, and Remit fills in the creator.
                namespace:
                  description: An existing namespace to use, once a cluster admin has labelled it for this tenant.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                deletionPolicy:
                  description: What becomes of the namespace when the tenant is deleted. Defaults to Retain.
                  type: string
                  enum:
                    - Retain
                    - Delete
              required:
                - owners
              description: Who owns it.
              x-kubernetes-validations:
                - rule: has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__)
                  message: namespace cannot be changed
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                namespace:
                  description: The namespace that it has.
                  type: string
                members:
                  description: The first 50 of its owners and bound subjects.
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - ServiceAccount
                          - User
                          - Group
                        description: What kind of identity it is.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Its name.
                      namespace:
                        description: A ServiceAccount's namespace. Defaults to the object's own.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      apiGroup:
                        description: Ignored, so that a subject can be copied from a RoleBinding.
                        type: string
                        maxLength: 63
                    required:
                      - kind
                      - name
                memberCount:
                  description: How many members it has.
                  type: integer
              description: Its namespace and members.
              default:
                observedGeneration: -1
          required:
            - spec
          description: A namespace of an organization; it lives in the organization's namespace. Changing a label that a template selects on takes an owner of the organization.
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 29 && !self.metadata.name.contains('--') && !self.metadata.name.contains('.')
              message: the name must be at most 29 characters, with no dots and no "--"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: organizationroletemplates.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Cluster
  names:
    kind: OrganizationRoleTemplate
    plural: organizationroletemplates
    singular: organizationroletemplate
    shortNames:
      - ort
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Scopes
          jsonPath: .spec.scopes
          type: string
        - name: Bind to
          jsonPath: .spec.bindTo
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                rules:
                  description: What it allows.
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                clusterRole:
                  description: A ClusterRole to use in place of rules. Later changes to it apply too.
                  type: string
                  minLength: 1
                  maxLength: 253
                scopes:
                  minItems: 1
                  maxItems: 2
                  type: array
                  items:
                    type: string
                    enum:
                      - Organization
                      - Project
                  description: 'Where it holds: the organization''s namespace, its projects, or both.'
                bindTo:
                  description: Who gets the role without a binding. Owners means the organization's owners everywhere, and a project's owners in that project. Everyone adds the subjects of the organization's bindings in its namespace, and those of a project's bindings in that project.
                  maxItems: 2
                  type: array
                  items:
                    type: string
                    enum:
                      - Owners
                      - Everyone
                organizationSelector:
                  description: The organizations, by their labels. Absent selects all.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present.
                      maxProperties: 16
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                    matchExpressions:
                      description: Tests that must all pass.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How it is tested.
                          values:
                            description: The values for In and NotIn.
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                        required:
                          - key
                          - operator
              required:
                - scopes
              description: What it allows, where, and to whom.
              x-kubernetes-validations:
                - rule: has(self.rules) != has(self.clusterRole)
                  message: give exactly one of rules and clusterRole
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
              description: Whether it is in effect.
              default:
                observedGeneration: -1
          required:
            - spec
          description: Raises the ceilings of the organizations that it selects, and makes an OrganizationRole in each.
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: the name must be at most 63 characters
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: organizationroles.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: OrganizationRole
    plural: organizationroles
    singular: organizationrole
    shortNames:
      - orole
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Degraded
          jsonPath: .status.conditions[?(@.type=="Degraded")].status
          type: string
        - name: Template
          jsonPath: .metadata.labels.kube-remit\.io/template
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                rules:
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                  description: What it asks for. Remit never edits this.
                scopes:
                  description: Limits where it holds. Defaults to both.
                  minItems: 1
                  maxItems: 2
                  type: array
                  items:
                    type: string
                    enum:
                      - Organization
                      - Project
              required:
                - rules
              description: What it asks for.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                acceptedRules:
                  description: The part under the ceiling, which is granted.
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                rejectedRules:
                  description: The part above the ceiling, which is not granted. A wildcard that is only partly accepted is listed here whole.
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                projects:
                  description: The same for the projects.
                  type: object
                  properties:
                    acceptedRules:
                      description: The part under the ceiling, which is granted.
                      type: array
                      items:
                        type: object
                        properties:
                          apiGroups:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: 'API groups: "" is the core group, "*" is all.'
                          resources:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Resources, such as pods or pods/log; "*" is all.
                          resourceNames:
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Limits the rule to these names. Absent means any name.
                          nonResourceURLs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: URL paths, in place of resources. They hold only cluster-wide.
                          verbs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Verbs, such as get or create; "*" is all.
                        required:
                          - verbs
                        x-kubernetes-validations:
                          - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                            message: a rule needs apiGroups and resources, or nonResourceURLs alone
                    rejectedRules:
                      description: The part above the ceiling, which is not granted. A wildcard that is only partly accepted is listed here whole.
                      type: array
                      items:
                        type: object
                        properties:
                          apiGroups:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: 'API groups: "" is the core group, "*" is all.'
                          resources:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Resources, such as pods or pods/log; "*" is all.
                          resourceNames:
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Limits the rule to these names. Absent means any name.
                          nonResourceURLs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: URL paths, in place of resources. They hold only cluster-wide.
                          verbs:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 512
                            description: Verbs, such as get or create; "*" is all.
                        required:
                          - verbs
                        x-kubernetes-validations:
                          - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                            message: a rule needs apiGroups and resources, or nonResourceURLs alone
              description: What holds in the organization's namespace, and in its projects.
              default:
                observedGeneration: -1
          required:
            - spec
          description: A role that holds in an organization's namespace and in all its projects, as far as each ceiling allows.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: organizationrolebindings.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: OrganizationRoleBinding
    plural: organizationrolebindings
    singular: organizationrolebinding
    shortNames:
      - orb
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Role
          jsonPath: .spec.roleRef.name
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                roleRef:
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - OrganizationRole
                      description: The kind of role.
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its name. The binding waits for a role that does not exist yet.
                  required:
                    - kind
                    - name
                  description: The role. It cannot be changed.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: roleRef cannot be changed
                subjects:
                  description: Who gets the role.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - ServiceAccount
                          - User
                          - Group
                        description: What kind of identity it is.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Its name.
                      namespace:
                        description: A ServiceAccount's namespace. Defaults to the object's own.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      apiGroup:
                        description: Ignored, so that a subject can be copied from a RoleBinding.
                        type: string
                        maxLength: 63
                    required:
                      - kind
                      - name
              required:
                - roleRef
              description: Who gets which role.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
              description: Whether it is in effect.
              default:
                observedGeneration: -1
          required:
            - spec
          description: Gives an OrganizationRole in the organization's namespace and in all its projects.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: projectroletemplates.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: ProjectRoleTemplate
    plural: projectroletemplates
    singular: projectroletemplate
    shortNames:
      - prt
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Bind to
          jsonPath: .spec.bindTo
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Degraded
          jsonPath: .status.conditions[?(@.type=="Degraded")].status
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                rules:
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                  description: What it asks for.
                bindTo:
                  description: Who gets the role without a binding. Owners means the organization's owners everywhere, and a project's owners in that project. Everyone adds the subjects of the organization's bindings in its namespace, and those of a project's bindings in that project.
                  maxItems: 2
                  type: array
                  items:
                    type: string
                    enum:
                      - Owners
                      - Everyone
                projectSelector:
                  description: The projects, by their labels. Absent selects all.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present.
                      maxProperties: 16
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                    matchExpressions:
                      description: Tests that must all pass.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How it is tested.
                          values:
                            description: The values for In and NotIn.
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                        required:
                          - key
                          - operator
              required:
                - rules
              description: What it asks for, where, and for whom.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
              description: Whether it is in effect.
              default:
                observedGeneration: -1
          required:
            - spec
          description: Makes a ProjectRole in each project that it selects. It lives in the organization's namespace, and raises no ceiling.
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: the name must be at most 63 characters
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: projectroles.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: ProjectRole
    plural: projectroles
    singular: projectrole
    shortNames:
      - prole
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Degraded
          jsonPath: .status.conditions[?(@.type=="Degraded")].status
          type: string
        - name: Template
          jsonPath: .metadata.labels.kube-remit\.io/template
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                rules:
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                  description: What it asks for. Remit never edits this.
              required:
                - rules
              description: What it asks for.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                acceptedRules:
                  description: The part under the ceiling, which is granted.
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
                rejectedRules:
                  description: The part above the ceiling, which is not granted. A wildcard that is only partly accepted is listed here whole.
                  type: array
                  items:
                    type: object
                    properties:
                      apiGroups:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: 'API groups: "" is the core group, "*" is all.'
                      resources:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Resources, such as pods or pods/log; "*" is all.
                      resourceNames:
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Limits the rule to these names. Absent means any name.
                      nonResourceURLs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: URL paths, in place of resources. They hold only cluster-wide.
                      verbs:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        description: Verbs, such as get or create; "*" is all.
                    required:
                      - verbs
                    x-kubernetes-validations:
                      - rule: 'has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)'
                        message: a rule needs apiGroups and resources, or nonResourceURLs alone
              description: What holds.
              default:
                observedGeneration: -1
          required:
            - spec
          description: A role that holds in one project's namespace, as far as the ceiling allows.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: projectrolebindings.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Namespaced
  names:
    kind: ProjectRoleBinding
    plural: projectrolebindings
    singular: projectrolebinding
    shortNames:
      - prb
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Role
          jsonPath: .spec.roleRef.name
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                roleRef:
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - OrganizationRole
                        - ProjectRole
                      description: The kind of role.
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its name. The binding waits for a role that does not exist yet.
                  required:
                    - kind
                    - name
                  description: The role. It cannot be changed.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: roleRef cannot be changed
                subjects:
                  description: Who gets the role.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - ServiceAccount
                          - User
                          - Group
                        description: What kind of identity it is.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: Its name.
                      namespace:
                        description: A ServiceAccount's namespace. Defaults to the object's own.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      apiGroup:
                        description: Ignored, so that a subject can be copied from a RoleBinding.
                        type: string
                        maxLength: 63
                    required:
                      - kind
                      - name
              required:
                - roleRef
              description: Who gets which role.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
              description: Whether it is in effect.
              default:
                observedGeneration: -1
          required:
            - spec
          description: Gives a ProjectRole or an OrganizationRole in one project.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: approvalpolicies.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Cluster
  names:
    kind: ApprovalPolicy
    plural: approvalpolicies
    singular: approvalpolicy
    shortNames:
      - apol
    categories:
      - remit
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Two from
          jsonPath: .spec.twoApproversFrom
          type: string
        - name: Longest
          jsonPath: .spec.maximumAccessDuration
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                namespaceSelector:
                  description: The namespaces, by kube-remit.io/ labels and kubernetes.io/metadata.name only, which their users cannot change. Absent selects all.
                  x-kubernetes-validations:
                    - rule: (!has(self.matchLabels) || self.matchLabels.all(k, k.startsWith('kube-remit.io/') || k == 'kubernetes.io/metadata.name')) && (!has(self.matchExpressions) || self.matchExpressions.all(e, e.key.startsWith('kube-remit.io/') || e.key == 'kubernetes.io/metadata.name'))
                      message: a policy selects only by kube-remit.io/ labels and kubernetes.io/metadata.name
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present.
                      maxProperties: 16
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                    matchExpressions:
                      description: Tests that must all pass.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How it is tested.
                          values:
                            description: The values for In and NotIn.
                            maxItems: 10000
                            type: array
                            items:
                              type: string
                              maxLength: 63
                        required:
                          - key
                          - operator
                twoApproversFrom:
                  description: What has this risk or a worse one needs two different approvers. With low, everything does.
                  type: string
                  enum:
                    - critical
                    - high
                    - medium
                    - low
                barServiceAccounts:
                  description: ServiceAccounts may not approve, so GitOps cannot either.
                  type: boolean
                maximumAccessDuration:
                  description: The longest that an approval for a user or a group of users may last, such as 8h.
                  type: string
                  maxLength: 32
                  pattern: ^([0-9]+[smhd])+$
              description: Where it applies, and what it requires.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status speaks of; -1 until the controller has seen the object.
                  type: integer
                conditions:
                  description: Ready, and others.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, and what to do about it.
                      observedGeneration:
                        description: The generation that it speaks of.
                        type: integer
                      lastTransitionTime:
                        type: string
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
              description: Whether it is in effect.
              default:
                observedGeneration: -1
          required:
            - spec
          description: Conditions on the approvals that are made in, or reach into, some namespaces. Approvals from before it keep working.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: permissionrecords.kube-remit.io
  labels:
    {{- range $key, $value := .Values.commonLabels }}
    {{ quote $key }}: {{ quote $value }}
    {{- end }}
    kube-remit.io/api: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kube-remit.io
  scope: Cluster
  names:
    kind: PermissionRecord
    plural: permissionrecords
    singular: permissionrecord
    shortNames:
      - prec
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Time
          jsonPath: .spec.time
          type: string
        - name: Action
          jsonPath: .spec.action
          type: string
        - name: Namespace
          jsonPath: .spec.namespace
          type: string
        - name: Request
          jsonPath: .spec.request
          type: string
        - name: Actor
          jsonPath: .spec.actor
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                action:
                  type: string
                  enum:
                    - Requested
                    - Held
                    - Approved
                    - Rejected
                    - Declined
                    - Resumed
                    - Revoked
                    - Expired
                    - Unapproved
                  description: What happened. Held is a gain that the guard caught, and Resumed is the end of a decline.
                time:
                  type: string
                  description: When it happened, or else when Remit first saw it.
                actor:
                  description: Who did it. Absent where nobody did, or where Remit could not see who.
                  type: string
                namespace:
                  type: string
                  description: The request's namespace.
                request:
                  type: string
                  description: The PermissionRequest.
                feature:
                  description: The feature, if it is about one.
                  type: string
                version:
                  description: The request's version.
                  type: string
                approval:
                  description: The PermissionApproval, if it is about one.
                  type: string
                reason:
                  description: Why, in the words of the actor.
                  type: string
                expiresAt:
                  description: When the approval ends by itself.
                  type: string
                duration:
                  description: How long the timed access that was asked for would last.
                  type: string
                needsSecond:
                  description: The approval counts only together with a different approver.
                  type: boolean
                admitted:
                  description: The held write went through, since the namespace only warns.
                  type: boolean
                risk:
                  description: The worst risk in the rules.
                  type: string
                  enum:
                    - critical
                    - high
                    - medium
                    - low
                summary:
                  description: The permission behind that risk, in a few words.
                  type: string
                permissions:
                  description: Permissions inside namespaces.
                  type: array
                  items:
                    type: object
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount in the object's own namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      subject:
                        description: Any other ServiceAccount, user or group.
                        type: object
                        properties:
                          kind:
                            type: string
                            enum:
                              - ServiceAccount
                              - User
                              - Group
                            description: What kind of identity it is.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Its name.
                          namespace:
                            description: A ServiceAccount's namespace. Defaults to the object's own.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          apiGroup:
                            description: Ignored, so that a subject can be copied from a RoleBinding.
                            type: string
                            maxLength: 63
                        required:
                          - kind
                          - name
                      rules:
                        description: What the subject may do.
                        type: array
                        items:
                          type: object
                          properties:
                            apiGroups:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: 'API groups: "" is the core group, "*" is all.'
                            resources:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Resources, such as pods or pods/log; "*" is all.
                            resourceNames:
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Limits the rule to these names. Absent means any name.
                            nonResourceURLs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: URL paths, in place of resources. They hold only cluster-wide.
                            verbs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Verbs, such as get or create; "*" is all.
                          required:
                            - verbs
                      clusterRole:
                        description: A ClusterRole to use in place of rules. Later changes to it apply too.
                        type: string
                        minLength: 1
                        maxLength: 253
                      hook:
                        description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                        type: boolean
                      namespaces:
                        description: Where it holds. Defaults to the object's own namespace.
                        minItems: 1
                        maxItems: 10000
                        type: array
                        items:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      namespaceSelector:
                        description: Holds in every namespace with these labels, in place of namespaces.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present.
                            maxProperties: 16
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                          matchExpressions:
                            description: Tests that must all pass.
                            maxItems: 16
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                  description: The label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How it is tested.
                                values:
                                  description: The values for In and NotIn.
                                  maxItems: 10000
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                              required:
                                - key
                                - operator
                clusterPermissions:
                  description: Permissions in the whole cluster.
                  type: array
                  items:
                    type: object
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount in the object's own namespace.
                        type: string
                        minLength: 1
                        maxLength: 253
                      subject:
                        description: Any other ServiceAccount, user or group.
                        type: object
                        properties:
                          kind:
                            type: string
                            enum:
                              - ServiceAccount
                              - User
                              - Group
                            description: What kind of identity it is.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Its name.
                          namespace:
                            description: A ServiceAccount's namespace. Defaults to the object's own.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          apiGroup:
                            description: Ignored, so that a subject can be copied from a RoleBinding.
                            type: string
                            maxLength: 63
                        required:
                          - kind
                          - name
                      aggregateTo:
                        description: Adds the rules to this built-in role, in place of a subject.
                        type: string
                        enum:
                          - view
                          - edit
                          - admin
                      rules:
                        description: What the subject may do.
                        type: array
                        items:
                          type: object
                          properties:
                            apiGroups:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: 'API groups: "" is the core group, "*" is all.'
                            resources:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Resources, such as pods or pods/log; "*" is all.
                            resourceNames:
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Limits the rule to these names. Absent means any name.
                            nonResourceURLs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: URL paths, in place of resources. They hold only cluster-wide.
                            verbs:
                              minItems: 1
                              maxItems: 1000
                              type: array
                              items:
                                type: string
                                maxLength: 512
                              description: Verbs, such as get or create; "*" is all.
                          required:
                            - verbs
                      clusterRole:
                        description: A ClusterRole to use in place of rules. Later changes to it apply too.
                        type: string
                        minLength: 1
                        maxLength: 253
                      hook:
                        description: 'For an installer''s hook. It needs approval like any entry, but grants nothing: the hook''s own objects give the access, for as long as they exist.'
                        type: boolean
                omittedRules:
                  description: How many rules did not fit into the record.
                  type: integer
              required:
                - action
                - time
                - namespace
                - request
              description: Who did what, when and why, and to which rules.
          required:
            - spec
          description: One thing that happened to a request. Only Remit writes records, and they outlive what they are about.
