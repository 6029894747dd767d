# It runs until its server is lost, and then prints how many commits it was told of.
apiVersion: v1
kind: Pod
metadata: {name: pgbench}
spec:
  restartPolicy: Never
  nodeName: NODE
  securityContext: {runAsUser: 65532}
  containers:
    - name: pgbench
      image: localhost/keelson-workload:test
      command:
        - pgbench
        - --client=CLIENTS
        - --time=3600
        - --no-vacuum
        - host=ADDRESS dbname=postgres tcp_user_timeout=5000 keepalives_idle=2 keepalives_interval=1
