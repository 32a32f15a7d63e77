// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace kfdkit::isa::test {

inline constexpr unsigned kKernelInputs = 8;
inline constexpr unsigned kKernelOutputs = 96;

// Source for both the GPU and the host, of functions k0, k1... whose every result is defined:
//
//   on the GPU   kN(const u64* varying, const u64* uniform, u64* out), a kernel
//   on the host  kN(const u64* varying, const u64* uniform, u64* out), for one work-item
//
// A work-item has kKernelInputs of `varying` and kKernelOutputs of `out`, and all share `uniform`.
std::string random_kernels(uint64_t seed, unsigned count);

// Bits that are often at an edge, when read as any integer or floating-point type.
uint64_t edgy_bits(std::mt19937_64& random);

}  // namespace kfdkit::isa::test
