// SPDX-License-Identifier: MIT
// Finding out about the ROCr that has loaded libdtif.so.
#pragma once

#include <cstdint>
#include <span>

namespace hsakmt {

// Fails unless `code` is an address in a ROCr whose structures and calls this library knows.
// Returns the memory of that ROCr's zero-initialised variables, its section .bss.
std::span<volatile uint8_t> variables_of_supported_rocr(const void* code);

}  // namespace hsakmt
