#!/usr/bin/env bash
# A Kubernetes cluster of three real kubelets on this machine, each in namespaces of its own.
set -euo pipefail
# shellcheck source=devtools/kubelets/common.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/common.sh"
# shellcheck source=devtools/kubelets/machine.sh
source "$scripts/machine.sh"
# shellcheck source=devtools/kubelets/virtual-control.sh
source "$scripts/virtual-control.sh"

usage() {
  cat <<'END'
Usage: ./dev kubelets COMMAND
  test [PATTERN]      run all tests on real kubelets, the long ones too, on a cluster of their own
  test-virtual [PATTERN]
                      run the tests on the virtual node
  up [--virtual] [PID]
                      start node1, node2 and node3; with PID, take them down when that process ends.
                      With --virtual, node3 is a virtual machine, which stays off until load or start.
  down                stop everything and delete all its data
  load FILE...        import images into every node; a virtual one is shut down for that, and then started
  run COMMAND...      run kubectl or helm against the cluster
  on NODE COMMAND...  run a command on a node
  kill NODE           end a node as a power cut would
  start NODE...       start nodes again
  shutdown NODE       shut the virtual node down, as its init system would
  unplug NODE         cut a node off the network
  plug NODE           connect it again
  loops NODE          list the loop devices that a node holds
  check               say why this machine cannot run the cluster, if so
The cluster's state is in $KEELSON_KUBELETS (default: /var/tmp/keelson-kubelets).
END
}

check() {
  ((EUID == 0)) || die "it takes root."
  [[ -d /sys/fs/cgroup/memory ]] || die "it takes cgroup v1, and this machine has only v2."
  [[ -c /dev/fuse && -c /dev/loop-control ]] || die "it takes /dev/fuse and /dev/loop-control."
  unshare --net --mount --pid --cgroup --fork true || die "root may not make namespaces here."
}

pid_of() { first_process_of "$1" || die "$1 is not running in $state."; }

run() {
  local pid
  pid=$(pid_of control)
  KUBECONFIG=$state/credentials/admin KUBECACHEDIR=$state/cache nsenter --target "$pid" --net "$@"
}

on() {
  local pid
  pid=$(pid_of "$1")
  if is_virtual "$1"; then
    nsenter --target "$pid" --net "$scripts/virtual.sh" ask "${@:2}"
  else
    nsenter --target "$pid" --all "${@:2}"
  fi
}

# add_user NAME [GROUP]: writes a kubeconfig of that name.
add_user() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,$1,$1,${2:-keelson:test}" >>tokens.csv
  cat >"$1" <<END
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://$api_address:6443", certificate-authority: server.crt}}]
users: [{name: test, user: {token: "$token"}}]
END
}

# One certificate serves the API, signs its tokens, and proves it to the kubelets.
make_credentials() (
  mkdir "$state/credentials" && cd "$state/credentials"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -keyout server.key -out server.crt \
    -subj /O=system:masters/CN=apiserver -addext "subjectAltName=IP:$api_address,IP:10.79.0.1" 2>/dev/null
  add_user admin system:masters
  for name in system:kube-{controller-manager,scheduler,proxy}; do add_user "$name"; done
  for name in "${nodes[@]}"; do add_user "system:node:$name" system:nodes; done
)

up() {
  local virtual=''
  if [[ ${1:-} == --virtual ]]; then virtual=node3 && check_virtual && shift; fi
  [[ ${1:-} =~ ^[0-9]*$ ]] || die "up takes --virtual and then a process id, not $1."
  check
  [[ ! $state =~ ^/(run|var/lib|var/log)/|: ]] || die "KEELSON_KUBELETS cannot hold a colon, or be in /run, /var/lib or /var/log."
  if [[ -e $state/cgroups ]]; then
    ! first_process_of control >/dev/null || die "a cluster is up in $state. Take it down, or set KEELSON_KUBELETS."
    down
  fi
  [[ -z $(ls -A "$state" 2>/dev/null) ]] || die "$state holds other files. Set KEELSON_KUBELETS to a new directory."
  install -d -m 700 "$state"
  choose_cgroups
  trap 'tail -n 5 "$state"/*/log/*.log >&2; down' EXIT
  setsid "$scripts/cluster.sh" watch "${1:-}" </dev/null &>"$state/watch.log" &
  make_credentials
  [[ -z $virtual ]] || "$scripts/virtual-disks.sh" "$virtual" "$KEELSON_GUEST_KERNEL"
  boot control control.sh
  "$scripts/test-image.sh" pause "$state/pause.tar"
  await run kubectl get --raw /readyz
  if [[ $virtual ]]; then start node1 node2; else start "${nodes[@]}"; fi
  await run kubectl get serviceaccount default
  trap - EXIT
}

# Notes new loop devices while the cluster lasts, and takes it down when its owner ends, however that ends.
watch() {
  local cluster node seen='' now
  cluster=$(<"$state/cgroups")
  while [[ $(cat "$state/cgroups" 2>/dev/null) == "$cluster" ]]; do
    [[ -z $1 || -e /proc/$1 ]] || { down; return; }
    now=$(cat /sys/block/loop*/diskseq 2>/dev/null) || true
    if [[ $now != "$seen" ]]; then for node in "${nodes[@]}"; do note_loops "$node" || true; done; fi
    seen=$now
    sleep 1
  done
}

is_ready() {
  # shellcheck disable=SC2016 # The node's shell expands it.
  on "$1" bash -c 'for port in 10248 10256; do : </dev/tcp/127.0.0.1/$port || exit; done' &&
    run kubectl wait --for=condition=Ready "node/$1" --timeout=5s
}

start() {
  local node control
  control=$(pid_of control)
  for node; do
    has_stopped "$node" || die "$node is already running."
    if is_virtual "$node"; then
      boot "$node" virtual.sh "$node" "$control"
    else
      boot "$node" node.sh "$node" "$control"
    fi
  done
  for node; do await is_ready "$node"; done
}

# The cable goes first, so that peers meet silence and not a reset.
kill_node() {
  (run ip link delete "$1") 2>/dev/null || true
  halt "$1"
}

down() {
  local node cgroup
  [[ -e $state/cgroups ]] || return 0
  exec 8<"$state" && flock 8
  [[ -e $state/cgroups ]] || return 0
  for node in "${nodes[@]}"; do kill_node "$node"; done
  halt control
  while read -r cgroup; do [[ ! -d $cgroup ]] || rmdir "$cgroup"; done < <(cgroups_of '')
  rm -rf --one-file-system "$state"
  exec 8<&-
}

load() {
  local file node
  for node in "${nodes[@]}"; do
    if is_virtual "$node"; then
      load_virtual "$node" "$@"
    else
      for file; do on "$node" ctr --namespace k8s.io images import - <"$file" >/dev/null; done
    fi
  done
}

command=${1:-help}
shift || true
case $command in
  on | kill | shutdown | start | unplug | plug | loops) [[ ${1:-} =~ ^node[123]$ ]] || die "name a node: ${nodes[*]}." ;;&
  check | up | down | load | run | on | start | watch) "$command" "$@" ;;
  kill) kill_node "$1" ;;
  shutdown) shut_down "$1" ;;
  unplug) run ip link set "$1" nomaster ;;
  plug) run ip link set "$1" master switch ;;
  loops) note_loops "$1"; loops_of "$1"; open_loops_of "$1" ;;
  help | -h | --help) usage ;;
  *) usage >&2; die "unknown command: $command" ;;
esac
