# RBAC cannot tell one agent from another, but this policy can. The chart and the local cluster each fill in how an
# agent and its node are known.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keelson-agent
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [keelson.io], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE, DELETE]}
      - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - name: from-an-agent
      expression: IS_AN_AGENT
  variables:
    - name: node
      expression: ITS_NODE
    - name: kind
      expression: request.resource.resource
    # Before and after, so that no agent takes an object over or gives one away.
    - name: objects
      expression: "[object, oldObject].filter(each, each != null)"
    # A name that is too long for a label is hashed, which cannot be repeated here.
    - name: hashed
      expression: size(variables.node) > 63
  validations:
    - expression: variables.node != ''
      message: An agent must use the token of its pod, which names its node.
      reason: Forbidden
    - expression: >-
        variables.objects.all(each,
          variables.kind == 'storagenodes' ? each.metadata.name == variables.node :
          variables.kind == 'replicas' ? each.spec.node == variables.node :
          variables.kind == 'sessions' ? (variables.hashed
            ? each.metadata.labels['keelson.io/node'].matches('^[0-9a-f]{8}-[-0-9a-f]{27}$')
            : each.metadata.labels['keelson.io/node'] == variables.node) :
          variables.kind == 'leases' ? each.spec.holderIdentity == variables.node
            && (variables.hashed || each.metadata.name == 'keelson-' + variables.node) :
          false)
      messageExpression: "'The agent of ' + variables.node + ' may write only the objects of its own node.'"
      reason: Forbidden
    - expression: >-
        variables.kind != 'storagenodes' || object == null || (oldObject == null
          ? !object.?spec.?use.hasValue()
          : object.?spec.?use == oldObject.?spec.?use && object.?status.?maintenance == oldObject.?status.?maintenance)
      message: An agent may not change spec.use or status.maintenance of its StorageNode.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keelson-agent
spec:
  policyName: keelson-agent
  validationActions: [Deny]
