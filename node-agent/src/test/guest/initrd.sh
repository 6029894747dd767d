# shellcheck shell=bash

# write_initrd KERNEL_DIR FILE MODULE...: its init loads the modules, and then runs the script on standard input, with
# /busybox and an empty /root. KERNEL_DIR is an unpacked Debian kernel package.
write_initrd() (
  image=$(echo "$1"/boot/vmlinuz-*)
  tree=$(mktemp -d)
  trap 'rm -rf "$tree"' EXIT
  mkdir "$tree"/{modules,root}
  cp "$(command -v busybox)" "$tree"
  {
    echo '#!/busybox sh'
    modprobe --dirname "$1" --set-version "${image##*/vmlinuz-}" --config /dev/null --show-depends --all "${@:3}" |
      sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++' |
      while read -r module; do
        name=/modules/$(basename "$module" .xz)
        if [[ $module == *.xz ]]; then busybox xzcat "$module"; else cat "$module"; fi >"$tree$name"
        # A module for a processor feature may refuse to load.
        echo "/busybox insmod $name 2>/dev/null"
      done
    cat
  } >"$tree/init"
  chmod +x "$tree/init"
  (cd "$tree" && find . | busybox cpio -o -H newc 2>/dev/null) >"$2"
)
