#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: dtif.sh BUILD
#
# Runs under `kfdctl run --thunk ours`, and compares ROCr on our libdtif.so with the same ROCr on its
# built-in thunk.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

idle_runtime=$(realpath "${1:?usage: $0 BUILD}")/tests/rocm7/idle_runtime

# rocminfo reads HSA_ENABLE_DTIF too. It then has another first line, and leaves out some of these.
comparable() {
  tail -n +2 "$1" | grep -vE 'ASIC Revision|WatchPts|Max Clock Freq.*: +0 '
}

# expect_same_rocminfo [VARIABLE=VALUE]...
expect_same_rocminfo() {
  env -u HSA_ENABLE_DTIF -u HSA_TOOLS_LIB "$@" rocminfo >built-in
  expect_status 0 env LD_DEBUG=files LD_DEBUG_OUTPUT=loader "$@" rocminfo
  expect_match loader.* 'calling init: .*/libdtif[.]so'
  expect_no_match err hsakmt:
  diff <(comparable built-in) <(comparable out)
}

test_rocminfo_is_the_same() {
  expect_same_rocminfo
  expect_match out 'Name: +gfx90a'
  expect_match out 'Name: +gfx1030'
}

# The nodes are the CPU, the two dies of the mi250x, and the w6800.
test_an_override_has_the_same_effect() {
  expect_same_rocminfo HSA_OVERRIDE_GFX_VERSION_3=10.3.1
  expect_match out 'amdhsa--gfx1031'
}

test_rocr_has_interrupts_unless_the_user_turns_them_off() {
  expect_status 0 "$idle_runtime"
  expect_no_match err hsakmt:
  expect_status 1 env HSA_ENABLE_INTERRUPT=0 "$idle_runtime"
  expect_match out 'a thread spins'
  expect_no_match err hsakmt:
}

test_a_child_that_turns_libdtif_off_is_stopped() {
  expect_error_line 'has changed HSA_ENABLE_DTIF' env HSA_ENABLE_DTIF=0 "$idle_runtime"
}

tap_main
