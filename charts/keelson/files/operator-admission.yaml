# RBAC cannot say which pods the operator may touch, or which fields of a Node. The chart and the local cluster each
# fill in the words in capitals.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keelson-operator
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/status, nodes, nodes/status]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: from-the-operator
      expression: IS_THE_OPERATOR
  variables:
    - name: act
      expression: request.operation + ' ' + request.resource.resource + '/' + request.?subResource.orValue('')
    - name: before
      expression: dyn(oldObject)
    - name: after
      expression: dyn(object)
    - name: both
      expression: "[variables.before, variables.after]"
    - name: controllers
      expression: variables.before.metadata.?ownerReferences.orValue([]).filter(each, each.?controller.orValue(false))
    - name: own
      expression: >-
        request.namespace == 'ITS_NAMESPACE'
        && variables.before.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'keelson'
    - name: guard
      expression: variables.own && variables.controllers.exists(each, each.kind == 'PodTemplate')
    - name: hasClaim
      expression: variables.before.spec.?volumes.orValue([]).exists(each, has(each.persistentVolumeClaim) || has(each.ephemeral))
    - name: evictable
      expression: EVICTS_ON_NODE_LOSS && variables.hasClaim
    - name: evicted
      expression: >-
        variables.evictable
        && variables.before.status.?conditions.orValue([]).exists(each, each.?reason.orValue('') == 'EvictionByKeelson')
    - name: changedMetadata
      expression: >-
        ['labels', 'annotations', 'finalizers', 'ownerReferences'].filter(key,
          variables.before.metadata[?key] != variables.after.metadata[?key])
    - name: changedStatus
      expression: >-
        variables.before.status.filter(key, !(key in variables.after.status))
        + variables.after.status.filter(key, variables.before.status[?key] != variables.after.status[?key])
  validations:
    # The namespace admits privileged pods, so the right to make guards must not be the right to make any pod.
    - expression: >-
        variables.act != 'CREATE pods/' || [variables.after.spec].all(pod,
          pod.?serviceAccountName.orValue('default') == 'default'
          && !pod.?hostNetwork.orValue(false) && !pod.?hostPID.orValue(false)
          && !pod.?hostIPC.orValue(false) && !has(pod.volumes) && !has(pod.initContainers)
          && pod.containers.all(each,
            !each.?securityContext.?allowPrivilegeEscalation.orValue(true)
            && !each.?securityContext.?capabilities.?add.hasValue() && !has(each.envFrom)
            && !each.?env.orValue([]).exists(entry, entry.?valueFrom.?secretKeyRef.hasValue())))
      message: The operator may make only pods with no privilege, token, Secret or volume.
      reason: Forbidden
    - expression: >-
        variables.act != 'UPDATE pods/' || (variables.own && variables.after.spec == variables.before.spec
          && variables.changedMetadata.all(key, key in ['labels', 'annotations']))
      message: The operator may change only the labels and annotations of Keelson's own pods.
      reason: Forbidden
    - expression: >-
        variables.act != 'DELETE pods/'
        || variables.guard
        || variables.evicted
        || (RESTARTS_ON_DEAD_DEVICE && variables.hasClaim && size(variables.controllers) > 0)
      message: The operator may delete only guards, and pods with a claim that it has evicted or that have a controller.
      reason: Forbidden
    - expression: >-
        variables.act != 'UPDATE pods/status' || ((variables.own || variables.evictable)
          && size(variables.changedMetadata) == 0
          && variables.changedStatus.all(key,
            key == 'conditions' || (key == 'phase' && (variables.evicted && variables.after.status.phase == 'Failed'
              || variables.guard && variables.after.status.phase == 'Unknown')))
          && variables.both.all(one, one.status.?conditions.orValue([]).all(each,
            each.type == (variables.own ? 'keelson.io/in-sync' : 'DisruptionTarget')
            || variables.both.all(other, other.status.?conditions.orValue([]).exists(same,
              same.type == each.type && same.status == each.status)))))
      message: The operator may only mark an agent as in sync, a guard as unknown, and a pod with a claim as evicted.
      reason: Forbidden
    - expression: >-
        variables.act != 'UPDATE nodes/status' || (size(variables.changedMetadata) == 0
          && variables.changedStatus.all(key, key == 'volumesInUse')
          && variables.after.status.?volumesInUse.orValue([]).all(each, each in variables.before.status.?volumesInUse.orValue([]))
          && variables.before.status.?volumesInUse.orValue([]).all(each,
            each.startsWith('kubernetes.io/csi/csi.keelson.io^') || each in variables.after.status.?volumesInUse.orValue([])))
      message: The operator may only take Keelson's volumes out of a Node's volumesInUse.
      reason: Forbidden
    - expression: >-
        variables.act != 'UPDATE nodes/' || (variables.after.spec == variables.before.spec
          && variables.changedMetadata.all(key, key == 'labels')
          && variables.both.all(one, one.metadata.?labels.orValue({}).all(key,
            key == 'keelson.io/device-driver' || variables.before.metadata.?labels[?key] == variables.after.metadata.?labels[?key])))
      message: The operator may change only the label keelson.io/device-driver of a Node.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keelson-operator
spec:
  policyName: keelson-operator
  validationActions: [Deny]
