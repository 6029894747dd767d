#!/usr/bin/env bash
# Builds an image for the tests, named localhost/keelson-KIND:test:  test-image.sh pause|workload FILE
set -euo pipefail
# shellcheck source=image/rootfs.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../image/rootfs.sh"

# PostgreSQL finds its parts relative to its programs, so they keep their places.
add_postgres() {
  local bin libraries file
  bin=$(dirname "$(realpath "$(locate postgres)")")
  libraries=$("$bin/pg_config" --pkglibdir)
  for file in "$bin"/{postgres,initdb,psql,pgbench,pg_isready,pg_amcheck}; do
    add_file "$file" "$file"
    add_libraries_of "$file"
    [[ $bin == /usr/bin ]] || ln -s "$file" "$rootfs/usr/bin"
  done
  for file in "$libraries"/{plpgsql,dict_snowball,amcheck}.so; do add_file "$file" "$file"; done
  mkdir -p "$rootfs$("$bin/pg_config" --sharedir)"
  for file in "$("$bin/pg_config" --sharedir)"/{*.{bki,sql,txt,sample},extension,timezonesets,tsearch_data}; do
    cp -rL "$file" "$rootfs$file"
  done
}

start_rootfs
case ${1:-} in
  pause) ;;
  workload) add_postgres; add_programs cp ;;
  *) die "name the image to build: pause or workload." ;;
esac
write_image "localhost/keelson-$1:test" '["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]' "${2:?the file to write}"
