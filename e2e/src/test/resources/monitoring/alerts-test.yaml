# For promtool test rules. Each alert is silent at one time, and at a later one fires once for each subject named.
# The label pod tells the two operators apart.
rule_files: [../../../../../charts/keelson/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: KeelsonVolumeUnavailable fires once for two operators, and not for a failover
    interval: 1m
    input_series:
      - {series: 'keelson_volume_phase{volume="bad", phase="Unavailable", pod="a"}', values: 0x9 1x30}
      - {series: 'keelson_volume_phase{volume="bad", phase="Unavailable", pod="b"}', values: 0x9 1x30}
      - {series: 'keelson_volume_phase{volume="good", phase="Unavailable"}', values: 0x9 1 0x30}
    alert_rule_test: [{alertname: KeelsonVolumeUnavailable, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonVolumeUnavailable", alertstate="firing"})
        eval_time: 11m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonVolumeStalled fires for writes that wait while reads go on, with no operator
    interval: 1m
    input_series:
      - {series: 'keelson_volume_requests_waiting{volume="bad", operation="write"}', values: 4x30}
      - {series: 'keelson_volume_request_duration_seconds_count{volume="bad", operation="write"}', values: 0+10x10 100x20}
      - {series: 'keelson_volume_requests_waiting{volume="bad", operation="read"}', values: 4x30}
      - {series: 'keelson_volume_request_duration_seconds_count{volume="bad", operation="read"}', values: 0+10x30}
      - {series: 'keelson_volume_requests_waiting{volume="idle", operation="write"}', values: 0x30}
      - {series: 'keelson_volume_request_duration_seconds_count{volume="idle", operation="write"}', values: 7x30}
      - {series: 'keelson_volume_requests_waiting{volume="told", operation="write"}', values: 4x30}
      - {series: 'keelson_volume_request_duration_seconds_count{volume="told", operation="write"}', values: 7x30}
      - {series: 'keelson_volume_phase{volume="told", phase="Unavailable"}', values: 1x30}
    alert_rule_test: [{alertname: KeelsonVolumeStalled, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonVolumeStalled", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonDataLost fires whether a read or a scrub finds it, even before the first scrape
    interval: 1m
    input_series:
      - {series: 'keelson_volume_rot_total{volume="bad", kind="blocks_lost"}', values: 0x69 2x10}
      - {series: 'keelson_volume_rot_total{volume="new", kind="blocks_lost"}', values: _x70 2x10}
      - {series: 'keelson_volume_scrub_lost_blocks{volume="scrubbed"}', values: 0x69 1x10}
      - {series: 'keelson_volume_rot_total{volume="good", kind="blocks_repaired"}', values: 0+1x80}
    alert_rule_test: [{alertname: KeelsonDataLost, eval_time: 65m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonDataLost", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{labels: '{volume="bad"}', value: 1}, {labels: '{volume="new"}', value: 1}, {labels: '{volume="scrubbed"}', value: 1}]

  - name: KeelsonVolumeOnLastCopy fires and not for a volume of one replica
    interval: 1m
    input_series:
      - {series: 'keelson_volume_replicas_in_sync{volume="bad", pod="a"}', values: 2x9 1x30}
      - {series: 'keelson_volume_replicas_in_sync{volume="bad", pod="b"}', values: 2x9 1x30}
      - {series: 'keelson_volume_replicas{volume="bad", pod="a"}', values: 2x40}
      - {series: 'keelson_volume_replicas{volume="bad", pod="b"}', values: 2x40}
      - {series: 'keelson_volume_phase{volume="bad", phase="Degraded"}', values: 0x9 1x30}
      - {series: 'keelson_volume_replicas_in_sync{volume="good"}', values: 1x40}
      - {series: 'keelson_volume_replicas{volume="good"}', values: 1x40}
      - {series: 'keelson_volume_phase{volume="good", phase="Degraded"}', values: 0x9 1x30}
    alert_rule_test: [{alertname: KeelsonVolumeOnLastCopy, eval_time: 14m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonVolumeOnLastCopy", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonDeviceDead fires unless a restart of the pod cures it
    interval: 1m
    input_series:
      - {series: 'keelson_volume_device_dead{volume="bad"}', values: 0x9 1x30}
      - {series: 'keelson_volume_device_dead{volume="good"}', values: 0x9 1 0x30}
    alert_rule_test: [{alertname: KeelsonDeviceDead, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonDeviceDead", alertstate="firing"})
        eval_time: 11m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonVolumeDegraded fires though one operator dies meanwhile, and not for a short absence
    interval: 1m
    input_series:
      - {series: 'keelson_volume_phase{volume="bad", pod="a", phase="Degraded"}', values: 0x9 1x5 stale}
      - {series: 'keelson_volume_phase{volume="bad", pod="b", phase="Degraded"}', values: 0x9 1x30}
      - {series: 'keelson_volume_phase{volume="good", phase="Degraded"}', values: 0x9 1x11 0x20}
    alert_rule_test: [{alertname: KeelsonVolumeDegraded, eval_time: 24m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonVolumeDegraded", alertstate="firing"})
        eval_time: 26m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonVolumeBlocked fires unless the volume is unavailable
    interval: 1m
    input_series:
      - {series: 'keelson_volume_blocked{volume="bad", condition="Placed", pod="a"}', values: 0x9 1x30}
      - {series: 'keelson_volume_blocked{volume="bad", condition="Placed", pod="b"}', values: 0x9 1x30}
      - {series: 'keelson_volume_blocked{volume="told", condition="Ready"}', values: 0x9 1x30}
      - {series: 'keelson_volume_phase{volume="told", phase="Unavailable"}', values: 0x9 1x30}
    alert_rule_test: [{alertname: KeelsonVolumeBlocked, eval_time: 24m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonVolumeBlocked", alertstate="firing"})
        eval_time: 26m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonVolumeSlow fires for slow writes, and not for slow trims
    interval: 1m
    input_series:
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="bad", operation="write", le="1.0"}', values: 0+90x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="bad", operation="write", le="2.5"}', values: 0+100x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="bad", operation="write", le="+Inf"}', values: 0+100x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="good", operation="write", le="1.0"}', values: 0+100x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="good", operation="write", le="2.5"}', values: 0+100x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="good", operation="write", le="+Inf"}', values: 0+100x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="good", operation="zero", le="1.0"}', values: 0+0x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="good", operation="zero", le="2.5"}', values: 0+100x30}
      - {series: 'keelson_volume_request_duration_seconds_bucket{volume="good", operation="zero", le="+Inf"}', values: 0+100x30}
    alert_rule_test: [{alertname: KeelsonVolumeSlow, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonVolumeSlow", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonVolumeFailingOver fires counting what both operators began, and no handover
    interval: 1m
    input_series:
      - {series: 'keelson_volume_elections_total{volume="bad", cause="failover", pod="a"}', values: 0x9 1x4 2x20}
      - {series: 'keelson_volume_elections_total{volume="bad", cause="failover", pod="b"}', values: 0x19 1x20}
      - {series: 'keelson_volume_elections_total{volume="good", cause="handover"}', values: 0+1x40}
    alert_rule_test: [{alertname: KeelsonVolumeFailingOver, eval_time: 19m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonVolumeFailingOver", alertstate="firing"})
        eval_time: 21m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonRecoveryFailing fires until the volume is healthy
    interval: 1m
    input_series:
      - {series: 'keelson_volume_sessions_total{volume="bad", result="failed"}', values: 0+1x30}
      - {series: 'keelson_volume_sessions_total{volume="good", result="failed"}', values: 0+1x5 5x25}
      - {series: 'keelson_volume_phase{volume="good", phase="Healthy"}', values: 0x5 1x25}
    alert_rule_test: [{alertname: KeelsonRecoveryFailing, eval_time: 5m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonRecoveryFailing", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonScrubFailing fires unless the next scrub succeeds, or blocks are lost
    interval: 1m
    input_series:
      - {series: 'keelson_volume_scrub_ok{volume="bad", pod="a"}', values: 0x200}
      - {series: 'keelson_volume_scrub_ok{volume="bad", pod="b"}', values: 0x200}
      - {series: 'keelson_volume_scrub_ok{volume="good"}', values: 0x70 1x130}
      - {series: 'keelson_volume_scrub_ok{volume="told"}', values: 0x200}
      - {series: 'keelson_volume_scrub_lost_blocks{volume="told"}', values: 1x200}
    alert_rule_test: [{alertname: KeelsonScrubFailing, eval_time: 170m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (volume) (ALERTS{alertname="KeelsonScrubFailing", alertstate="firing"})
        eval_time: 190m
        exp_samples: [{labels: '{volume="bad"}', value: 1}]

  - name: KeelsonSnapshotNotReady fires and not while it is being taken
    interval: 1m
    input_series:
      - {series: 'keelson_snapshot_ready{snapshot="bad", pod="a"}', values: 0x30}
      - {series: 'keelson_snapshot_ready{snapshot="bad", pod="b"}', values: 0x30}
      - {series: 'keelson_snapshot_ready{snapshot="good"}', values: 0 0 1x30}
    alert_rule_test: [{alertname: KeelsonSnapshotNotReady, eval_time: 14m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (snapshot) (ALERTS{alertname="KeelsonSnapshotNotReady", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{snapshot="bad"}', value: 1}]

  - name: KeelsonNodeDown fires from the operator that did not die with the node
    interval: 1m
    input_series:
      - {series: 'keelson_node_ready{node="bad", pod="a"}', values: 1x9 stale}
      - {series: 'keelson_node_ready{node="bad", pod="b"}', values: 1x9 0x30}
      - {series: 'keelson_node_ready{node="good", pod="b"}', values: 1x9 0x2 1x30}
    alert_rule_test: [{alertname: KeelsonNodeDown, eval_time: 14m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonNodeDown", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: KeelsonNodeCutOff fires and not for a moment
    interval: 1m
    input_series:
      - {series: 'keelson_node_unreachable_peers{node="bad", pod="a"}', values: 0x9 1x30}
      - {series: 'keelson_node_unreachable_peers{node="bad", pod="b"}', values: 0x9 1x30}
      - {series: 'keelson_node_unreachable_peers{node="good"}', values: 0x9 1 0x30}
    alert_rule_test: [{alertname: KeelsonNodeCutOff, eval_time: 14m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonNodeCutOff", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: KeelsonDiskUnusable fires and not while a disk starts
    interval: 1m
    input_series:
      - {series: 'keelson_node_disks_usable{node="bad", pod="a"}', values: 1x9 0x30}
      - {series: 'keelson_node_disks_usable{node="bad", pod="b"}', values: 1x9 0x30}
      - {series: 'keelson_node_disks_usable{node="good"}', values: 0 1x40}
    alert_rule_test: [{alertname: KeelsonDiskUnusable, eval_time: 11m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonDiskUnusable", alertstate="firing"})
        eval_time: 13m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: KeelsonDiskFull fires and not for one that is low
    interval: 1m
    input_series:
      - {series: 'keelson_disk_state{node="bad", state="Full", pod="a"}', values: 0x9 1x30}
      - {series: 'keelson_disk_state{node="bad", state="Full", pod="b"}', values: 0x9 1x30}
      - {series: 'keelson_disk_state{node="good", state="Low"}', values: 0x9 1x30}
    alert_rule_test: [{alertname: KeelsonDiskFull, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonDiskFull", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: KeelsonDiskLow fires and not for one that is ready
    interval: 1m
    input_series:
      - {series: 'keelson_disk_state{node="bad", state="Low", pod="a"}', values: 0x9 1x30}
      - {series: 'keelson_disk_state{node="bad", state="Low", pod="b"}', values: 0x9 1x30}
      - {series: 'keelson_disk_state{node="good", state="Ready"}', values: 0x9 1x30}
    alert_rule_test: [{alertname: KeelsonDiskLow, eval_time: 19m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonDiskLow", alertstate="firing"})
        eval_time: 21m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: KeelsonRotFound fires even before the first scrape, and not for old damage
    interval: 1m
    input_series:
      - {series: 'keelson_volume_rot_total{node="bad", kind="blocks_repaired"}', values: 0x69 2x10}
      - {series: 'keelson_volume_rot_total{node="new", kind="store_damaged"}', values: _x70 1x10}
      - {series: 'keelson_volume_rot_total{node="good", kind="blocks_repaired"}', values: 0 5x80}
    alert_rule_test: [{alertname: KeelsonRotFound, eval_time: 65m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonRotFound", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{labels: '{node="bad"}', value: 1}, {labels: '{node="new"}', value: 1}]

  - name: KeelsonStoresWithoutVolume fires and not during a short survey
    interval: 1m
    input_series:
      - {series: 'keelson_node_held_volumes{node="bad", pod="a"}', values: 0x9 1x30}
      - {series: 'keelson_node_held_volumes{node="bad", pod="b"}', values: 0x9 1x30}
      - {series: 'keelson_node_held_volumes{node="good"}', values: 0x9 3x2 0x30}
    alert_rule_test: [{alertname: KeelsonStoresWithoutVolume, eval_time: 24m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonStoresWithoutVolume", alertstate="firing"})
        eval_time: 26m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: KeelsonMaintenanceStuck fires and not for a drain that waits its turn
    interval: 1m
    input_series:
      - {series: 'keelson_node_maintenance_stuck{node="bad", pod="a"}', values: 0x9 1x40}
      - {series: 'keelson_node_maintenance_stuck{node="bad", pod="b"}', values: 0x9 1x40}
      - {series: 'keelson_node_maintenance_stuck{node="good"}', values: 0x9 1x20 0x20}
    alert_rule_test: [{alertname: KeelsonMaintenanceStuck, eval_time: 39m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonMaintenanceStuck", alertstate="firing"})
        eval_time: 41m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: KeelsonOperatorsDown fires when one is dead and the other cut off, and not for one alone
    interval: 1m
    input_series:
      - {series: 'keelson_operator_ready{pod="a"}', values: 1x4 stale}
      - {series: 'keelson_operator_ready{pod="b"}', values: 1x19 0x20}
    alert_rule_test: [{alertname: KeelsonOperatorsDown, eval_time: 19m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (severity) (ALERTS{alertname="KeelsonOperatorsDown", alertstate="firing"})
        eval_time: 23m
        exp_samples: [{labels: '{severity="critical"}', value: 1}]

  - name: KeelsonAgentNotScraped fires and not for one that is down
    interval: 1m
    input_series:
      - {series: 'keelson_node_ready{node="bad", pod="a"}', values: 1x40}
      - {series: 'keelson_node_ready{node="bad", pod="b"}', values: 1x40}
      - {series: 'keelson_agent_info{node="bad"}', values: 1x9 stale}
      - {series: 'keelson_node_ready{node="good"}', values: 1x40}
      - {series: 'keelson_agent_info{node="good"}', values: 1x40}
      - {series: 'keelson_node_ready{node="down"}', values: 0x40}
    alert_rule_test: [{alertname: KeelsonAgentNotScraped, eval_time: 19m, exp_alerts: []}]
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="KeelsonAgentNotScraped", alertstate="firing"})
        eval_time: 21m
        exp_samples: [{labels: '{node="bad"}', value: 1}]

  - name: An alert names the claim
    interval: 1m
    input_series:
      - {series: 'keelson_volume_phase{volume="pvc-1", claim="data", namespace="shop", phase="Degraded"}', values: 1x20}
    alert_rule_test:
      - alertname: KeelsonVolumeDegraded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, volume: pvc-1, claim: data, namespace: shop}
            exp_annotations:
              summary: A volume has fewer replicas in sync than it should.
              description: Volume pvc-1 of claim shop/data serves with less redundancy. Run kubectl describe kvol pvc-1.
              runbook_url: docs/monitoring.md#keelsonvolumedegraded
