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

test_our_module_loads_beside_it_and_only_run_shows_that() {
  kfdctl guest modprobe configfs
  mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
  insmod "$build/lib/kfdkit/modules/$(uname -r)/kfdkit_amdgpu.ko" gpus=mi210
  test -c /dev/kfdkit -a ! -L /sys/module/amdgpu
  expect_status 0 kfdctl run -- kfdctl run -- "$build/examples/dispatch"
  expect_status 0 kfdctl run -- rocminfo
  expect_match out gfx90a
  expect_status 0 kfdctl gpu list --json
  expect_json '[.gpus[].node]' '[1]'

  expect_status 0 kfdctl topology --json
  expect_json '[.nodes[].kind]' '["cpu"]'
  expect_status 0 rocminfo
  expect_no_match out gfx90a
}

test_an_ordinary_user_gets_our_module_too() {
  chmod a+rw /dev/kfdkit /dev/dri/renderD*
  expect_status 0 kfdctl run -- nsenter --mount=/proc/$$/ns/mnt \
    setpriv --reuid 65534 --regid 65534 --clear-groups kfdctl run -- "$build/examples/dispatch"
}

tap_main
