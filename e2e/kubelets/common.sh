# shellcheck shell=bash
# What the scripts of the namespace cluster share. Node N is 10.77.0.1N and its pods are in 10.78.N.0/24.

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
state=$(realpath -m "${KEELSON_KUBELETS:-/var/tmp/keelson-kubelets}")
nodes=(node1 node2 node3)
api_address=10.77.0.1
export scripts state nodes api_address

die() { echo "kubelets: $*" >&2; exit 1; }
address_of() { echo "10.77.0.1${1#node}"; }
pods_of() { echo "10.78.${1#node}.0/24"; }

# await COMMAND...
await() {
  local deadline=$((SECONDS + 120))
  until ("$@") &>/dev/null; do
    ((SECONDS < deadline)) || die "waited two minutes in vain for: $*. The logs are in $state/*/log."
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
