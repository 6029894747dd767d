#!/usr/bin/env bash
# The host's side of a virtual node: QEMU, in namespaces that plug into the bridge as any other node's do.
#   virtual.sh wire|run NAME CONTROL_PID
#   virtual.sh import NAME FILE...
#   virtual.sh ask COMMAND...
set -euo pipefail
# shellcheck source=devtools/kubelets/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=devtools/kubelets/services.sh
source "$scripts/services.sh"

wire() {
  plug_in "$1" "$2"
  ip link add switch up type bridge
  ip tuntap add guest mode tap
  ip link set eth0 master switch up
  ip link set guest master switch up
  ip address add "${guest_address%.*}.1/30" dev switch
}

# The data disk has a volatile cache, as a drive has: nbdkit keeps each write to itself until the guest flushes, so the
# end of this machine loses the rest. The host's own disk need not be synced for that.
run() {
  cd "$state/$1"
  rm -f data.sock
  TMPDIR=. nbdkit --foreground --unix data.sock --filter=cache --filter=fua file data.img \
    cache=writeback cache-min-block-size=4096 fuamode=discard &
  await test -S data.sock
  # One processor: where the host is busy, two spend most of their time waiting for each other.
  qemu-system-x86_64 -accel tcg -cpu Westmere -smp 1 -m 2G -nodefaults -display none -no-reboot \
    -chardev file,id=console,path=log/console.log,append=on -serial chardev:console \
    -kernel kernel -initrd initrd -append "console=ttyS0 loglevel=4 mitigations=off cryptomgr.notests nokaslr \
      norandmaps init_on_alloc=0 audit=0 apparmor=0 tsc=reliable no_timer_check nowatchdog" \
    -drive if=virtio,format=raw,cache=unsafe,file=root.img \
    -drive if=virtio,format=raw,file=nbd:unix:data.sock \
    -netdev tap,id=cable,ifname=guest,script=no,downscript=no -device "virtio-net-pci,netdev=cable,romfile=,mac=$(mac_of "$1")"
}

# Under emulation, the optimizing compiler and the verifier take more time than all that a test asks of an agent.
lighten_java() {
  local options
  while read -r options; do
    grep -q TieredStopAtLevel "$options" ||
      echo -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote >>"$options"
  done < <(find /var/lib/containerd/*.overlayfs -path '*/opt/keelson/*' -name '*.options')
}

# In namespaces of its own, while the machine is off.
import() {
  local file
  mount -t tmpfs run /run
  mount --mkdir -o loop "$state/$1/root.img" /run/root
  mount --bind /run/root/var/lib /var/lib
  mount --bind "$state/$1/log" /var/log
  write_settings "$1"
  start_containerd
  for file in "${@:2}"; do ctr --namespace k8s.io images import "$file"; done
  kill $! && wait
  lighten_java
  umount /var/lib /run/root
}

# Runs a command in the guest, with no input. The answer ends with a NUL and the command's status.
ask() {
  local output status
  exec 3<>"/dev/tcp/$guest_address/23"
  printf '%s\0' "${*@Q}" >&3
  if ! { IFS= read -r -d '' output && read -r status; } <&3; then die "the virtual node ended before it answered."; fi
  printf %s "$output"
  return "$status"
}

case $1 in wire | run | import | ask) "$@" ;; esac
