# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Every script here runs in a guest, and takes the build folder and the cache as its arguments.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/../gpus/lib.sh"

root=${2:?usage: $0 BUILD CACHE}/debian13
programs=/mnt$build/tests/consumers

# Runs a command in Debian 13, with the thunk that `kfdctl run` has chosen.
debian13() {
  "$here/../../scripts/in-root" "$root" env ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=/mnt$LD_LIBRARY_PATH"} \
    ${HSA_TOOLS_LIB:+"HSA_TOOLS_LIB=/mnt$HSA_TOOLS_LIB"} "$@"
}

# expect_pass FOLDER/NAME [VARIABLE=VALUE]...
expect_pass() {
  expect_status 0 debian13 "${@:2}" "$programs/$1"
  expect_match out "^PASS ${1#*/}: "
}
