# A claim, and a pod that notes each of its starts on it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: hello}
spec:
  storageClassName: keelson
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Pod
metadata: {name: hello}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: hello
      image: busybox:1.37
      command: [sh, -c, "date >>/data/starts && sync /data/starts && cat /data/starts && sleep 2147483647"]
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: hello}}]
