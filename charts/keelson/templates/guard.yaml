{{- if dig "guardDrains" true .Values.operator }}
# The operator makes an idle pod from this on each node with replicas: see docs/operate.md. They and their budgets
# belong to it, so an uninstall leaves nothing that holds a drain.
apiVersion: v1
kind: PodTemplate
metadata:
  name: keelson-guard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "keelson.labels" . | nindent 4 }}
    app.kubernetes.io/component: guard-template
template:
  # It is not marked safe-to-evict: the Cluster Autoscaler would then choose its node without asking its budget.
  metadata:
    labels:
      {{- include "keelson.labels" . | nindent 6 }}
      sidecar.istio.io/inject: "false"
  spec:
    automountServiceAccountToken: false
    # So that a drain does not wait for the kubelet, which may be dead.
    terminationGracePeriodSeconds: 0
    {{- include "keelson.placement" (list . (pick .Values.agent "priorityClassName")) | nindent 4 }}
    # A guard is bound to its node, so only these taints concern it. Karpenter would not wait for a pod that also
    # tolerates NoSchedule.
    tolerations: [{operator: Exists, effect: NoExecute}]
    securityContext: {{- include "keelson.unprivileged" . | nindent 6 }}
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
