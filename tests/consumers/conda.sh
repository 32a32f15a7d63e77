#!/bin/bash
# SPDX-License-Identifier: MIT
# conda-forge's ROCr and HIP, which have AMD's thunk built in. The code objects have version 5.

# shellcheck source=tests/consumers/lib.sh
. "$(dirname "$0")/lib.sh"

for name in vector_add scratch_calls device_printf managed ipc fault host_register textures; do
  tap_case $name expect_pass conda/$name
done

expect_virtual_memory() {
  plug mi210 mi210
  expect_pass conda/virtual_memory
}

tap_case virtual_memory expect_virtual_memory

expect_refusal() {
  expect_error_line 'has a thunk built in' \
    kfdctl run --thunk ours --env LD_LIBRARY_PATH="$1/conda/lib" -- rocminfo
}

tap_case '--thunk ours says that it cannot' expect_refusal "$(realpath "$2")"
tap_finish
