{{- if dig "guardDrains" true .Values.operator }}
# The operator makes two idle pods from this on each node with replicas: see docs/operate.md. They and their budgets
# belong to it, so an uninstall leaves nothing that holds a drain.
apiVersion: v1
kind: PodTemplate
metadata:
  name: keelson-guard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "keelson.labels" . | nindent 4 }}
    app.kubernetes.io/component: guard
template:
  metadata:
    labels:
      {{- include "keelson.labels" . | nindent 6 }}
      sidecar.istio.io/inject: "false"
  spec:
    automountServiceAccountToken: false
    # So that a drain does not wait for the kubelet, which may be dead.
    terminationGracePeriodSeconds: 0
    {{- include "keelson.placement" (list . (pick .Values.agent "priorityClassName")) | nindent 4 }}
    tolerations: [{operator: Exists}]
    securityContext:
      runAsNonRoot: true
      runAsUser: 65532
      runAsGroup: 65532
      seccompProfile: {type: RuntimeDefault}
    containers:
      - name: idle
        {{- include "keelson.image" . | nindent 8 }}
        command: [sh, -c, "trap exit TERM; sleep 2147483647 & wait"]
        resources:
          requests: {cpu: 1m, memory: 4Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
# A budget's refusal cannot say why, so this adds the reason as a warning, which kubectl drain prints.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keelson-drain
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: keelson.io/v1alpha1, kind: StorageNode}
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods/eviction], operations: [CREATE]}
  validations:
    - expression: params.?status.?maintenance.?drain.?guard.orValue('') != request.name
      messageExpression: "'The drain waits. ' + params.status.maintenance.drain.message"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keelson-drain
spec:
  policyName: keelson-drain
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Warn]
{{- end }}
---
# The namespace admits privileged pods, so the right to make guards must not be the right to make any pod.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keelson-operator
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: from-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:keelson-operator'
  variables:
    - name: pod
      expression: object.spec
  validations:
    - expression: >-
        oldObject != null ? variables.pod == oldObject.spec :
          variables.pod.?serviceAccountName.orValue('default') == 'default'
          && !variables.pod.?hostNetwork.orValue(false) && !variables.pod.?hostPID.orValue(false)
          && !variables.pod.?hostIPC.orValue(false) && !has(variables.pod.volumes) && !has(variables.pod.initContainers)
          && variables.pod.containers.all(each,
            !each.?securityContext.?allowPrivilegeEscalation.orValue(true)
            && !each.?securityContext.?capabilities.?add.hasValue() && !has(each.envFrom)
            && !each.?env.orValue([]).exists(entry, entry.?valueFrom.?secretKeyRef.hasValue()))
      message: The operator may make only pods with no privilege, token, Secret or volume, and may change the spec of none.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keelson-operator
spec:
  policyName: keelson-operator
  validationActions: [Deny]
