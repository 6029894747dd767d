{{- $roles := .Files.Get "files/roles.yaml" }}
{{- range list "evictOnNodeLoss" "restartOnDeadDevice" "guardDrains" }}
{{- if not (dig . true $.Values.operator) }}
{{- $roles = regexReplaceAll (printf "(?s)  # If operator.%s:.*?  # End.\n" .) $roles "" }}
{{- end }}
{{- end }}
{{ $roles }}
{{- range list "keelson-operator" "keelson-agent" }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" . "namespace" $.Release.Namespace) | toJson }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "keelson.labels" $ | nindent 4 }}
  {{- if eq . "keelson-operator" }}
  # The operator's last act needs its token: see uninstall.yaml.
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ . }}
  labels: {{- include "keelson.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ . }}}
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "keelson.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ . }}-namespaced}
subjects: {{ $subjects }}
{{- end }}
