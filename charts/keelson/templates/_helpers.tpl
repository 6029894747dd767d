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

{{/* The image has one architecture. Unless the values name it, it must be that of the nodes that get an agent. */}}
{{- define "keelson.architecture" -}}
{{- $found := list .Values.image.architecture | compact }}
{{- if not $found }}
{{- $wanted := merge (dict "kubernetes.io/os" "linux") (.Values.agent.nodeSelector | default dict) }}
{{- range $node := (lookup "v1" "Node" "" "").items }}
{{- $labels := $node.metadata.labels | default dict }}
{{- $selected := true }}
{{- range $key, $value := $wanted }}{{ if ne (get $labels $key) $value }}{{ $selected = false }}{{ end }}{{ end }}
{{- if $selected }}{{ $found = append $found (get $labels "kubernetes.io/arch") | compact | uniq }}{{ end }}
{{- end }}
{{- end }}
{{- if gt (len $found) 1 }}
{{- fail (printf "The nodes are %s, and the image runs on one of these. Set image.architecture to that of the machine that built it, or to any if it has them all." (sortAlpha $found | join " and ")) }}
{{- end }}
{{- without $found "any" | join "" }}
{{- end }}

{{- define "keelson.isOpenShift" -}}
{{- if .Capabilities.APIVersions.Has "security.openshift.io/v1" }}true{{ end }}
{{- end }}

{{/* The security context of a pod with no privilege. OpenShift refuses any user but the one that it gives. */}}
{{- define "keelson.unprivileged" -}}
runAsNonRoot: true
{{- if not (include "keelson.isOpenShift" .) }}
runAsUser: 65532
runAsGroup: 65532
{{- end }}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* The part of a pod's spec that says where it runs. Takes the root and the values of the component. */}}
{{- define "keelson.placement" -}}
{{- $component := index . 1 -}}
priorityClassName: {{ $component.priorityClassName | quote }}
{{- $selector := dict "kubernetes.io/os" "linux" }}
{{- with include "keelson.architecture" (index . 0) }}{{ $_ := set $selector "kubernetes.io/arch" . }}{{ end }}
nodeSelector: {{ merge $selector ($component.nodeSelector | default dict) | toJson }}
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

{{/* Takes more requirements of the node. Nodes that are no machines run no DaemonSet, and would stall its upgrade. */}}
{{- define "keelson.nodeAffinity" -}}
{{- $requirements := concat . (list
  (dict "key" "eks.amazonaws.com/compute-type" "operator" "NotIn" "values" (list "fargate"))
  (dict "key" "type" "operator" "NotIn" "values" (list "virtual-kubelet"))) -}}
nodeAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    nodeSelectorTerms: [{matchExpressions: {{ toJson $requirements }}}]
{{- end }}

{{/* A path as an argument. The kubelet would expand $(NAME) in it. */}}
{{- define "keelson.literal" -}}
{{ . | replace "$" "$$" | quote }}
{{- end }}

{{/* What the agent and the FUSE pod share, at the same paths as on the node. It is not the kubelet's whole directory: a
pod must hold no mount of a filesystem that it serves. */}}
{{- define "keelson.nodeMounts" -}}
- {name: sockets, mountPath: /run/keelson}
- {name: plugin, mountPath: {{ include "keelson.pluginDirectory" . | quote }}}
{{- end }}

{{- define "keelson.nodeVolumes" -}}
- {name: sockets, hostPath: {path: /run/keelson, type: DirectoryOrCreate}}
- {name: plugin, hostPath: {path: {{ include "keelson.pluginDirectory" . | quote }}, type: DirectoryOrCreate}}
{{- end }}

{{- define "keelson.pluginDirectory" -}}
{{ clean .Values.kubeletDirectory }}/plugins/csi.keelson.io
{{- end }}
