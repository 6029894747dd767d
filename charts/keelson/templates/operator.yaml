{{- $operator := .Values.operator }}
{{- $replicas := ternary 1 $operator.replicas .Values.singleNode | int }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keelson-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "keelson.labels" . | nindent 4 }}
    app.kubernetes.io/component: operator
spec:
  # All of them work at once, with no leader, so a failover never waits for one that died with the primary.
  replicas: {{ $replicas }}
  selector: &operators
    matchLabels: {app.kubernetes.io/name: keelson, app.kubernetes.io/component: operator}
  # There may be no spare node for a surge.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels:
        {{- include "keelson.labels" . | nindent 8 }}
        app.kubernetes.io/component: operator
    spec:
      serviceAccountName: keelson-operator
      # Only an operator that is being uninstalled takes any of this, to release its finalizers.
      terminationGracePeriodSeconds: 60
      {{- include "keelson.placement" (list . $operator) | nindent 6 }}
      tolerations:
        {{- range list "not-ready" "unreachable" }}
        - {key: node.kubernetes.io/{{ . }}, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        {{- end }}
        {{- range $operator.tolerations }}
        - {{ toJson . }}
        {{- end }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: *operators}
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm: {topologyKey: topology.kubernetes.io/zone, labelSelector: *operators}
      securityContext: {{- include "keelson.unprivileged" . | nindent 8 }}
      containers:
        - name: operator
          {{- include "keelson.image" . | nindent 10 }}
          command:
            - java
            - -XX:+UseSerialGC
            - -XX:TieredStopAtLevel=1
            - -XX:+ExitOnOutOfMemoryError
            - -XX:-UsePerfData
            - -Xms32m
            - -Xmx512m
            - -jar
            - /opt/keelson/operator/keelson-operator.jar
          args:
            - --health-port=8080
            - --metrics-address=0.0.0.0:8081
            - --log-level={{ .Values.logLevel | default "info" }}
            - --deployment=keelson-operator
            - --replace-after={{ $operator.replaceAfter }}
            - --overcommit={{ $operator.overcommit }}
            - --evict-on-node-loss={{ $operator.evictOnNodeLoss }}
            - --restart-on-dead-device={{ dig "restartOnDeadDevice" true $operator }}
            {{- range .Values.agent.tolerations }}
            - {{ include "keelson.literal" (print "--storage-toleration=" (toJson .)) }}
            {{- end }}
            {{- range $operator.extraArguments }}
            - {{ include "keelson.literal" . }}
            {{- end }}
          ports:
            - {name: health, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 12
          resources: {{ toJson $operator.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: keelson-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelson.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: keelson, app.kubernetes.io/component: operator}
{{- end }}
