{{- $kubelet := clean .Values.kubeletDirectory }}
# Mounts, flushes and grows volumes. Those calls wait on a device, so they cannot be in the pod that serves it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: keelson-mounter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "keelson.labels" . | nindent 4 }}
    app.kubernetes.io/component: mounter
spec:
  selector:
    matchLabels: {keelson.io/daemon-set: keelson-mounter}
  # No I/O passes through this pod, so its restart pauses none.
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 0}
  template:
    metadata:
      labels:
        {{- include "keelson.labels" . | nindent 8 }}
        app.kubernetes.io/component: mounter
        keelson.io/daemon-set: keelson-mounter
    spec:
      serviceAccountName: keelson-node
      automountServiceAccountToken: false
      # For the nbd driver's netlink interface.
      hostNetwork: true
      # To check that the kubelet's process sees each mount.
      hostPID: true
      {{- include "keelson.placement" (list . .Values.agent) | nindent 6 }}
      tolerations: {{ include "keelson.nodeTolerations" . }}
      affinity: {{- include "keelson.nodeAffinity" list | nindent 8 }}
      containers:
        - name: mounter
          {{- include "keelson.image" . | nindent 10 }}
          command:
            - java
            - "@/opt/keelson/agent/jvm.options"
            - -XX:TieredStopAtLevel=1
            - -Xms16m
            - -Xmn4m
            - -Xmx128m
            - --class-path=/opt/keelson/agent/keelson-agent.jar
            - io.keelson.agent.csi.Mounter
          args:
            - --node=$(NODE_NAME)
            - {{ include "keelson.literal" (print "--kubelet-dir=" $kubelet) }}
            - --device-timeout-seconds={{ int .Values.agent.deviceTimeoutSeconds }}
            - --log-level={{ .Values.logLevel | default "info" }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          resources: {{ .Values.mounter | default dict | dig "resources" dict | toJson }}
          securityContext: {privileged: true}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: dev, mountPath: /dev}
            - {name: kubelet, mountPath: {{ quote $kubelet }}, mountPropagation: Bidirectional}
      volumes:
        - {name: dev, hostPath: {path: /dev, type: Directory}}
        - {name: kubelet, hostPath: {path: {{ quote $kubelet }}, type: Directory}}
