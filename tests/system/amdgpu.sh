#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs inside a guest that has Linux's own driver, and so a KFD without GPUs.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

test_the_driver_is_that_of_linux() {
  test -c /dev/kfd -a -d /sys/module/amdgpu -a ! -e /sys/module/kfdkit_amdgpu
}

test_the_inspectors_read_its_sysfs() {
  expect_status 0 kfdctl topology --json
  expect_json '[.nodes[] | [.kind, .properties.cpu_cores_count]]' "[[\"cpu\",$(nproc)]]"
  expect_status 0 kfdctl ps --json 7</dev/kfd
  expect_json '[.processes[].pasid > 0]' '[true]'
  expect_status 2 kfdctl doctor --json
  expect_check driver ok 'KFD is loaded'
  expect_check pci unknown 'no AMD GPU'
}

tap_main
