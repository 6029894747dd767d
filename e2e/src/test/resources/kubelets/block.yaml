apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: block}
spec:
  storageClassName: keelson
  volumeMode: Block
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 64Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: block, labels: {app: block}}
spec:
  nodeSelector: {kubernetes.io/hostname: NODE}
  containers:
    - name: block
      image: localhost/keelson-workload:test
      volumeDevices: [{name: data, devicePath: /dev/volume}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: block}}]
