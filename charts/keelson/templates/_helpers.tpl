{{/* A cluster has one Keelson, so no name depends on the release's, and Helm refuses a second release. */}}
{{- define "keelson.labels" -}}
app.kubernetes.io/name: keelson
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "keelson.image" -}}
image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* The part of a pod's spec that says where it runs. Takes the root and the values of the component. */}}
{{- define "keelson.placement" -}}
{{- $component := index . 1 -}}
priorityClassName: {{ $component.priorityClassName | quote }}
nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") ($component.nodeSelector | default dict) | toJson }}
enableServiceLinks: false
# Nothing here looks up a name, so storage never waits for the cluster DNS.
dnsPolicy: Default
{{- with (index . 0).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{/* A pod with a volume may run on any node, and no taint evicts the data path from under it. */}}
{{- define "keelson.nodeTolerations" -}}
[{operator: Exists}]
{{- end }}

{{/* A path as an argument. The kubelet would expand $(NAME) in it. */}}
{{- define "keelson.literal" -}}
{{ . | replace "$" "$$" | quote }}
{{- end }}

{{/* What the agent and the FUSE pod share, at the same paths as on the node. */}}
{{- define "keelson.nodeMounts" -}}
- {name: sockets, mountPath: /run/keelson}
- {name: dev, mountPath: /dev}
{{- end }}

{{- define "keelson.nodeVolumes" -}}
- {name: sockets, hostPath: {path: /run/keelson, type: DirectoryOrCreate}}
- {name: dev, hostPath: {path: /dev, type: Directory}}
{{- end }}
