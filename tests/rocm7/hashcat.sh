#!/bin/bash
# SPDX-License-Identifier: MIT
# rocminfo and clinfo on ROCm 7, and hashcat through OpenCL and through HIP.

# shellcheck source=tests/rocm7/lib.sh
. "$(dirname "$0")/lib.sh"

test_rocminfo_and_clinfo_show_the_gpu() {
  expect_status 0 rocminfo
  expect_match out 'Name: +gfx90a'
  expect_status 0 clinfo
  expect_match out 'Device Name +gfx90a'
}

# expect_cracked API OPTION... uses the example of an MD5 hash from hashcat's documentation.
expect_cracked() {
  local hash=8743b52063cd84097a65d1633f5c74f5
  XDG_DATA_HOME=$PWD expect_status 0 hashcat --hash-type 0 --attack-mode 3 "${@:2}" $hash 'hash?l?l?l'
  grep -A 2 "$1 API (" out >device
  expect_match device 'Device #01: AMD Instinct MI210, [0-9]'
  expect_match out 'Finished self-test'
  expect_no_match err 'self-test'
  expect_match out "$hash:hashcat"
}

# Where hashcat finds both, it takes HIP.
test_hashcat_passes_its_self_test_and_cracks_a_hash_through_opencl() {
  expect_cracked OpenCL --backend-ignore-hip
}

test_hashcat_does_the_same_through_hip() {
  expect_cracked HIP
}

tap_main
