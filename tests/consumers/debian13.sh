#!/bin/bash
# SPDX-License-Identifier: MIT
# Debian 13's ROCr, tools, HIP and OpenCL.

# shellcheck source=tests/consumers/lib.sh
. "$(dirname "$0")/lib.sh"

test_rocminfo_loads_the_thunk_that_was_chosen() {
  expect_status 0 debian13 LD_DEBUG=files rocminfo
  expect_match out 'Name: +gfx90a'
  expect_match err "calling init: ${LD_LIBRARY_PATH:+/mnt}${LD_LIBRARY_PATH:-/lib/.*}/libhsakmt"
}

test_rocm_smi_shows_the_card() {
  expect_status 0 debian13 rocm-smi
  expect_match out '^0 .* 1700Mhz +1600Mhz '
  expect_status 0 debian13 rocm-smi --showid --showmeminfo vram
  expect_match out 0x740f
  expect_match out "Total Memory.* $((65520 << 20))"
}

test_hip_programs_pass() {
  local name
  for name in vector_add scratch_calls device_printf managed ipc fault host_register textures; do
    expect_pass debian13/$name
  done
}

test_clinfo_finds_shared_virtual_memory() {
  expect_status 0 debian13 clinfo
  expect_match out 'Device Name +gfx90a'
  expect_match out 'Fine-grained buffer sharing +Yes'
}

test_an_opencl_kernel_follows_the_pointers_of_the_host() {
  expect_pass debian13/opencl_svm
}

test_hip_refuses_printf_without_atomics_and_the_doctor_says_why() {
  plug mi210:root=old
  ! debian13 AMD_LOG_LEVEL=1 "$programs/debian13/device_printf" &>out || fail "it passed: $(<out)"
  expect_match out 'atomics not enabled, hostcall not supported'
  kfdctl doctor >out || true
  expect_match out 'printf'
  expect_match out 'root port'
}

tap_main
