# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Shared by the scripts in this folder.

set -euo pipefail
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin

# shellcheck disable=SC2034 # used by the scripts that source this file
{
  source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
  source_package=linux-source-6.12
}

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

# Sets $scratch to a new folder inside $1 that goes away when the script ends. Results are made
# there and then renamed, so an interrupted script leaves nothing that looks finished.
make_scratch() {
  scratch=$(mktemp -d "$1/.partial.XXXXXX")
  chmod 755 "$scratch"
  trap 'rm -rf "$scratch"' EXIT
}

# Downloads Debian packages into $scratch without installing them.
download_packages() {
  (cd "$scratch" && apt-get -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 download "$@") ||
    die "cannot download $*; run 'apt-get update' as root and try again"
}
