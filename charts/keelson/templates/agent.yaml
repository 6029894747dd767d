{{- /* One DaemonSet for each override, and one, with the empty key, for all other nodes. */}}
{{- $agent := .Values.agent }}
{{- $overrides := $agent.overrides | default dict }}
{{- $diskTags := $agent.diskTags | default dict }}
{{- $known := $agent.dataDirectories }}
{{- range $overrides }}{{ $known = concat $known (.dataDirectories | default list) }}{{ end }}
{{- range keys $diskTags }}
{{- if not (has . $known) }}
{{- fail (printf "agent.diskTags names %s, which is in no dataDirectories. Write both the same way." .) }}
{{- end }}
{{- end }}
{{- range $key := prepend (keys $overrides | sortAlpha) "" }}
{{- $override := get $overrides $key | default dict }}
{{- $directories := $override.dataDirectories | default $agent.dataDirectories }}
{{- $attachOnly := hasKey $override "attachOnly" | ternary $override.attachOnly $agent.attachOnly | default false }}
{{- $mounts := list }}
{{- range $directory := $directories }}
{{- $mount := clean $directory }}
{{- range $agent.mountRoots }}{{ if hasPrefix (print (clean .) "/") $mount }}{{ $mount = clean . }}{{ end }}{{ end }}
{{- $mounts = append $mounts $mount | uniq }}
{{- end }}
{{- $name := "keelson-agent" }}
{{- if $key }}
{{- $name = printf "%s-%s-%s" $name (regexReplaceAll "[^a-z0-9]" (lower $key) "-" | trunc 30) (sha256sum $key | trunc 6) }}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "keelson.labels" $ | nindent 4 }}
    app.kubernetes.io/component: agent
spec:
  selector:
    matchLabels: {keelson.io/daemon-set: {{ $name }}}
  minReadySeconds: {{ $agent.minReadySeconds }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  template:
    metadata:
      labels:
        {{- include "keelson.labels" $ | nindent 8 }}
        app.kubernetes.io/component: agent
        keelson.io/daemon-set: {{ $name }}
    spec:
      serviceAccountName: keelson-agent
      # The operator sets it once the node's replicas are in sync, and an upgrade waits for that.
      readinessGates: [{conditionType: keelson.io/in-sync}]
      # The nbd driver's netlink interface is only in the host's network, and the address there outlasts the pod.
      hostNetwork: true
      {{- include "keelson.placement" (list $ $agent) | nindent 6 }}
      tolerations: {{ include "keelson.nodeTolerations" $ }}
      {{- $own := list }}
      {{- if $key }}
      {{- $own = list (dict "key" $agent.overrideLabel "operator" "In" "values" (list $key)) }}
      {{- else if $overrides }}
      {{- $own = list (dict "key" $agent.overrideLabel "operator" "NotIn" "values" (keys $overrides | sortAlpha)) }}
      {{- end }}
      affinity: {{- include "keelson.nodeAffinity" $own | nindent 8 }}
      containers:
        - name: agent
          {{- include "keelson.image" $ | nindent 10 }}
          command: [java, "@/opt/keelson/agent/jvm.options", -jar, /opt/keelson/agent/keelson-agent.jar]
          args:
            - --node=$(NODE_NAME)
            - --listen=$(NODE_ADDRESS):{{ $agent.port }}
            - --metrics-address=$(NODE_ADDRESS):{{ $agent.metricsPort }}
            - --log-level={{ $.Values.logLevel | default "info" }}
            - --socket-dir=/run/keelson
            - {{ include "keelson.literal" (print "--kubelet-dir=" (clean $.Values.kubeletDirectory)) }}
            - --device-driver={{ $agent.deviceDriver }}
            - --device-timeout-seconds={{ int $agent.deviceTimeoutSeconds }}
            - --scrub-interval={{ dig "scrubInterval" "7d" $agent }}
            - --silence-floor={{ dig "silenceFloor" "600ms" $agent }}
            - --reserve={{ kindIs "string" $agent.reserve | ternary $agent.reserve (int64 $agent.reserve) }}
            {{- range $directories }}
            - {{ include "keelson.literal" (print "--data-dir=" (clean .)) }}
            {{- $tags := concat (get $diskTags . | default list) (ternary (list "no-new-replicas") list $attachOnly) }}
            {{- if $tags }}
            - {{ include "keelson.literal" (print "--disk-tags=" (clean .) "=" (join "," $tags)) }}
            {{- end }}
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NODE_ADDRESS, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
          ports:
            - {name: peers, containerPort: {{ $agent.port }}}
            - {name: metrics, containerPort: {{ $agent.metricsPort }}}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $agent.resources }}
          securityContext: {privileged: true}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- include "keelson.nodeMounts" $ | nindent 12 }}
            - {name: modules, mountPath: /usr/lib/modules, readOnly: true}
            {{- range $index, $mount := $mounts }}
            - {name: data-{{ $index }}, mountPath: {{ quote $mount }}, mountPropagation: HostToContainer}
            {{- end }}
      volumes:
        {{- include "keelson.nodeVolumes" $ | nindent 8 }}
        - {name: modules, hostPath: {path: /lib/modules}}
        {{- range $index, $mount := $mounts }}
        - {name: data-{{ $index }}, hostPath: {path: {{ quote $mount }}, type: DirectoryOrCreate}}
        {{- end }}
{{- end }}
