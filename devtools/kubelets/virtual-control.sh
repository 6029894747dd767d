# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# The commands of cluster.sh that only a virtual node has.

check_virtual() {
  [[ -d ${KEELSON_GUEST_KERNEL:-} ]] || die "a virtual node takes Debian on x86-64, and ./dev, which fetches its kernel."
}

shut_down() {
  is_virtual "$1" || die "$1 is not a virtual machine. Use kill."
  on "$1" kill -USR2 1
  await has_stopped "$1"
  kill_node "$1"
}

# load_virtual NODE FILE...: the host unpacks the images onto the root disk, which would take minutes under emulation.
load_virtual() {
  has_stopped "$1" || shut_down "$1"
  unshare --net --mount --pid --fork --kill-child --mount-proc "$scripts/virtual.sh" import "$@" "$state/pause.tar" >/dev/null
  start "$1"
}
