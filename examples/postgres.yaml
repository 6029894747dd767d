# PostgreSQL that moves to another node when its own dies. First give it a password:
#   kubectl create secret generic postgres --from-literal=password="$(openssl rand -hex 16)"
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  serviceName: postgres
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      containers:
        - name: postgres
          image: postgres:17
          env:
            # A subdirectory, since initdb refuses one that holds lost+found.
            - {name: PGDATA, value: /data/postgres}
            - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: postgres, key: password}}}
          readinessProbe: {exec: {command: [pg_isready, --host=127.0.0.1]}, periodSeconds: 2}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        storageClassName: keelson
        accessModes: [ReadWriteOncePod]
        resources: {requests: {storage: 10Gi}}
