# Copies the claim "old", of any class, to a new claim of Keelson's. Stop what uses "old" first: see docs/operate.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: new}
spec:
  storageClassName: keelson
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: move-claim}
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      # As root, to keep the owners; with no fsGroup, which would change them.
      securityContext: {runAsUser: 0}
      containers:
        - name: copy
          # Any image with GNU cp will do. BusyBox's would fill the holes of sparse files.
          image: debian:12-slim
          command:
            - sh
            - -ec
            - |
              if [ ! -e /new/.copying ] && ls -A /new | grep -qvx lost+found; then
                echo "The new claim holds data already. Nothing was changed."
                exit 1
              fi
              touch /new/.copying
              cp --archive --sparse=always /old/. /new/
              cd /old
              find . -type f -exec sh -ec 'for file; do cmp "$file" "/new/$file"; done' sh {} +
              rm /new/.copying
              sync -f /new
              echo "Copied and compared."
          volumeMounts:
            - {name: old, mountPath: /old, readOnly: true}
            - {name: new, mountPath: /new}
      volumes:
        - {name: old, persistentVolumeClaim: {claimName: old, readOnly: true}}
        - {name: new, persistentVolumeClaim: {claimName: new}}
