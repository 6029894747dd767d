{{- $agent := printf "request.userInfo.username == 'system:serviceaccount:%s:keelson-agent'" .Release.Namespace }}
{{- /* The token of a pod names its node. */}}
{{- $node := "request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')" }}
{{ .Files.Get "files/admission.yaml" | replace "IS_AN_AGENT" $agent | replace "ITS_NODE" $node }}
