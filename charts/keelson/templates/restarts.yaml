# Each DaemonSet of agents would restart one of its own at the same time. So it needs the operator's permit.
# Helm makes policies last, so this must be there before the upgrade that brings a second DaemonSet.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keelson-restarts
spec:
  failurePolicy: Ignore
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
    objectSelector:
      matchLabels: {app.kubernetes.io/name: keelson, app.kubernetes.io/component: agent}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [DELETE]}
  matchConditions:
    - name: from-a-daemon-set
      expression: >-
        request.userInfo.username in
          ['system:serviceaccount:kube-system:daemon-set-controller', 'system:kube-controller-manager']
  validations:
    - expression: >-
        oldObject.metadata.?annotations[?'keelson.io/may-restart'].hasValue()
          || !oldObject.status.?conditions.orValue([]).exists(each, each.type == 'ContainersReady' && each.status == 'True')
      message: >-
        Keelson restarts one agent at a time. This DaemonSet goes on by itself when the operator gives it its turn.
        kubectl keelson status shows what is waited for.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keelson-restarts
spec:
  policyName: keelson-restarts
  validationActions: [Deny]
