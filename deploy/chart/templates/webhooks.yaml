# Generated from src/deploy by npm run generate.
{{- if .Values.webhookUrl }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: remit
  annotations:
    admissions.enforcer/disabled: 'true'
  {{- with .Values.commonLabels }}
  labels: {{ toJson . }}
  {{- end }}
webhooks:
  - name: approvals.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/approvals
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionapprovals
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.metadata.?annotations[?'kube-remit.io/approved-by'] != oldObject.metadata.?annotations[?'kube-remit.io/approved-by'] || object.metadata.?annotations[?'kube-remit.io/approved-at'] != oldObject.metadata.?annotations[?'kube-remit.io/approved-at'] || object.metadata.?annotations[?'kube-remit.io/signature'] != oldObject.metadata.?annotations[?'kube-remit.io/signature'] || object.metadata.?annotations[?'kube-remit.io/local-entries'] != oldObject.metadata.?annotations[?'kube-remit.io/local-entries']
  - name: requesters.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/requesters
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?permissions != oldObject.spec.?permissions || object.spec.?clusterPermissions != oldObject.spec.?clusterPermissions
      - name: has-something-to-do
        expression: has(object.spec) && has(object.spec.access)
  - name: owners.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/owners
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - organizations
          - projects
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations[?'kube-remit.io/unconfirmed-labels'] != oldObject.metadata.?annotations[?'kube-remit.io/unconfirmed-labels']
      - name: has-something-to-do
        expression: request.operation != 'CREATE' || request.kind.kind != 'Project' || size(object.?spec.?owners.orValue([])) == 0 || size(object.?metadata.?labels.orValue([])) > 0
    reinvocationPolicy: IfNeeded
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: remit
  annotations:
    admissions.enforcer/disabled: 'true'
    kube-remit.io/guard-exempt-users: {{ (.Values.guard).exemptUsers | default list | toJson | quote }}
  {{- with .Values.commonLabels }}
  labels: {{ toJson . }}
  {{- end }}
webhooks:
  - name: tenancy.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/tenancy
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - organizations
          - projects
          - organizationroletemplates
          - organizationroles
          - organizationrolebindings
          - projectroletemplates
          - projectroles
          - projectrolebindings
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec != oldObject.spec || object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations[?'kube-remit.io/unconfirmed-labels'] != oldObject.metadata.?annotations[?'kube-remit.io/unconfirmed-labels']
      - name: has-something-to-do
        expression: request.operation != 'CREATE' || request.kind.kind != 'Project' || size(object.?metadata.?labels.orValue([])) > 0
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: remit-advisory
  annotations:
    admissions.enforcer/disabled: 'true'
  {{- with .Values.commonLabels }}
  labels: {{ toJson . }}
  {{- end }}
webhooks:
  - name: requests.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/requests
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?permissions != oldObject.spec.?permissions || object.spec.?clusterPermissions != oldObject.spec.?clusterPermissions || object.spec.?features != oldObject.spec.?features || object.spec.?mode != oldObject.spec.?mode
      - name: has-something-to-do
        expression: object.spec.?mode.orValue('') != 'Guard'
  - name: rejections.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/rejections
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?rejections != oldObject.spec.?rejections
      - name: has-something-to-do
        expression: has(object.spec.rejections)
  - name: revocations.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/revocations
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 1
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - DELETE
        resources:
          - permissionapprovals
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
  - name: declines.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      url: {{ trimSuffix "/" .Values.webhookUrl }}/declines
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 1
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?declinedFeatures != oldObject.spec.?declinedFeatures || object.spec.?declines != oldObject.spec.?declines
      - name: has-something-to-do
        expression: oldObject != null || has(object.spec.declinedFeatures)
{{- else }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: remit
  annotations:
    admissions.enforcer/disabled: 'true'
  {{- with .Values.commonLabels }}
  labels: {{ toJson . }}
  {{- end }}
webhooks:
  - name: approvals.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionapprovals
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.metadata.?annotations[?'kube-remit.io/approved-by'] != oldObject.metadata.?annotations[?'kube-remit.io/approved-by'] || object.metadata.?annotations[?'kube-remit.io/approved-at'] != oldObject.metadata.?annotations[?'kube-remit.io/approved-at'] || object.metadata.?annotations[?'kube-remit.io/signature'] != oldObject.metadata.?annotations[?'kube-remit.io/signature'] || object.metadata.?annotations[?'kube-remit.io/local-entries'] != oldObject.metadata.?annotations[?'kube-remit.io/local-entries']
  - name: requesters.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?permissions != oldObject.spec.?permissions || object.spec.?clusterPermissions != oldObject.spec.?clusterPermissions
      - name: has-something-to-do
        expression: has(object.spec) && has(object.spec.access)
  - name: owners.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - organizations
          - projects
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations[?'kube-remit.io/unconfirmed-labels'] != oldObject.metadata.?annotations[?'kube-remit.io/unconfirmed-labels']
      - name: has-something-to-do
        expression: request.operation != 'CREATE' || request.kind.kind != 'Project' || size(object.?spec.?owners.orValue([])) == 0 || size(object.?metadata.?labels.orValue([])) > 0
    reinvocationPolicy: IfNeeded
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: remit
  annotations:
    admissions.enforcer/disabled: 'true'
    kube-remit.io/guard-exempt-users: {{ (.Values.guard).exemptUsers | default list | toJson | quote }}
  {{- with .Values.commonLabels }}
  labels: {{ toJson . }}
  {{- end }}
webhooks:
  - name: tenancy.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 20
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - organizations
          - projects
          - organizationroletemplates
          - organizationroles
          - organizationrolebindings
          - projectroletemplates
          - projectroles
          - projectrolebindings
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec != oldObject.spec || object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations[?'kube-remit.io/unconfirmed-labels'] != oldObject.metadata.?annotations[?'kube-remit.io/unconfirmed-labels']
      - name: has-something-to-do
        expression: request.operation != 'CREATE' || request.kind.kind != 'Project' || size(object.?metadata.?labels.orValue([])) > 0
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: remit-advisory
  annotations:
    admissions.enforcer/disabled: 'true'
  {{- with .Values.commonLabels }}
  labels: {{ toJson . }}
  {{- end }}
webhooks:
  - name: requests.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?permissions != oldObject.spec.?permissions || object.spec.?clusterPermissions != oldObject.spec.?clusterPermissions || object.spec.?features != oldObject.spec.?features || object.spec.?mode != oldObject.spec.?mode
      - name: has-something-to-do
        expression: object.spec.?mode.orValue('') != 'Guard'
  - name: rejections.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?rejections != oldObject.spec.?rejections
      - name: has-something-to-do
        expression: has(object.spec.rejections)
  - name: revocations.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 1
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - DELETE
        resources:
          - permissionapprovals
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
  - name: declines.kube-remit.io
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: remit
        namespace: "{{ .Release.Namespace }}"
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 1
    rules:
      - apiGroups:
          - kube-remit.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - permissionrequests
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:remit'
      - name: changes-something
        expression: request.operation == 'CREATE' || object.spec.?declinedFeatures != oldObject.spec.?declinedFeatures || object.spec.?declines != oldObject.spec.?declines
      - name: has-something-to-do
        expression: oldObject != null || has(object.spec.declinedFeatures)
{{- end }}
