{{- $monitoring := .Values.monitoring | default dict }}
{{- $podMonitor := $monitoring.podMonitor | default dict }}
{{- $alerts := $monitoring.alerts | default dict }}
{{- $dashboard := $monitoring.dashboard | default dict }}

{{- /* Takes the root, a kind, and the name of the value that asks for it. */}}
{{- define "keelson.requirePrometheusKind" }}
{{- $kind := print "monitoring.coreos.com/v1/" (index . 1) }}
{{- if not ((index . 0).Capabilities.APIVersions.Has $kind) }}
{{- fail (printf "monitoring.%s.create needs the CRD of %s, which this cluster lacks. Install the Prometheus operator first, or leave the value off and configure Prometheus as docs/monitoring.md shows. With helm template, add --api-versions %s." (index . 2) (index . 1) $kind) }}
{{- end }}
{{- end }}

{{- /* Takes the root and the values of the object. The user's labels win, since they are what selects it. */}}
{{- define "keelson.monitoringMetadata" -}}
{{- $values := index . 1 -}}
namespace: {{ $values.namespace | default (index . 0).Release.Namespace | quote }}
labels:
  {{- range $key, $value := merge (dict) ($values.labels | default dict) (include "keelson.labels" (index . 0) | fromYaml) }}
  {{ quote $key }}: {{ toString $value | quote }}
  {{- end }}
{{- end }}

{{- if $podMonitor.create }}
{{- include "keelson.requirePrometheusKind" (list . "PodMonitor" "podMonitor") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: keelson
  {{- include "keelson.monitoringMetadata" (list . $podMonitor) | nindent 2 }}
spec:
  namespaceSelector:
    matchNames: [{{ .Release.Namespace | quote }}]
  selector:
    matchLabels: {app.kubernetes.io/name: keelson}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [agent, operator]}
  podMetricsEndpoints:
    - port: metrics
      # The label namespace is the claim's. Prometheus would put the pod's in its place.
      honorLabels: true
      {{- with $podMonitor.interval }}
      interval: {{ quote . }}
      {{- end }}
      {{- with $podMonitor.metricRelabelings }}
      metricRelabelings: {{ toJson . }}
      {{- end }}
{{- end }}

{{- if $alerts.create }}
{{- include "keelson.requirePrometheusKind" (list . "PrometheusRule" "alerts") }}
{{- $disabled := $alerts.disabled | default list }}
{{- $known := list }}
{{- $groups := list }}
{{- range $group := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- $rules := list }}
{{- range $rule := $group.rules }}
{{- $known = append $known $rule.alert }}
{{- with $alerts.manualUrl }}
{{- $_ := set $rule.annotations "runbook_url" (print (trimSuffix "/" .) (trimPrefix "docs" $rule.annotations.runbook_url)) }}
{{- end }}
{{- range $key, $value := $alerts.alertLabels }}{{ $_ := set $rule.labels $key (toString $value) }}{{ end }}
{{- if not (has $rule.alert $disabled) }}{{ $rules = append $rules $rule }}{{ end }}
{{- end }}
{{- if $rules }}{{ $groups = append $groups (set $group "rules" $rules) }}{{ end }}
{{- end }}
{{- range $disabled }}
{{- if not (has . $known) }}
{{- fail (printf "monitoring.alerts.disabled names %s, which is no alert. There are: %s." . (join ", " $known)) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keelson
  {{- include "keelson.monitoringMetadata" (list . $alerts) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}

{{- if $dashboard.create }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: keelson-dashboard
  {{- include "keelson.monitoringMetadata" (list . $dashboard) | nindent 2 }}
  annotations: {{ toJson ($dashboard.annotations | default dict) }}
data:
  keelson.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
