// SPDX-License-Identifier: MIT
//
// Lane functions that treat a dword as several small integers: dot products, sums of absolute
// differences, and packing with saturation.
#pragma once

#include <cstdlib>

#include "engine/isa/ops/bits.h"

namespace kfdkit::isa::KFDKIT_PATH {

// Multiplies the kWidth-bit elements of a and b, and adds the products to c in the type Sum.
template <class T, unsigned kWidth, class Sum = T>
Sum dot_product(T a, T b, T c) {
  std::make_unsigned_t<Sum> sum = c;
#pragma GCC unroll 8
  for (unsigned at = 0; at < 32; at += kWidth)
    sum += bit_field(a, at, kWidth) * bit_field(b, at, kWidth);
  return sum;
}
template <class T, unsigned kWidth>
T dot_product_saturating(T a, T b, T c) {
  return saturate<T>(dot_product<T, kWidth, Doubled<T>>(a, b, c));
}

// The lowest bit of each byte of `round` makes that byte's average round up.
inline u32 average_bytes(u32 a, u32 b, u32 round) {
  u32 result = 0;
  for (unsigned at = 0; at < 32; at += 8)
    result |= (bit_field(a, at, 8) + bit_field(b, at, 8) + bit_field(round, at, 1)) / 2 << at;
  return result;
}

// The sum of absolute differences (SAD) of the kWidth-bit elements. kMasked leaves out the elements
// where the reference is zero.
template <unsigned kWidth, bool kMasked>
u64 absolute_differences(u32 a, u32 reference) {
  u64 sum = 0;
  for (unsigned at = 0; at < 32; at += kWidth) {
    const i64 x = bit_field<u64>(a, at, kWidth);
    const i64 y = bit_field<u64>(reference, at, kWidth);
    sum += kMasked && y == 0 ? 0 : std::abs(x - y);
  }
  return sum;
}
template <unsigned kWidth, bool kMasked = false, unsigned kShift = 0>
u32 sad(u32 a, u32 reference, u32 addend) {
  return (absolute_differences<kWidth, kMasked>(a, reference) << kShift) + addend;
}
template <unsigned kWidth, bool kMasked = false, unsigned kShift = 0>
u32 sad_saturating(u32 a, u32 reference, u32 addend) {
  return saturate<u32>((absolute_differences<kWidth, kMasked>(a, reference) << kShift) + addend);
}

// Four 16-bit SADs, of the dwords that begin at bytes 0 to 3 of `bytes`.
template <bool kMasked>
u64 quad_sad(u64 bytes, u32 reference, u64 addends) {
  u64 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const u64 sum = absolute_differences<8, kMasked>(bytes >> 8 * i, reference);
    result |= ((sum + (addends >> 16 * i)) & 0xffff) << 16 * i;
  }
  return result;
}

template <class To, class From>
u32 pack_saturated(From low, From high) {
  return pack_halves(saturate<To>(low), saturate<To>(high));
}

// Two signed 16-bit numbers become two unsigned bytes.
inline u32 halves_to_bytes(i32 x) {
  return saturate<uint8_t>(bit_field(x, 0, 16)) | saturate<uint8_t>(x >> 16) << 8;
}

}  // namespace kfdkit::isa::KFDKIT_PATH
