# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Shared by the scripts in this folder.

set -euo pipefail
shopt -s inherit_errexit || { echo "${0##*/}: this needs bash 4.4" >&2; exit 1; }
PATH=$PATH:/usr/sbin:/sbin

# shellcheck disable=SC2034 # used by the scripts that source this file
source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

step() {
  printf '==> %s\n' "$*" >&2
}

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# Holds an exclusive lock on a folder until the script ends.
lock_folder() {
  mkdir -p "$1"
  exec 9<"$1"
  flock 9
}

# Sets $scratch to a new folder inside $1, which is removed when the script exits. Results are made
# there and then renamed, so an interrupted script leaves nothing that looks finished.
make_scratch() {
  scratch=$(mktemp -d "$1/.partial.XXXXXX")
  chmod 755 "$scratch"
  trap 'rm -rf "$scratch"' EXIT
}

# Runs apt-get without questions, through sudo unless this is root.
apt_as_root() {
  local sudo=()
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || die "there is no sudo; run 'apt-get $*' as root"
    sudo=(sudo)
  fi
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qy -o Acquire::Retries=3 \
    -o Dpkg::Use-Pty=0 --no-install-recommends "$@"
}
