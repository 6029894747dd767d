#!/usr/bin/env bash
# Builds Keelson's image from the jars that are built:  build.sh FILE [--push REPOSITORY[:TAG] [--plain-http]]
set -euo pipefail
root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/..
# shellcheck source=image/rootfs.sh
source "$root/image/rootfs.sh"

modules=java.base,java.logging,java.management,java.naming,java.net.http,java.sql,jdk.httpserver,jdk.management
modules+=,jdk.net,jdk.unsupported
version=$(sed -n 's/^appVersion: //p' "$root/charts/keelson/Chart.yaml")
repository=$(sed -n 's/^  repository: //p' "$root/charts/keelson/values.yaml")

add_java() {
  "${JAVA_HOME:?}/bin/jlink" --output "$rootfs/opt/java" --add-modules "$modules" --strip-java-debug-attributes \
    --no-man-pages --no-header-files --generate-cds-archive >/dev/null
  rm -f "$rootfs"/opt/java/lib/server/classes_nocoops*.jsa # For heaps beyond 32 GiB.
  # The originals, since a JDK may find its libraries by their place relative to it.
  local library
  for library in "$rootfs"/opt/java/lib/*.so "$rootfs/opt/java/lib/server/libjvm.so"; do
    ldd "$JAVA_HOME/${library#"$rootfs/opt/java/"}" &>/dev/null || continue
    add_libraries_of "$JAVA_HOME/${library#"$rootfs/opt/java/"}"
  done
  for library in "$rootfs"/opt/java/lib/{,server/}*.so; do rm -f "$rootfs/usr/lib/${library##*/}"; done
  # Without a UTF-8 locale, Java cannot open every path.
  [[ ! -d /usr/lib/locale/C.utf8 ]] || cp -rL --parents /usr/lib/locale/C.utf8 "$rootfs"
}

# add_module MODULE NAME: a library that the operator has too is stored once.
add_module() {
  local home=$rootfs/opt/keelson/$2 library twin
  install -D -m 644 -t "$home" "$root/$1/target/keelson-$2.jar"
  mkdir "$home/lib"
  for library in "$root/$1"/target/lib/*.jar; do
    twin=$rootfs/opt/keelson/operator/lib/${library##*/}
    if cmp -s "$library" "$twin"; then ln "$twin" "$home/lib"; else install -m 644 "$library" "$home/lib"; fi
  done
}

archive_agent_classes() {
  local home=$rootfs/opt/keelson/agent
  find "$rootfs/opt" -exec touch --no-dereference --date=@1 {} +
  mkdir "$scratch/kubelet"
  "$root/image/archive-classes.sh" "$rootfs/opt/java/bin/java" "$home/jvm.options" "$home/keelson-agent.jar" \
    "$home/classes.jsa" --metrics-address=127.0.0.1:0 --kubelet-dir="$scratch/kubelet" --device-driver=fuse
  # The JVM would log as errors that it cannot also use its archive of modules.
  [[ ! -e $home/classes.jsa ]] || echo -XX:SharedArchiveFile=/opt/keelson/agent/classes.jsa -Xlog:cds=off >>"$home/jvm.options"
}

# An xfsprogs that lacks this file, or rejects it as Debian 12's does, has defaults that Linux 5.15 mounts.
add_xfs_options() {
  local options=/usr/share/xfsprogs/mkfs/lts_5.15.conf
  truncate --size=1G "$scratch/xfs"
  if mkfs.xfs -N -c "options=$options" "$scratch/xfs" &>/dev/null; then add_file "$options" /opt/keelson/mkfs.xfs.conf; fi
}

build() {
  start_rootfs
  add_programs mount umount losetup blkid fstrim mkfs.ext4 e2fsck resize2fs mkfs.xfs xfs_growfs modprobe
  add_file /etc/mke2fs.conf /etc/mke2fs.conf
  add_xfs_options
  add_java
  add_module operator operator
  add_module node-agent agent
  install -m 644 "$root/node-agent/jvm.options" "$rootfs/opt/keelson/agent"
  install -m 644 "$root/LICENSE" "$rootfs/opt/keelson"
  archive_agent_classes
  add_package_notices
  write_image "$repository:$version" '["java", "-jar", "/opt/keelson/operator/keelson-operator.jar", "--help"]' "$file"
  echo "Wrote $file ($(du -m "$file" | cut -f1) MiB): $repository:$version for linux/$(architecture)"
}

push() {
  [[ ${destination##*/} == *:* ]] || destination+=:$version
  skopeo --insecure-policy copy --quiet "${transport[@]}" docker-archive:/dev/stdin "docker://$destination" <"$file" ||
    die "could not push to $destination. If the registry wants a login, run skopeo login or docker login first." \
      "If it has no TLS, add --plain-http."
  echo "Pushed $destination. Install with: --set image.repository=${destination%:*} --set-string image.tag=${destination##*:}"
}

file=${1:?the file to write} destination='' transport=()
shift
while (($#)); do
  case $1 in
    --push=*) set -- --push "${1#*=}" "${@:2}"; continue ;;
    --push)
      destination=${2:-}
      # A name with no host would mean a public registry that the user never named.
      [[ $destination =~ ^(localhost|[[:alnum:]][^/]*[.:][^/]*)/[a-z0-9][a-z0-9._/-]*(:[[:alnum:]_][[:alnum:]._-]*)?$ ]] ||
        die "--push takes HOST/NAME[:TAG] with NAME in lower case, such as registry.example/keelson, not \"$destination\"."
      shift ;;
    --plain-http) transport=(--dest-tls-verify=false) ;;
    *) die "unknown option $1. Usage: ./dev image [--push HOST/NAME[:TAG] [--plain-http]]" ;;
  esac
  shift
done
[[ $destination || ${#transport[@]} == 0 ]] || die "--plain-http goes with --push."
build
[[ -z $destination ]] || push
