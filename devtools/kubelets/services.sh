# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# What makes a machine a node, whether it is namespaces or a virtual machine.

mac_of() { echo "02:77:00:00:00:1${1#node}"; }

# plug_in NODE CONTROL_PID [OPTION...]: makes eth0, with its other end in the control plane's bridge.
plug_in() {
  ip link add eth0 "${@:3}" type veth peer name "$1" netns "$2"
  nsenter --target "$2" --net ip link set "$1" master switch up
}

configure_network() {
  ip link set lo up
  ip link set eth0 up
  ip address add "$(address_of "$1")/24" dev eth0
  ip route add 10.79.0.0/24 dev eth0
  add_pod_routes "$1"
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

write_settings() {
  mkdir /run/settings
  cp "$scripts"/{containerd.toml,kubelet.yaml} "$state/credentials/server.crt" /run/settings
  sed "s|POD_RANGE|$(pods_of "$1")|" "$scripts/pods.conflist" >/run/settings/pods.conflist
}

start_containerd() {
  containerd --config /run/settings/containerd.toml &>>/var/log/containerd.log &
  await test -S /run/containerd/containerd.sock
}

# start_kubelet NODE [OPTION...]: and kube-proxy.
start_kubelet() {
  kubelet --config=/run/settings/kubelet.yaml --kubeconfig="$state/credentials/system:node:$1" \
    --node-ip="$(address_of "$1")" "${@:2}" &>>/var/log/kubelet.log &
  kube-proxy --kubeconfig="$state/credentials/system:kube-proxy" --proxy-mode=nftables --cluster-cidr=10.78.0.0/16 \
    --conntrack-max-per-core=0 --oom-score-adj=0 &>>/var/log/kube-proxy.log &
}
