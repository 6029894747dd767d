# shellcheck shell=bash
# Puts a container image together from this machine's own programs, with no Docker and no registry.
# Source it, fill $rootfs, and call write_image.

umask 022
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rootfs=$scratch/rootfs

die() { echo "image: $*" >&2; exit 1; }
locate() { type -P "$1" || die "$1 is not installed. Use ./dev, which installs it."; }

# Libraries all go into /usr/lib, which every distribution's loader searches under one of these names.
start_rootfs() {
  local applet
  mkdir -p "$rootfs"/{usr/{bin,lib},busybox,etc,run,var}
  mkdir -m 1777 "$rootfs/tmp"
  ln -s usr/bin "$rootfs/bin"
  ln -s usr/bin "$rootfs/sbin"
  ln -s bin "$rootfs/usr/sbin"
  ln -s usr/lib "$rootfs/lib"
  ln -s usr/lib "$rootfs/lib64"
  ln -s lib "$rootfs/usr/lib64"
  ln -s ../proc/self/mounts "$rootfs/etc/mtab"
  printf '%s\n' root:x:0:0::/:/bin/sh user:x:65532:65532::/:/bin/sh >"$rootfs/etc/passwd"
  printf '%s\n' root:x:0: user:x:65532: >"$rootfs/etc/group"
  # BusyBox's own shell would prefer its applets to the real mount and losetup.
  add_programs busybox dash
  ln -s dash "$rootfs/usr/bin/sh"
  for applet in $(busybox --list); do ln -s ../usr/bin/busybox "$rootfs/busybox/$applet"; done
}

# add_programs NAME...
add_programs() {
  local name file
  for name; do
    file=$(locate "$name")
    add_file "$file" "/usr/bin/${name##*/}"
    add_libraries_of "$file"
  done
}

# add_libraries_of FILE...: but not those that are in the image already.
add_libraries_of() {
  local library
  while read -r library; do
    [[ $library == "$rootfs"/* || -e $rootfs/usr/lib/${library##*/} ]] || add_file "$library" "/usr/lib/${library##*/}"
  done < <(ldd "$@" 2>/dev/null | sed -nE 's|^\t(.* => )?(/.*) \(0x.*|\2|p' | sort -u)
}

# add_file SOURCE PATH_IN_IMAGE
add_file() {
  install -D -m "$([[ -x $1 ]] && echo 755 || echo 644)" "$1" "$rootfs$2"
  realpath "$1" >>"$scratch/sources"
}

# Names the packages that the files came from, with their licences, where the machine can tell.
add_package_notices() {
  local package
  command -v dpkg-query >/dev/null || return 0
  mkdir -p "$rootfs/usr/share/doc"
  # dpkg may know a file by its name from before /usr was merged.
  for package in $(sed 'p; s|^/usr||' "$scratch/sources" | xargs -d '\n' dpkg-query --search 2>/dev/null |
    grep -v '^diversion' | cut -d: -f1 | sort -u); do
    dpkg-query --show "$package" >>"$rootfs/usr/share/doc/packages"
    [[ ! -e /usr/share/doc/$package/copyright ]] ||
      install -D -m 644 "/usr/share/doc/$package/copyright" "$rootfs/usr/share/doc/$package/copyright"
  done
}

architecture() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) die "there is no image for $(uname -m): only for x86_64 and aarch64." ;;
  esac
}

# write_image NAME:TAG COMMAND_AS_JSON FILE: in the format of `docker save`.
write_image() {
  local architecture digest
  architecture=$(architecture)
  tar -C "$rootfs" --sort=name --mtime=@1 --owner=0 --group=0 --numeric-owner -cf "$scratch/layer.tar" .
  digest=$(sha256sum <"$scratch/layer.tar")
  cat >"$scratch/config.json" <<END
{"architecture": "$architecture", "os": "linux",
 "config": {"Env": ["PATH=/opt/java/bin:/usr/bin:/busybox", "LC_ALL=C.UTF-8"], "Cmd": $2},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}}
END
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$1\"], \"Layers\": [\"layer.tar\"]}]" >"$scratch/manifest.json"
  mkdir -p "$(dirname "$3")"
  tar -C "$scratch" --mtime=@1 --owner=0 --group=0 -cf - manifest.json config.json layer.tar >"$3.draft"
  mv "$3.draft" "$3"
}
