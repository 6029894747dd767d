#!/usr/bin/env bash
# A node: containerd, a kubelet and kube-proxy, on the host's programs but with their own /run, /dev and /var/lib.
#   node.sh wire|run NAME CONTROL_PID
set -euo pipefail
# shellcheck source=devtools/kubelets/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=devtools/kubelets/services.sh
source "$scripts/services.sh"
node=$2 control_pid=$3 home=$state/$2

wire() {
  plug_in "$node" "$control_pid" address "$(mac_of "$node")"
  configure_network "$node"
}

mount_directories() {
  mount -t tmpfs run /run
  write_settings "$node"
  mount --bind "$home/lib" /var/lib
  mount --bind "$home/log" /var/log
  touch /run/settings/resolv.conf
  [[ ! -e /etc/resolv.conf ]] || mount --bind /run/settings/resolv.conf /etc/resolv.conf
  if [[ ! -d /lib/modules ]]; then # The kubelet would make it for the agent, on the host.
    mkdir -p /run/overlay/{upper/modules,work}
    mount -t overlay -o "lowerdir=$(realpath /lib),upperdir=/run/overlay/upper,workdir=/run/overlay/work" overlay /lib
  fi
}

mount_cgroups() {
  local controllers
  mount -t tmpfs cgroup /sys/fs/cgroup
  while read -r controllers _; do
    mount --mkdir -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/${controllers#name=}"
  done <"$state/cgroups"
}

# Privileged pods get the node's devices, so the host's disks must not be among them.
mount_devices() {
  local minor
  mount --mkdir -t tmpfs -o mode=755 dev /run/dev
  cp -a /dev/{null,zero,full,random,urandom,tty,kmsg,fuse,loop-control,fd,stdin,stdout,stderr} /run/dev
  for minor in {0..127}; do mknod "/run/dev/loop$minor" b 7 "$minor"; done
  mkdir /run/dev/shm
  mount --mkdir -t devpts -o newinstance,ptmxmode=666 devpts /run/dev/pts
  ln -s pts/ptmx /run/dev/ptmx
  mount --move /run/dev /dev
}

# The kubelet sets these for the whole kernel unless it finds them set. It is shown files instead.
shield_kernel_settings() {
  local setting
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    echo "${setting#*=}" >"/run/settings/${setting##*/}"
    mount --bind "/run/settings/${setting##*/}" "/proc/sys/${setting%=*}"
  done
}

run() {
  cut -d' ' -f3 /proc/self/mountinfo >"$home/inherited-devices"
  hostname "$node"
  mount_directories
  mount_cgroups
  mount_devices
  shield_kernel_settings
  mount --make-rshared / # Among the node's pods: unshare has cut the tie to the host.
  start_containerd
  ctr --namespace k8s.io images import "$state/pause.tar"
  start_kubelet "$node"
  wait
}

case $1 in wire) wire ;; run) run ;; esac
