{{- if ne .Values.agent.deviceDriver "nbd" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: keelson-fuse
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "keelson.labels" . | nindent 4 }}
    app.kubernetes.io/component: fuse
  annotations:
    # So that an uninstall, or a change of driver, only pauses the pods that still have a device.
    helm.sh/resource-policy: keep
spec:
  selector:
    matchLabels: {keelson.io/daemon-set: keelson-fuse}
  # The end of this pod is an I/O error on every volume that it serves, so no upgrade replaces it.
  updateStrategy: {type: OnDelete}
  template:
    metadata:
      labels:
        {{- include "keelson.labels" . | nindent 8 }}
        app.kubernetes.io/component: fuse
        keelson.io/daemon-set: keelson-fuse
    spec:
      serviceAccountName: keelson-node
      automountServiceAccountToken: false
      {{- include "keelson.placement" (list . .Values.agent) | nindent 6 }}
      tolerations: {{ include "keelson.nodeTolerations" . }}
      # The operator sets the label from what the node's agent has chosen.
      {{- $withoutNbd := dict "key" "keelson.io/device-driver" "operator" "NotIn" "values" (list "nbd") }}
      affinity: {{- include "keelson.nodeAffinity" (list $withoutNbd) | nindent 8 }}
      # A liveness probe could end it too, so it has none.
      containers:
        - name: fuse
          {{- include "keelson.image" . | nindent 10 }}
          command:
            - java
            - -XX:+UseSerialGC
            - -XX:TieredStopAtLevel=1
            - -Xmx16m
            - --enable-native-access=ALL-UNNAMED
            - --class-path=/opt/keelson/agent/keelson-agent.jar
            - io.keelson.agent.fuse.FuseSupervisor
            - {{ include "keelson.literal" (print (include "keelson.pluginDirectory" .) "/fuse.sock") }}
          resources: {{ toJson .Values.fuse.resources }}
          securityContext: {privileged: true}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- include "keelson.nodeMounts" . | nindent 12 }}
            - {name: dev, mountPath: /dev}
      volumes:
        {{- include "keelson.nodeVolumes" . | nindent 8 }}
        - {name: dev, hostPath: {path: /dev, type: Directory}}
{{- end }}
