# Gives the users of a local cluster the chart's roles, which are in charts/keelson/files/roles.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: keelson-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-operator}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "keelson:operators"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: keelson-operator, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-operator-namespaced}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "keelson:operators"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: keelson-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-agent}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "keelson:agents"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: keelson-agent, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-agent-namespaced}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "keelson:agents"}]
