# All that the operator and the agents may do. The roles named "-namespaced" are bound in Keelson's namespace alone.
# The chart leaves out the rules between "If VALUE" and "End" where that value is false. operator-admission.yaml narrows
# the rights to pods and Nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-operator}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      [volumes.keelson.io, replicas.keelson.io, sessions.keelson.io, snapshots.keelson.io, storagenodes.keelson.io,
       transfers.keelson.io]
    verbs: [get, create, patch]
  - apiGroups: [keelson.io]
    resources: [volumes, replicas, sessions, snapshots]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [keelson.io]
    resources: [storagenodes]
    verbs: [get, list, watch]
  - apiGroups: [keelson.io]
    resources: [transfers]
    verbs: [get, list, watch, delete]
  - apiGroups: [keelson.io]
    resources: [volumes/status, replicas/status, sessions/status, snapshots/status, storagenodes/status]
    verbs: [get, update, patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, create, update, patch]
  # To see that it is being removed.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [keelson-operator]
    verbs: [get]
  # To provision and attach.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, patch]
  # To expand claims.
  - apiGroups: [""]
    resources: [persistentvolumeclaims/status]
    verbs: [patch]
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
  # To take and restore VolumeSnapshots, where the cluster has them.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [volumesnapshots.snapshot.storage.k8s.io, volumesnapshotcontents.snapshot.storage.k8s.io]
    verbs: [get]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [get]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents]
    verbs: [get, list, watch, patch]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents/status]
    verbs: [patch]
  # To say which device driver a node uses.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
  # To see which pods use a volume.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # If operator.evictOnNodeLoss: to move pods off a lost node.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [""]
    resources: [nodes/status, pods/status]
    verbs: [patch]
  # End.
  # If operator.restartOnDeadDevice: to have a pod's controller start it again.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # End.
  # If operator.guardDrains: to see that a cordoned node's pods are being evicted.
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch]
  # End.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-operator-namespaced}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [operator.keelson.io]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [keelson-cluster]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [keelson-keys]
    verbs: [get, list, watch, update]
  # To follow drains, and to order the restarts of agents.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [keelson-maintenance]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, controllerrevisions]
    verbs: [list, watch]
  # If operator.guardDrains: to keep guards.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [create, delete]
  # End.
---
# An agent cannot write a Volume or a Transfer.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-agent}
rules:
  - apiGroups: [keelson.io]
    resources: [volumes, replicas, sessions, storagenodes, transfers]
    verbs: [get, list, watch]
  - apiGroups: [keelson.io]
    resources: [storagenodes, sessions]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [keelson.io]
    resources: [storagenodes, replicas/status, sessions/status, storagenodes/status]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-agent-namespaced}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [keelson-keys]
    verbs: [list, watch]
