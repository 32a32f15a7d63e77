# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the tests of the packages, which take the build folder and the cache, and need root.

# Mounts end with the script.
[ -n "${OWN_MOUNTS:-}" ] || OWN_MOUNTS=1 exec unshare --mount "$0" "$@"

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

scripts=$(realpath "$here/../../scripts")
cache=$(realpath "${2:?usage: $0 BUILD CACHE}")
# A Debian 12 with build-essential and our Build-Depends, and nothing else. deb.sh makes it.
clean_root=$cache/debian12-clean
# shellcheck disable=SC2034 # used by the scripts that source this file
results=$build/install
copy=$results/copy

# Puts a throw-away copy of the clean root at $copy, in place of any earlier one.
copy_clean_root() {
  mkdir -p "$copy" "$copy.changes"
  ! mountpoint -q "$copy" || umount "$copy" "$copy.changes"
  mount -t tmpfs tmpfs "$copy.changes"
  mkdir "$copy.changes"/{upper,work}
  mount -t overlay overlay "$copy" \
    -o "lowerdir=$clean_root,upperdir=$copy.changes/upper,workdir=$copy.changes/work"
}

in_copy() {
  "$scripts/in-root" "$copy" env DEBIAN_FRONTEND=noninteractive "$@"
}
