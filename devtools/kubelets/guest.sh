#!/usr/bin/env bash
# The init system of a virtual node:  guest.sh NAME. SIGUSR2 shuts it down.
set -euo pipefail
# shellcheck source=devtools/kubelets/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=devtools/kubelets/services.sh
source "$scripts/services.sh"
node=$1
export DM_DISABLE_UDEV=1

mount_kernel_filesystems() {
  mount -t proc proc /proc
  mount -t sysfs sys /sys
  mount -t cgroup2 cgroup /sys/fs/cgroup
  mount -t tmpfs run /run
  mount --mkdir -t tmpfs shm /dev/shm
  mount --mkdir -t devpts devpts /dev/pts
  ln -s /proc/self/fd /dev/fd
  mount --make-rshared /
}

# Through the device-mapper, so that a test can put dm-flakey under it while it is mounted.
mount_data_disk() {
  dmsetup create data --table "0 $(</sys/block/vdb/size) linear /dev/vdb 0"
  e2fsck -p /dev/mapper/data || (($? < 4))
  mount /dev/mapper/data /var/lib/keelson
}

# The other end of "virtual.sh ask". It is out of the OOM killer's reach, so that a test can see what that did.
serve_commands() {
  ip address add "$guest_address/30" dev eth0
  (
    echo -1000 >/proc/self/oom_score_adj
    # shellcheck disable=SC2016 # The inner shell expands these.
    exec busybox nc -ll -p 23 -e bash -c 'IFS= read -r -d "" words; (eval "exec $words") </dev/null 2>&1; printf "\0%s\n" $?'
  ) &
}

# For the services that follow. Go's runtime wakes every 20 microseconds, which is about what a wakeup takes here. And
# pods come first, since an agent that is kept waiting loses its links.
spare_the_processor() {
  export GOGC=400
  echo 2000000 >/proc/self/timerslack_ns
  mkdir /sys/fs/cgroup/services
  echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
  echo 15 >/sys/fs/cgroup/services/cpu.weight
  echo $$ >/sys/fs/cgroup/services/cgroup.procs
}

# within SECONDS COMMAND...: goes on without the command, since one that waits on a device cannot be killed.
within() {
  local deadline=$((SECONDS + $1))
  "${@:2}" &
  while [[ -e /proc/$! ]] && ((SECONDS < deadline)); do sleep 0.5; done
  [[ ! -e /proc/$! ]] || echo "shutdown: gave up on ${*:2}"
}

await_end_of_pods() { while grep -q 'populated 1' /sys/fs/cgroup/kubepods/cgroup.events; do sleep 0.5; done; }

# As systemd does with no graceful node shutdown: all containers are signalled at once, and each step has a limit.
shut_down() {
  set +e
  echo "shutdown: begins"
  sleep 1 # For the answer to the command that asked.
  kill -TERM -1
  within 30 await_end_of_pods
  kill -KILL -1
  within 30 umount --all --read-only --types ext4,xfs
  within 30 sync
  echo "shutdown: ends"
  poweroff -n -f
}

mount_kernel_filesystems
hostname "$node"
# Not nbd: Keelson must load that itself. There is no udev to load the others.
modprobe --all virtio_net overlay dm-flakey loop fuse nf_conntrack
configure_network "$node"
mount_data_disk
trap shut_down USR2
serve_commands
write_settings "$node"
# Memory pressure is left to the kernel, where the kubelet would evict the pod that causes it.
sed -i 's/memory.available: 100Mi/memory.available: 1Mi/' /run/settings/kubelet.yaml
spare_the_processor
start_containerd
start_kubelet "$node" --housekeeping-interval=1m
wait
