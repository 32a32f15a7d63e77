// SPDX-License-Identifier: MIT
//
// Lane functions that only the scalar unit uses. Their flag is SCC.
#pragma once

#include "engine/isa/ops/bits.h"

namespace kfdkit::isa::KFDKIT_PATH {

// Most scalar instructions set SCC if their result is not zero. tested<f> is the lane function f
// with that flag added.
template <auto kFunction>
struct Tested;
template <class R, class... Args, R (*kFunction)(Args...)>
struct Tested<kFunction> {
  static Flagged<R> call(Args... args) {
    const R value = kFunction(args...);
    return {value, value != 0};
  }
};
template <auto kFunction>
inline constexpr auto tested = Tested<kFunction>::call;

// In these two, the flag reports a signed overflow.
inline Flagged<i32> add_overflow(i32 a, i32 b) {
  i32 sum = 0;
  const bool overflow = __builtin_add_overflow(a, b, &sum);
  return {sum, overflow};
}
inline Flagged<i32> subtract_overflow(i32 a, i32 b) {
  i32 difference = 0;
  const bool overflow = __builtin_sub_overflow(a, b, &difference);
  return {difference, overflow};
}

template <unsigned kShift>
Flagged<u32> shift_add_carry_out(u32 a, u32 b) {
  const u64 sum = (u64{a} << kShift) + b;
  return {static_cast<u32>(sum), sum >> 32 != 0};
}

// In these two, the flag says that the first operand was chosen.
template <class T>
Flagged<T> choose_smaller(T a, T b) {
  return {smaller(a, b), a < b};
}
template <class T>
Flagged<T> choose_larger(T a, T b) {
  return {larger(a, b), a > b};
}

inline u32 magnitude(u32 x) { return x >> 31 != 0 ? -x : x; }
inline u32 absolute_difference(u32 a, u32 b) { return magnitude(a - b); }

template <unsigned kWidth>
i32 sign_extend(i32 x) {
  return bit_field(x, 0, kWidth);
}

inline u32 pack_low_high(u32 a, u32 b) { return pack_halves(a, b >> 16); }
inline u32 pack_high_high(u32 a, u32 b) { return pack_halves(a >> 16, b >> 16); }

// `field` has the offset in its low bits, and the width in bits 16 to 22.
template <class T>
T packed_bit_field(T value, u32 field) {
  const u32 offset = field % kBits<T>;
  const u32 width = field >> 16 & 0x7f;
  return width >= kBits<T> ? value >> offset : bit_field(value, offset, width);
}

template <class T>
T clear_bit(u32 bit, T value) {
  return value & ~shift_left<T>(1, bit);
}
template <class T>
T set_bit(u32 bit, T value) {
  return value | shift_left<T>(1, bit);
}
template <class T>
bool is_bit_clear(T value, u32 bit) {
  return (shift_right(value, bit) & 1) == 0;
}
template <class T>
bool is_bit_set(T value, u32 bit) {
  return !is_bit_clear(value, bit);
}

template <class T>
u32 count_ones(T value) {
  return std::popcount(value);
}
template <class T>
u32 count_zeroes(T value) {
  return std::popcount(~value);
}
template <class T>
u32 lowest_zero(T value) {
  return lowest_one(~value);
}

inline u64 reverse_bits64(u64 x) { return u64{reverse_bits(x)} << 32 | reverse_bits(x >> 32); }

// Each bit of x becomes two.
inline u64 replicate_bits(u32 x) {
  u64 doubled = 0;
  for_each_lane(x, [&](unsigned bit) { doubled |= u64{3} << 2 * bit; });
  return doubled;
}

// A quad is a group of four lanes. This sets the lowest bit of each quad that has any bit set.
template <class T>
T any_in_quad(T mask) {
  return (mask | mask >> 1 | mask >> 2 | mask >> 3) & static_cast<T>(0x1111111111111111);
}
template <class T>
T whole_quads(T mask) {
  return any_in_quad(mask) * 15;
}
// The result has one bit for each quad.
template <class T>
T quad_mask(T mask) {
  T quads = 0;
  for (unsigned quad = 0; quad < kBits<T> / 4; ++quad)
    quads |= (any_in_quad(mask) >> 4 * quad & 1) << quad;
  return quads;
}

// The values of the operands VCCZ, EXECZ and SCC. They have 64 bits, to suit any instruction.
template <class T>
u64 is_zero_mask(T mask) {
  return mask == 0;
}
inline u64 bit_value(LaneBit bit) { return bit.value; }

// Where the upper half of FLAT_SCRATCH is an offset, it counts in units of 256 bytes.
inline u64 offset_scratch_base(u64 base, u32 offset) { return base + (u64{offset} << 8); }

// What s_set_gpr_idx_on adds to the register number of an operand. M0 has the index in its low
// byte, and from bit 12 up a bit for each operand that the index applies to.
inline u32 register_index(u32 m0, Immediate operand) {
  return (m0 >> (12 + operand.value) & 1) != 0 ? m0 & 0xff : 0;
}

// The LDS address of the counter of ds_append and ds_consume.
inline u32 counter_address(u32 m0, u32 offset) { return ((m0 & 0xffff) + offset) & ~3U; }

}  // namespace kfdkit::isa::KFDKIT_PATH
