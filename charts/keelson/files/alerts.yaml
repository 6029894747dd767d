# Prometheus loads this file as it is, and the chart makes its PrometheusRule from it.
#
# Each operator reports the state of the whole cluster, so those series are merged with max and never added up.
# Damage is often found as an agent starts, before its first scrape: a counter that is new and above 0 has risen too.
groups:
  - name: keelson-volumes
    rules:
      - alert: KeelsonVolumeUnavailable
        expr: max by (volume, claim, namespace) (keelson_volume_phase{phase="Unavailable"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A volume serves no I/O.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} has no
            quorum, so its I/O waits. Run kubectl describe kvol {{ $labels.volume }} to see which nodes it waits for.
          runbook_url: docs/monitoring.md#keelsonvolumeunavailable

      - alert: KeelsonVolumeStalled
        expr: |-
          sum by (volume, claim, namespace, node, operation) (keelson_volume_requests_waiting) > 0
          and sum by (volume, claim, namespace, node, operation) (rate(keelson_volume_request_duration_seconds_count[2m])) == 0
          unless on (volume) keelson_volume_phase{phase="Unavailable"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Requests to a volume get no answer.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} has
            answered no {{ $labels.operation }} request on {{ $labels.node }} for minutes. Look for full disks and
            absent nodes.
          runbook_url: docs/monitoring.md#keelsonvolumestalled

      - alert: KeelsonDeviceDead
        expr: max by (volume, claim, namespace) (keelson_volume_device_dead) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A pod has a mount that no longer works.
          description: >-
            The device or filesystem of volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }}
            has failed, and a pod still has it. Delete that pod.
          runbook_url: docs/monitoring.md#keelsondevicedead

      - alert: KeelsonDataLost
        expr: |-
          max by (volume, claim, namespace) (
            increase(keelson_volume_rot_total{kind="blocks_lost"}[1h]) > 0
            or (keelson_volume_rot_total{kind="blocks_lost"} > 0
              unless keelson_volume_rot_total{kind="blocks_lost"} offset 1h)
            or keelson_volume_scrub_lost_blocks > 0
          )
        labels: {severity: critical}
        annotations:
          summary: Blocks of a volume have no good copy.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} has
            blocks that are damaged on every replica. Restore them from a snapshot or a backup.
          runbook_url: docs/monitoring.md#keelsondatalost

      - alert: KeelsonVolumeOnLastCopy
        expr: |-
          max by (volume, claim, namespace) (keelson_volume_replicas_in_sync) == 1
          and on (volume) keelson_volume_replicas > 1
          and on (volume) keelson_volume_phase{phase="Degraded"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A volume writes to one replica only.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} loses
            its latest writes if one more disk fails. Bring back its other replicas.
          runbook_url: docs/monitoring.md#keelsonvolumeonlastcopy

      - alert: KeelsonVolumeDegraded
        expr: |-
          max by (volume, claim, namespace) (keelson_volume_phase{phase="Degraded"}) == 1
          unless on (volume) keelson_volume_device_dead == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A volume has fewer replicas in sync than it should.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} serves
            with less redundancy. Run kubectl describe kvol {{ $labels.volume }}.
          runbook_url: docs/monitoring.md#keelsonvolumedegraded

      - alert: KeelsonVolumeBlocked
        expr: |-
          max by (volume, claim, namespace, condition) (keelson_volume_blocked{condition!="Mounted"}) == 1
          unless on (volume) keelson_volume_phase{phase="Unavailable"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A volume cannot do what it is asked.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} is not
            {{ $labels.condition }}. Run kubectl describe kvol {{ $labels.volume }} for the cause and the next step.
          runbook_url: docs/monitoring.md#keelsonvolumeblocked

      - alert: KeelsonVolumeSlow
        expr: |-
          histogram_quantile(0.99, sum by (volume, claim, namespace, operation, le) (
            rate(keelson_volume_request_duration_seconds_bucket{operation!="zero"}[5m])
          )) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Requests to a volume take over a second.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} takes
            {{ $value | humanizeDuration }} for one {{ $labels.operation }} in a hundred. Check the disks and links of
            its replicas.
          runbook_url: docs/monitoring.md#keelsonvolumeslow

      - alert: KeelsonVolumeFailingOver
        expr: sum by (volume, claim, namespace) (increase(keelson_volume_elections_total{cause="failover"}[30m])) > 2.5
        labels: {severity: warning}
        annotations:
          summary: A volume keeps losing its primary.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} has
            failed over three times or more in 30 minutes. Its Failover events say why.
          runbook_url: docs/monitoring.md#keelsonvolumefailingover

      - alert: KeelsonRecoveryFailing
        expr: |-
          sum by (volume, claim, namespace) (increase(keelson_volume_sessions_total{result="failed"}[30m])) > 2.5
          unless on (volume) keelson_volume_phase{phase="Healthy"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica cannot be brought up to date.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} has
            had three failed sessions or more in 30 minutes. The status of each Session says why.
          runbook_url: docs/monitoring.md#keelsonrecoveryfailing

      - alert: KeelsonScrubFailing
        expr: |-
          max by (volume, claim, namespace) (keelson_volume_scrub_ok) == 0
          unless on (volume) keelson_volume_scrub_lost_blocks > 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: The replicas of a volume cannot be shown to be equal.
          description: >-
            Volume {{ $labels.volume }}{{ with $labels.claim }} of claim {{ $labels.namespace }}/{{ . }}{{ end }} ended
            its last scrub Incomplete or Differed. Its status.scrub.last says why.
          runbook_url: docs/monitoring.md#keelsonscrubfailing

      - alert: KeelsonSnapshotNotReady
        expr: max by (volume, claim, namespace, snapshot) (keelson_snapshot_ready) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A snapshot cannot be restored.
          description: >-
            Snapshot {{ $labels.snapshot }} is not ready. Run kubectl describe ksnap {{ $labels.snapshot }}.
          runbook_url: docs/monitoring.md#keelsonsnapshotnotready

  - name: keelson-nodes
    rules:
      - alert: KeelsonNodeDown
        expr: max by (node) (keelson_node_ready) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The agent of a node is gone.
          description: >-
            The agent on {{ $labels.node }} no longer renews its Lease. Bring it back, or its replicas are replaced.
          runbook_url: docs/monitoring.md#keelsonnodedown

      - alert: KeelsonNodeCutOff
        expr: max by (node) (keelson_node_unreachable_peers) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A node cannot reach others that are up.
          description: >-
            {{ $labels.node }} has no link to {{ $value }} of its peers. Check the network and the firewall.
          runbook_url: docs/monitoring.md#keelsonnodecutoff

      - alert: KeelsonDiskUnusable
        expr: max by (node) (keelson_node_disks_usable) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A disk is missing, has failed or hangs.
          description: >-
            A data directory of {{ $labels.node }} is out of use. Run kubectl describe knode {{ $labels.node }}.
          runbook_url: docs/monitoring.md#keelsondiskunusable

      - alert: KeelsonDiskFull
        expr: max by (node, directory) (keelson_disk_state{state="Full"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A disk takes no more data.
          description: >-
            {{ $labels.directory }} on {{ $labels.node }} is down to its reserve. Make room: writes wait once too many
            disks are full.
          runbook_url: docs/monitoring.md#keelsondiskfull

      - alert: KeelsonDiskLow
        expr: max by (node, directory) (keelson_disk_state{state="Low"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A disk is nearing its reserve.
          description: >-
            {{ $labels.directory }} on {{ $labels.node }} will soon take no more data. Make room, or add a disk.
          runbook_url: docs/monitoring.md#keelsondisklow

      - alert: KeelsonRotFound
        expr: |-
          sum by (node) (
            increase(keelson_volume_rot_total{kind!="blocks_lost"}[1h]) > 0
            or (keelson_volume_rot_total{kind!="blocks_lost"} > 0
              unless keelson_volume_rot_total{kind!="blocks_lost"} offset 1h)
          )
        labels: {severity: warning}
        annotations:
          summary: A disk has returned damaged data.
          description: >-
            Damage on {{ $labels.node }} was made good from other copies. Check its disks.
          runbook_url: docs/monitoring.md#keelsonrotfound

      - alert: KeelsonStoresWithoutVolume
        expr: max by (node) (keelson_node_held_volumes) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A node holds data that the cluster has no current record of.
          description: >-
            {{ $labels.node }} stores volumes whose Volume is missing or has gone back in time. See status.heldVolumes
            of its StorageNode.
          runbook_url: docs/monitoring.md#keelsonstoreswithoutvolume

      - alert: KeelsonMaintenanceStuck
        expr: max by (node) (keelson_node_maintenance_stuck) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A drain, an evacuation or an upgrade cannot go on.
          description: >-
            The maintenance of {{ $labels.node }} is held back to keep volumes safe. See status.maintenance of its
            StorageNode.
          runbook_url: docs/monitoring.md#keelsonmaintenancestuck

  - name: keelson-processes
    rules:
      - alert: KeelsonOperatorsDown
        expr: absent(keelson_operator_ready == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No operator is at work, or none is scraped.
          description: >-
            Nothing fails over or is replaced, and most other alerts of Keelson cannot fire. Check the operator pods and
            the API server.
          runbook_url: docs/monitoring.md#keelsonoperatorsdown

      - alert: KeelsonAgentNotScraped
        expr: |-
          max by (node) (keelson_node_ready) == 1
          unless on (node) keelson_agent_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An agent runs, but Prometheus gets no metrics from it.
          description: >-
            Stalls, latency and damage on {{ $labels.node }} raise no alert. Check that Prometheus reaches its metrics
            port.
          runbook_url: docs/monitoring.md#keelsonagentnotscraped
