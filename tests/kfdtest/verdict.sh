#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage, as the root of a guest with one GPU: KFDCTL=PATH verdict.sh KFDTEST
#
# A run of kfdtest that tests nothing must fail, and say why.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

kfdtest=$1

# expect_nothing_tested REASON COMMAND [ARG]...
expect_nothing_tested() {
  expect_status 1 "${@:2}"
  expect_match err "^kfdtest: FAILED, because nothing was tested: $1"
}

# locked_out_of DEVICE runs kfdtest without permission to open that device.
locked_out_of() {
  local mode status=0
  mode=$(stat -c %a "$1")
  chmod 0 "$1"
  setpriv --bounding-set=-dac_override "$kfdtest" || status=$?
  chmod "$mode" "$1"
  return "$status"
}

test_one_case_that_passes_is_enough() {
  expect_status 0 "$kfdtest" --gtest_filter='Topology.*:Peers.*'
  expect_match out SKIPPED
}

test_a_filter_that_matches_nothing() {
  expect_nothing_tested "no case matches the filter 'Typo" "$kfdtest" --gtest_filter='Typo.*'
}

test_only_skipped_cases() {
  expect_nothing_tested 'every selected case was skipped' "$kfdtest" --gtest_filter='Peers.*'
}

test_no_permission_for_the_driver() {
  expect_nothing_tested 'cannot open /dev/kfd: Permission denied' locked_out_of /dev/kfd
}

test_no_permission_for_the_gpu() {
  expect_nothing_tested 'the driver has no GPU' locked_out_of /dev/dri/renderD128
  expect_match err '^hsakmt: hiding the GPU .*renderD128.*EACCES'
}

test_no_driver() {
  "$KFDCTL" guest unload
  expect_nothing_tested 'cannot open /dev/kfd: No such' "$kfdtest"
  expect_status 0 "$kfdtest" --gtest_list_tests
  expect_status 0 "$kfdtest" --help
}

tap_main
