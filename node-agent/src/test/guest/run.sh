#!/usr/bin/env bash
# run.sh KERNEL_DIR COMMAND...: runs a command as root in a QEMU guest, and prints the console.
# KERNEL_DIR is an unpacked Debian kernel package. The guest has no network, sees this machine's files read-only, and
# can write to /run. It is emulated, so it needs neither root nor KVM.
set -euo pipefail
# shellcheck source=node-agent/src/test/guest/initrd.sh
source "$(dirname "${BASH_SOURCE[0]}")/initrd.sh"
kernel=$1
shift
initrd=$(mktemp)
trap 'rm -f "$initrd"' EXIT
command=$(printf '%q ' env "PATH=/usr/sbin:/usr/bin:/sbin:/bin" "MODPROBE_OPTIONS=-d \"$kernel\"" "$@")

# Not nbd: the agent must load that itself.
{ echo "command=${command@Q}"; cat <<'END'; } | write_initrd "$kernel" "$initrd" virtio_pci 9pnet_virtio 9p crc32c_generic ext4 xfs
/busybox mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose root /root
/busybox mount -t proc proc /root/proc
/busybox mount -t sysfs sys /root/sys
/busybox mount -t devtmpfs dev /root/dev
/busybox mount -t tmpfs -o size=90% run /root/run
/busybox ip link set lo up
/busybox chroot /root /bin/bash -c "$command"
status=$?
[ $status = 0 ] || /busybox dmesg | /busybox tail -n 40
echo "guest status: $status"
/busybox poweroff -n -f
END

timeout --foreground 900 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 1G -nodefaults -display none -serial stdio \
  -no-reboot -kernel "$kernel"/boot/vmlinuz-* -initrd "$initrd" -append "console=ttyS0 loglevel=1 panic=-1 mitigations=off cryptomgr.notests" \
  -virtfs local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap </dev/null
