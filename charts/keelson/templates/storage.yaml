apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: csi.keelson.io
  labels: {{- include "keelson.labels" . | nindent 4 }}
spec:
  attachRequired: true
  podInfoOnMount: false
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent]
{{- with .Values.storageClass }}
{{- if .create }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ .name | quote }}
  labels: {{- include "keelson.labels" $ | nindent 4 }}
  annotations:
    storageclass.kubernetes.io/is-default-class: {{ .isDefault | quote }}
provisioner: csi.keelson.io
# So that the first replica goes where the pod does.
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
reclaimPolicy: {{ .reclaimPolicy }}
mountOptions: {{ toJson .mountOptions }}
parameters:
  {{- range $key, $value := merge (dict) (.parameters | default dict) (dict "replicas" (ternary 1 3 $.Values.singleNode)) }}
  {{ $key | quote }}: {{ $value | quote }}
  {{- end }}
{{- end }}
{{- end }}
{{- with .Values.volumeSnapshotClass }}
{{- if and .create ($.Capabilities.APIVersions.Has "snapshot.storage.k8s.io/v1/VolumeSnapshotClass") }}
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata:
  name: {{ .name | quote }}
  labels: {{- include "keelson.labels" $ | nindent 4 }}
  annotations:
    snapshot.storage.kubernetes.io/is-default-class: {{ .isDefault | quote }}
driver: csi.keelson.io
deletionPolicy: {{ .deletionPolicy }}
{{- end }}
{{- end }}
