{{- $agent := printf "request.userInfo.username == 'system:serviceaccount:%s:keelson-agent'" .Release.Namespace }}
{{- /* The token of a pod names its node. */}}
{{- $node := "request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')" }}
{{ .Files.Get "files/admission.yaml" | replace "IS_AN_AGENT" $agent | replace "ITS_NODE" $node }}
---
{{- $operator := printf "request.userInfo.username == 'system:serviceaccount:%s:keelson-operator'" .Release.Namespace }}
{{ .Files.Get "files/operator-admission.yaml" | replace "IS_THE_OPERATOR" $operator | replace "ITS_NAMESPACE" .Release.Namespace
  | replace "EVICTS_ON_NODE_LOSS" (toString .Values.operator.evictOnNodeLoss)
  | replace "RESTARTS_ON_DEAD_DEVICE" (toString (dig "restartOnDeadDevice" true .Values.operator)) }}
