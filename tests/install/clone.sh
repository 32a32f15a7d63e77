#!/bin/bash
# SPDX-License-Identifier: MIT
# A user clones the last commit, installs it, and deletes the clone.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

test_a_guest_runs_without_the_source_tree() {
  git clone -q "file://$(realpath "$here/../..")" clone
  make -C clone install PREFIX="$PWD/prefix"
  rm -rf clone
  export XDG_CACHE_HOME=$PWD/cache
  local run=(prefix/bin/kfdctl run --vm --accel tcg --cpus 1 --timeout 600 --)
  expect_status 0 "${run[@]}" rocminfo
  expect_match out gfx90a
  expect_match err 'fetching Debian'
  expect_status 0 "${run[@]}" prefix/bin/kfdtest --gtest_filter='Aql.*'
  expect_match out 'PASSED +\] [1-9]'
  expect_equal "$(<err)" ''
}

tap_main
