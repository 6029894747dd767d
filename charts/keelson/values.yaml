image:
  # The name that ./dev image gives it. Import it into every node, or push it to a registry and name that here.
  repository: localhost/keelson
  # Empty for the chart's own version.
  tag: ""
  pullPolicy: IfNotPresent
  # amd64 or arm64 keeps Keelson's pods to such nodes, and any does not. Empty for that of the cluster's nodes.
  architecture: ""
  # The names of Secrets in the release's namespace.
  pullSecrets: []

# For a cluster of one node: one operator, and a class with one replica. Losing that node's disk loses the data.
singleNode: false

# The kubelet's --root-dir, or a link to it. k0s has /var/lib/k0s/kubelet.
kubeletDirectory: /var/lib/kubelet

# The least that agents and operators log: error, warn, info or debug.
logLevel: info

# See docs/monitoring.md. Each object goes in the release's namespace unless another is named.
monitoring:
  # These two need the CRDs of the Prometheus operator, and the labels by which your Prometheus selects them.
  podMonitor:
    create: false
    namespace: ""
    labels: {}
    # Empty for Prometheus' own.
    interval: ""
    metricRelabelings: []
  alerts:
    create: false
    namespace: ""
    labels: {}
    # Where you keep a copy of docs/. Each alert links to its remedy there; if this is empty, the link is relative.
    manualUrl: ""
    # Added to every alert, for routing.
    alertLabels: {}
    # The names of alerts to leave out.
    disabled: []
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    create: false
    namespace: ""
    labels: {grafana_dashboard: "1"}
    annotations: {}

storageClass:
  create: true
  name: keelson
  isDefault: false
  reclaimPolicy: Delete
  # Such as replicas, minReplicas and csi.storage.k8s.io/fstype. Kubernetes lets no upgrade change them.
  parameters: {}
  mountOptions: []

# Made only where the cluster has the CRD. If that comes later, run helm upgrade.
volumeSnapshotClass:
  create: true
  name: keelson
  # Each driver has a default of its own, so this takes nothing from another driver.
  isDefault: true
  deletionPolicy: Delete

agent:
  # One directory for each disk, on ext4 or XFS. The first also holds the node's key.
  dataDirectories: [/var/lib/keelson]
  # Data directories below one of these are reached through it, so that the agent sees their disks come and go.
  mountRoots: [/mnt]
  # What stays free on each disk's filesystem, such as 10Gi or 20%. auto is 16%, which is above the kubelet's default
  # eviction thresholds, and at most 4Gi on a filesystem that the kubelet does not use.
  reserve: auto
  # Tags for the diskSelector of a class, by data directory, such as {/mnt/a/keelson: [ssd]}.
  diskTags: {}
  # Such a node runs pods with volumes, but gets no new replica.
  attachOnly: false
  # Other dataDirectories or attachOnly for some nodes, by the value of their overrideLabel:
  #   overrides:
  #     big-1: {dataDirectories: [/mnt/a/keelson, /mnt/b/keelson]}
  #     small-1: {attachOnly: true}
  overrides: {}
  overrideLabel: kubernetes.io/hostname
  # auto takes the kernel's nbd driver where there is one, and else FUSE with a loop device.
  deviceDriver: auto
  # How long a device holds I/O while its node has no agent. After that, pods get I/O errors.
  deviceTimeoutSeconds: 600
  # How often each volume's replicas are read in full, compared and repaired. A duration, or off.
  scrubInterval: 7d
  # How long a peer on a calm link may be silent before it counts as lost, from 500ms to 10s. Writes pause about this long
  # for a hung primary. The limit rises by itself on links that have been slow.
  silenceFloor: 600ms
  # Both are on the node's own address.
  port: 7420
  metricsPort: 7421
  # How long an upgrade waits after each node, once its replicas are in sync.
  minReadySeconds: 5
  # A pod with a volume can run only on a node with an agent.
  nodeSelector: {}
  # Agents run on tainted nodes too. A node with a NoSchedule taint gets a first replica only if that is tolerated here.
  tolerations: []
  # Set no limits: an agent that is throttled or killed stalls every volume on its node.
  resources:
    requests: {cpu: 250m, memory: 384Mi}
  priorityClassName: system-node-critical

# The pod that mounts volumes. It runs wherever an agent does.
mounter:
  resources:
    requests: {cpu: 20m, memory: 96Mi}

# The pod that keeps devices alive across an agent's restart. It runs on the nodes whose agent has no nbd driver.
fuse:
  resources:
    requests: {cpu: 100m, memory: 64Mi}

operator:
  replicas: 2
  # How long a node may be gone before its replicas are replaced.
  replaceAfter: 10m
  # The sizes of the replicas on a disk may add up to this many times its capacity.
  overcommit: 2
  # Move pods off a lost node once their volumes are fenced.
  evictOnNodeLoss: true
  # Delete a pod that has a controller when the device of one of its volumes is dead, so that it starts with a new one.
  restartOnDeadDevice: true
  # Hold a drain back while it would cost a volume its quorum. It takes an idle pod on each node with replicas.
  guardDrains: true
  extraArguments: []
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: 250m, memory: 256Mi}
  priorityClassName: system-cluster-critical
