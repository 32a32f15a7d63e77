# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The scripts here run in a guest, in Debian sid, and take the build folder as their argument.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

PATH=$(realpath "${1:?usage: $0 BUILD}")/tests/rocm7:/usr/bin
# The home folder is read-only, and programs would keep their compiled kernels there.
XDG_CACHE_HOME=$(mktemp -d)
export XDG_CACHE_HOME
