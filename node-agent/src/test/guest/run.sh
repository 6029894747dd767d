#!/usr/bin/env bash
# run.sh KERNEL_DIR COMMAND...: runs a command as root in a QEMU guest, and prints the console.
# KERNEL_DIR is an unpacked Debian kernel package. The guest has no network, sees this machine's files read-only, and
# can write to /run. It is emulated, so it needs neither root nor KVM.
set -euo pipefail
kernel=$1
shift
image=$(echo "$kernel"/boot/vmlinuz-*)
initrd=$(mktemp -d)
trap 'rm -rf "$initrd" "$initrd.cpio"' EXIT
mkdir "$initrd"/{modules,root}
cp "$(command -v busybox)" "$initrd"

# Not nbd: the agent must load that itself.
modprobe --dirname "$kernel" --set-version "${image##*/vmlinuz-}" --config /dev/null --show-depends --all \
  virtio_pci 9pnet_virtio 9p crc32c_generic ext4 xfs | sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++' |
  while read -r module; do
    cp "$module" "$initrd/modules"
    basename "$module"
  done >"$initrd/order"

printf '%q ' env "PATH=/usr/sbin:/usr/bin:/sbin:/bin" "MODPROBE_OPTIONS=-d \"$kernel\"" "$@" >"$initrd/command"
cat >"$initrd/init" <<'END'
#!/busybox sh
# A module for a processor feature may refuse to load.
while read -r module; do /busybox insmod "/modules/$module" 2>/dev/null; done </order
/busybox mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose root /root
/busybox mount -t proc proc /root/proc
/busybox mount -t sysfs sys /root/sys
/busybox mount -t devtmpfs dev /root/dev
/busybox mount -t tmpfs -o size=90% run /root/run
/busybox ip link set lo up
/busybox chroot /root /bin/bash -c "$(/busybox cat /command)"
status=$?
[ $status = 0 ] || /busybox dmesg | /busybox tail -n 40
echo "guest status: $status"
/busybox poweroff -n -f
END
chmod +x "$initrd/init"
(cd "$initrd" && find . | busybox cpio -o -H newc 2>/dev/null) >"$initrd.cpio"

timeout --foreground 900 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 1G -nodefaults -display none -serial stdio \
  -no-reboot -kernel "$image" -initrd "$initrd.cpio" -append "console=ttyS0 loglevel=1 panic=-1 mitigations=off cryptomgr.notests" \
  -virtfs local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap </dev/null
