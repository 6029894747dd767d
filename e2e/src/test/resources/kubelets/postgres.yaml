apiVersion: apps/v1
kind: StatefulSet
metadata: {name: APP}
spec:
  serviceName: APP
  selector: {matchLabels: {app: APP}}
  template:
    metadata: {labels: {app: APP}}
    spec:
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [NODE]}]}
      containers:
        - name: postgres
          image: localhost/keelson-workload:test
          env: [{name: PGDATA, value: /data/postgres}, {name: PGDATABASE, value: postgres}, {name: PGHOST, value: /tmp}]
          command:
            - sh
            - -ec
            - |
              if [ ! -e "$PGDATA" ]; then
                initdb --data-checksums --auth=trust --locale=C --no-sync
                echo 'host all all 10.0.0.0/8 trust' >>"$PGDATA/pg_hba.conf"
                sync -f /data
              fi
              exec postgres -k /tmp -c 'listen_addresses=*'
          readinessProbe: {exec: {command: [pg_isready]}, periodSeconds: 1, timeoutSeconds: 5}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        storageClassName: keelson
        accessModes: [ReadWriteOncePod]
        resources: {requests: {storage: 1Gi}}
