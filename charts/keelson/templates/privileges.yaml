# The mounter and the FUSE pod never talk to the API server. They have an account so that OpenShift can admit them.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keelson-node
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelson.labels" . | nindent 4 }}
  # The FUSE pods outlive an uninstall.
  annotations: {helm.sh/resource-policy: keep}
{{- if include "keelson.isOpenShift" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keelson-privileged
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelson.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects:
  {{- range list "keelson-agent" "keelson-node" }}
  - {kind: ServiceAccount, name: {{ . }}, namespace: {{ $.Release.Namespace | quote }}}
  {{- end }}
{{- end }}
