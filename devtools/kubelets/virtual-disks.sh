#!/usr/bin/env bash
# Makes the kernel, initrd and disks of a virtual node from this machine's programs:  virtual-disks.sh NAME KERNEL_DIR
set -euo pipefail
# shellcheck source=devtools/kubelets/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=image/rootfs.sh
source "$scripts/../../image/rootfs.sh"
# shellcheck source=node-agent/src/test/guest/initrd.sh
source "$scripts/../../node-agent/src/test/guest/initrd.sh"
node=$1 kernel=$2 home=$state/$1

fill_root() {
  local plugin
  start_rootfs
  add_programs bash realpath containerd containerd-shim-runc-v2 ctr runc kubelet kube-proxy nft ip mount umount \
    modprobe dmsetup e2fsck perl
  for plugin in /usr/lib/cni/{ptp,host-local,loopback}; do
    add_file "$plugin" "$plugin"
    add_libraries_of "$plugin"
  done
  ln -s busybox "$rootfs/usr/bin/env"
  mkdir -p "$rootfs"/{dev,proc,sys,var/{lib/keelson,log},state/credentials}
  ln -s ../run "$rootfs/var/run"
  touch "$rootfs/etc"/{resolv.conf,hosts}
  openssl rand -hex 16 >"$rootfs/etc/machine-id"
  cp -r "$kernel/lib/modules" "$rootfs/usr/lib"
  cp -r "$scripts" "$rootfs/kubelets"
  cp "$state/credentials"/{server.crt,system:kube-proxy,"system:node:$node"} "$rootfs/state/credentials"
  install -D /dev/null "$rootfs/state/$node/kernel" # For is_virtual.
}

# make_disk FILE SIZE [OPTION...]: with nothing left for the guest to initialize.
make_disk() { mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0 "${@:3}" "$1" "$2" >/dev/null; }

mkdir -p "$home/log"
fill_root
make_disk "$home/root.img" 8G -d "$rootfs"
make_disk "$home/data.img" 8G
cp "$kernel"/boot/vmlinuz-* "$home/kernel"
write_initrd "$kernel" "$home/initrd" virtio_pci virtio_blk crc32c_generic ext4 <<END
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 -o noatime /dev/vda /root
/busybox mount --move /dev /root/dev
export PATH=/usr/bin:/busybox KEELSON_KUBELETS=/state
exec /busybox switch_root /root /kubelets/guest.sh $node
END
