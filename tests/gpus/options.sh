#!/bin/bash
# SPDX-License-Identifier: MIT
# Checks the options that imitate common machines: those without SVM, peer access, a large BAR or
# the IPC ioctls.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"

card=mi210:cus=4

# expect_selftests GROUP runs the tests of tests/selftests/options.c whose names start with that.
expect_selftests() {
  local program=$build/tests/selftests/options filters
  mapfile -t filters < <("$program" -l 2>&1 | awk -v group="^$1_" '$NF ~ group { print "-t" $NF }')
  expect_status 0 "$program" "${filters[@]}"
  expect_match out '^# Totals: pass:[1-9][0-9]* fail:0 .* skip:0 '
}

# expect_workload NAME [ARG]...
expect_workload() {
  local program=$build/tests/workloads/$1
  [ -x "$program" ] || skip 'the HIP workloads are not built'
  expect_status 0 "$program" "${@:2}"
  expect_match out "^PASS $1: "
}

test_without_svm() {
  plug $card:svm=off $card
  expect_selftests half_svm
  plug $card:svm=off{,}
  expect_selftests no_svm
  expect_workload peer_copy
  expect_workload atomics_host
  expect_status 1 "$build/tests/workloads/managed"
  expect_match out '^FAIL managed: .*hipDeviceAttributeManagedMemory is 0'
}

test_without_peer_access() {
  plug $card:p2p=off $card
  expect_selftests no_p2p
  expect_workload peer_copy --no-access
}

test_a_hive_needs_neither_peer_access_over_pcie_nor_a_large_bar() {
  plug $card:hive=1:p2p=off:bar=small{,}
  expect_selftests hive
  expect_workload peer_copy
}

test_gfx8() {
  plug rx580 $card
  expect_selftests gfx8
}

test_with_a_small_bar() {
  plug $card:vram_mib=1024:bar=small $card:vram_mib=1024
  expect_selftests small_bar
  expect_equal "$(</sys/class/drm/card0/device/mem_info_vis_vram_total)" $((256 << 20))
  plug $card:bar=small{,}
  expect_workload peer_copy --no-access
}

test_without_the_ipc_ioctls() {
  plug $card:ipc=off $card
  expect_selftests no_ipc
  expect_workload vector_add
  expect_status 1 "$build/tests/workloads/ipc"
  # ROCm 6 hands out a handle all the same, and fails when that is opened.
  expect_match out '^FAIL ipc(: .*hipIpcGet| [(]importer[)]: .*hipIpcOpen)MemHandle'
}

test_without_all_four() {
  plug $card:svm=off:p2p=off:bar=small:ipc=off{,}
  expect_workload peer_copy --no-access
  expect_workload device_printf
}

test_what_differs_between_profiles() {
  plug w6800:cus=4 barcelo:bar=small:vram_mib=1048576
  expect_selftests profiles
  expect_status 0 "$build/tests/selftests/execute"
}

tap_main
