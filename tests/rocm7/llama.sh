#!/bin/bash
# SPDX-License-Identifier: MIT
# llama.cpp must choose the same tokens on the GPU as on the CPU.

# shellcheck source=tests/rocm7/lib.sh
. "$(dirname "$0")/lib.sh"

# complete_text MODEL OPTION... always takes the likeliest token, and leaves the text in the file `out`.
complete_text() {
  expect_status 0 llama-completion --model "$1" --prompt 'no GPU here' --n-predict 48 \
    --temp 0 --no-conversation --no-display-prompt --verbose "${@:2}"
}

# expect_same_tokens MODEL OPTION...
expect_same_tokens() {
  complete_text "$@" --device none --n-gpu-layers 0
  expect_match err 'offloaded 0/3 layers'
  mv out cpu
  expect_equal "$(wc -w <cpu)" 48
  [ "$(xargs -n 1 <cpu | sort -u | wc -l)" -ge 16 ] || fail "the text is too dull to compare: $(<cpu)"

  complete_text "$@" --device ROCm0 --n-gpu-layers 99
  expect_match err 'offloaded 3/3 layers to GPU'
  expect_equal "$(<out)" "$(<cpu)"
}

test_single_precision() {
  random_model f32.gguf
  expect_same_tokens f32.gguf --flash-attn off
}

test_half_precision_with_flash_attention() {
  random_model f32.gguf
  llama-quantize f32.gguf f16.gguf F16
  expect_same_tokens f16.gguf --flash-attn on
}

tap_main
