#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: examples.sh BUILD
#
# Runs the examples in a guest, with the thunk that the guest was given.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

examples=$(realpath "${1:?usage: $0 BUILD}")/examples

# expect_output EXAMPLE LINE
expect_output() {
  expect_status 0 "$examples/$1"
  expect_equal "$(cat out err)" "$2"
}

test_pm4() {
  expect_output dispatch 'node 1 says that 63 * 63 is 3969'
}

test_aql() {
  expect_output aql 'node 1 says that 63 * 63 is 3969'
}

test_sdma() {
  expect_output sdma 'node 1 has reversed a page, which now starts with 1023'
}

test_shared_virtual_memory() {
  expect_output svm "node 1 has changed $((127 * 4096)) bytes of memory from malloc()"
}

test_each_says_why_a_call_failed() {
  local name
  for name in aql dispatch sdma svm; do
    expect_status 1 unshare --mount sh -c "mount -t tmpfs none /dev && exec '$examples/$name'"
    expect_match err '^hsaKmtOpenKFD.. failed: HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED ./dev/kfd '
  done
}

tap_main
