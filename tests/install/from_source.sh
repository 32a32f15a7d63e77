#!/bin/bash
# SPDX-License-Identifier: MIT
# A user runs `make install`, and deletes the checkout. Needs root, to hide it instead.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

checkout=$(realpath "$here/../..")
cache=${2:?usage: $0 BUILD CACHE}

without_checkout() {
  # shellcheck disable=SC2016 # the inner shell expands this
  unshare --mount sh -c 'mount -t tmpfs none "$1" && mount -t tmpfs none "$0" && shift && exec "$@"' \
    "$checkout" "$build" "$@"
}

test_qemu_gets_a_kernel_and_the_module_without_the_checkout_or_dkms() {
  local configured prefix
  configured=$(sed -n 's/^CMAKE_INSTALL_PREFIX:PATH=//p' "$build/CMakeCache.txt")
  prefix=stage$configured
  make -C "$checkout" install BUILD="$build" CACHE="$cache" PREFIX="$configured" DESTDIR="$PWD/stage"
  rm -r "$prefix/src"
  export XDG_CACHE_HOME=$PWD/cache
  local run=(without_checkout "$prefix/bin/kfdctl" run --vm --accel tcg --cpus 1 --timeout 600 --)
  expect_status 0 "${run[@]}" rocminfo
  expect_match out gfx90a
  expect_match err 'fetching Debian'
  expect_status 0 "${run[@]}" "$prefix/bin/kfdtest" --gtest_filter='Aql.*'
  expect_match out 'PASSED +\] [1-9]'
  expect_equal "$(<err)" ''
}

tap_main
