// SPDX-License-Identifier: MIT
//
// Integer arithmetic on one lane, for the scalar unit, the vector unit and atomics alike.
#pragma once

#include <limits>
#include <type_traits>

#include "engine/isa/host/lane_types.h"
#include "engine/isa/host/path.h"

namespace kfdkit::isa::KFDKIT_PATH {

template <class T>
inline constexpr unsigned kBits = 8 * sizeof(T);

template <class T>
T smaller(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T larger(T a, T b) {
  return a > b ? a : b;
}
template <class T>
T smallest(T a, T b, T c) {
  return smaller(smaller(a, b), c);
}
template <class T>
T largest(T a, T b, T c) {
  return larger(larger(a, b), c);
}
template <class T>
T median(T a, T b, T c) {
  return larger(smaller(a, b), smaller(larger(a, b), c));
}

template <class To, class From>
To saturate(From value) {
  return smaller<From>(larger<From>(value, std::numeric_limits<To>::min()),
                       std::numeric_limits<To>::max());
}

template <class T>
T shift_left(T value, u32 count) {
  return value << (count % kBits<T>);
}
template <class T>
T shift_right(T value, u32 count) {
  return value >> (count % kBits<T>);
}

// `width` bits from `offset`, extended as T is. Both are less than the size of T.
template <class T>
T bit_field(T value, u32 offset, u32 width) {
  using Unsigned = std::make_unsigned_t<T>;
  const Unsigned field = static_cast<Unsigned>(value >> offset) & ((Unsigned{1} << width) - 1);
  const Unsigned sign = std::is_signed_v<T> ? Unsigned{1} << width >> 1 : 0;
  return (field ^ sign) - sign;
}

template <class T>
T bit_mask(u32 width, u32 offset) {
  return shift_left<T>(shift_left<T>(1, width) - 1, offset);
}

template <class T>
T low24(T value) {
  return static_cast<T>(static_cast<u32>(value) << 8) >> 8;
}

template <class T>
using Doubled = std::conditional_t<std::is_signed_v<T>, i64, u64>;

template <class T>
u32 multiply_high(T a, T b) {
  return static_cast<u64>(Doubled<T>{a} * b) >> 32;
}
template <class T>
u32 multiply24(T a, T b) {
  return static_cast<u32>(low24(a)) * static_cast<u32>(low24(b));
}

inline Flagged<u32> add_with_carry(u32 a, u32 b, LaneBit carry) {
  const u32 sum = a + b + carry.value;
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31};
}
inline Flagged<u32> subtract_with_borrow(u32 a, u32 b, LaneBit borrow) {
  const u32 difference = a - b - borrow.value;
  return {difference, ((~a & b) | ((~a | b) & difference)) >> 31};
}

inline u32 reverse_bits(u32 x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  return __builtin_bswap32(x);
}

inline u32 count_ones(u32 x) {
  x -= x >> 1 & 0x55555555;
  x = (x & 0x33333333) + (x >> 2 & 0x33333333);
  return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

// These three give -1 if there is no such bit.
template <class T>
u32 lowest_one(T value) {
  return value != 0 ? std::countr_zero(value) : -1;
}
template <class T>
u32 highest_one(T value) {  // Counted from the top.
  return value != 0 ? std::countl_zero(value) : -1;
}
template <class T>
u32 highest_unlike_sign(T value) {
  return highest_one<std::make_unsigned_t<T>>(value < 0 ? ~value : value);
}

inline u32 pack_halves(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

// The sum of products of the kWidth-bit elements of a and b, plus c. Sum is T or Doubled<T>.
template <class T, unsigned kWidth, class Sum>
Sum dot_product(T a, T b, T c) {
  std::make_unsigned_t<Sum> sum = c;
#pragma GCC unroll 8
  for (unsigned at = 0; at < 32; at += kWidth)
    sum += bit_field(a, at, kWidth) * bit_field(b, at, kWidth);
  return sum;
}

}  // namespace kfdkit::isa::KFDKIT_PATH
