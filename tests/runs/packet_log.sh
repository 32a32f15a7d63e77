#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: packet_log.sh WORKLOADS
#
# Runs HIP programs from the folder WORKLOADS, in a guest with --log-packets. All that their runtime
# submits must be decoded, and none of it may draw a warning.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

workloads=$(realpath "${1:?usage: $0 WORKLOADS}")

test_every_packet_of_a_runtime_is_decoded() {
  local name
  for name in vector_add streams_events scratch_calls; do
    expect_status 0 "$workloads/$name"
    sed -En 's/^kfd-engined: pid [0-9]+, queue [0-9]+: //p' err >>log
  done
  expect_equal "$(grep -Ev '^(AQL|PM4|SDMA) [A-Z0-9_]+ at .*: [a-z_]+=' log)" ''
  expect_no_match log ' header='
  expect_match log '^AQL KERNEL_DISPATCH at ring offset .*: kernel=[^ ]*add.* grid=[0-9]+x1x1 '
  expect_match log '^AQL BARRIER_AND '
  expect_match log '^PM4 ACQUIRE_MEM at offset 0x0 of the indirect buffer '
  expect_match log "^SDMA COPY_LINEAR .* bytes=$((300007 * 4)) "
}

tap_main
