#!/usr/bin/env bash
# release.sh COMMIT: builds that commit's image and chart from the history, once, and prints their directory.
set -euo pipefail
root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../..

die() { echo "release: $*" >&2; exit 1; }

commit=$(git -C "$root" rev-parse --quiet --verify --end-of-options "${1:?the commit}^{commit}") ||
  die "commit $1 is not in this clone's history, so no upgrade from it can be tested. In a shallow clone, run: git fetch --unshallow"
packages=${XDG_CACHE_HOME:-$HOME/.cache}/keelson/release-$commit
mkdir -p "$packages"
exec 9<"$packages" && flock 9
if [[ ! -e $packages/built ]]; then
  tree=$(mktemp -d)
  trap 'rm -rf "$tree"' EXIT
  git -C "$root" archive "$commit" | tar -C "$tree" -x
  "$tree/dev" image 9<&-
  mv "$tree/target/keelson-image.tar" "$packages"
  helm package "$tree/charts/keelson" --destination "$packages"
  touch "$packages/built"
fi
echo "$packages"
