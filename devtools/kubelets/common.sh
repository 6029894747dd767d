# shellcheck shell=bash
# What the scripts of the namespace cluster share. Node N is 10.77.0.1N and its pods are in 10.78.N.0/24.

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
state=$(realpath -m "${KEELSON_KUBELETS:-/var/tmp/keelson-kubelets}")
nodes=(node1 node2 node3)
api_address=10.77.0.1
# The virtual machine takes commands here. Only QEMU's own network namespace has a route to it.
guest_address=10.80.0.2
export scripts state nodes api_address guest_address

die() { echo "kubelets: $*" >&2; exit 1; }
address_of() { echo "10.77.0.1${1#node}"; }
# In a cluster that was started with --virtual, node3 is a virtual machine.
is_virtual() { [[ -e $state/$1/kernel ]]; }
pods_of() { echo "10.78.${1#node}.0/24"; }

# await COMMAND...
await() {
  local minutes=2 start=$SECONDS
  ! is_virtual node3 || minutes=10
  until ("$@") &>/dev/null; do
    ((SECONDS < start + minutes * 60)) || die "waited $minutes minutes in vain for: $*. The logs are in $state/*/log."
    sleep 0.2
  done
}

# add_pod_routes [NODE]: to the pods of every node but that one.
add_pod_routes() {
  local other
  for other in "${nodes[@]}"; do
    [[ $other == "${1:-}" ]] || ip route add "$(pods_of "$other")" via "$(address_of "$other")"
  done
}
