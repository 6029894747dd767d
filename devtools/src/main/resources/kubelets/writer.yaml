apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME}
spec:
  storageClassName: CLASS
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1G}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: NAME}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      terminationGracePeriodSeconds: 5
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [NODE]}]}
      containers:
        - name: writer
          image: localhost/keelson-workload:test
          command:
            - sh
            - -ec
            - |
              trap exit TERM
              while entry=`cat /proc/sys/kernel/random/uuid`; do
                dd if=/dev/urandom of=/dev/shm/block bs=128k count=1 status=none
                dd if=/dev/shm/block of=/data/block bs=128k oflag=direct conv=notrunc status=none
                dd if=/data/block bs=128k iflag=direct status=none | cmp - /dev/shm/block
                echo "$entry" | dd of=/data/journal oflag=append conv=notrunc,fsync status=none
                now=`cut -d" " -f1 /proc/uptime`
                echo "synced $entry at $now"
                sleep PAUSE
              done
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: NAME}}]
