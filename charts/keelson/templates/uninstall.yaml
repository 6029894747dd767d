{{- /*
helm uninstall takes the operator's rights away before its pods end. With these it can still release its finalizers, and
then it deletes them. There is no Job, so an uninstall never waits for a pod.
*/}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keelson-uninstall
  labels: {{- include "keelson.labels" . | nindent 4 }}
  annotations: {helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: before-hook-creation}
rules:
  - {apiGroups: [""], resources: [namespaces], resourceNames: [{{ .Release.Namespace | quote }}], verbs: [get]}
  - {apiGroups: [apps], resources: [deployments], resourceNames: [keelson-operator], verbs: [get]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [volumes.keelson.io, replicas.keelson.io, snapshots.keelson.io]
    verbs: [get]
  - {apiGroups: [keelson.io], resources: [volumes, replicas, snapshots], verbs: [list, create, patch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list, patch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, patch]}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [keelson-uninstall]
    verbs: [get, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [keelson-uninstall]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keelson-uninstall
  labels: {{- include "keelson.labels" . | nindent 4 }}
  annotations: {helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: before-hook-creation}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-uninstall}
subjects: [{kind: ServiceAccount, name: keelson-operator, namespace: {{ .Release.Namespace | quote }}}]
