# Lets its holder run kubectl keelson export, and so read every volume. Give it to someone with:
#   kubectl create clusterrolebinding exporter --clusterrole keelson-exporter --user NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-exporter}
rules:
  - apiGroups: [keelson.io]
    resources: [transfers]
    verbs: [create, get, patch, delete]
  - apiGroups: [keelson.io]
    resources: [volumes, snapshots, replicas, storagenodes]
    verbs: [get]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get]
