apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: /run/settings/server.crt}}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
# Four heartbeats in the controller manager's grace period.
nodeLeaseDurationSeconds: 16

# Take the host as it is, and change nothing on it.
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/kubelet/volumeplugins

# The images cannot be pulled again, and the disk is not the node's alone.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
