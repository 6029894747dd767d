# What the operator and the agents of a local cluster may do. Agents cannot write a Volume.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-operator}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch, create]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [volumes.keelson.io, replicas.keelson.io, sessions.keelson.io, storagenodes.keelson.io]
    verbs: [update, patch]
  - apiGroups: [keelson.io]
    resources: [volumes, volumes/status, replicas/status, sessions/status, storagenodes, storagenodes/status]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [keelson.io]
    resources: [replicas, sessions]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [keelson.io]
    resources: [volumes]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, patch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [nodes/status, pods/status]
    verbs: [patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, create, update, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [keelson-cluster]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-agent}
rules:
  - apiGroups: [keelson.io]
    resources: [volumes, replicas, sessions, storagenodes]
    verbs: [get, list, watch]
  - apiGroups: [keelson.io]
    resources: [storagenodes, sessions]
    verbs: [create, update, patch]
  - apiGroups: [keelson.io]
    resources: [replicas/status, sessions/status, storagenodes/status]
    verbs: [get, update, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: keelson-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-operator}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "keelson:operators"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: keelson-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-agent}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "keelson:agents"}]
