{{- /* Some clusters, such as GKE's, admit a system priority class only in a namespace with a quota for it. */}}
{{- if ne .Release.Namespace "kube-system" }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: keelson-critical-pods
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelson.labels" . | nindent 4 }}
spec:
  hard: {pods: 1M}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical]}
{{- end }}
