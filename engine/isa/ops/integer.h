// SPDX-License-Identifier: MIT
//
// Lane functions for integer arithmetic and comparisons.
#pragma once

#include <limits>
#include <type_traits>

#include "engine/isa/ops/host_path.h"
#include "engine/isa/ops/lane_types.h"

namespace kfdkit::isa::KFDKIT_PATH {

template <class T>
inline constexpr unsigned kBits = 8 * sizeof(T);

// The 64-bit type with the signedness of T.
template <class T>
using Doubled = std::conditional_t<std::is_signed_v<T>, i64, u64>;

// Comparisons. Lowering gets the other relations by swapping the operands or inverting the result.

template <class T>
bool less(T a, T b) {
  return a < b;
}
template <class T>
bool less_or_equal(T a, T b) {
  return a <= b;
}
template <class T>
bool equal(T a, T b) {
  return a == b;
}
template <class T>
bool not_equal(T a, T b) {
  return a != b;
}
template <class T>
bool never(T, T) {
  return false;
}

// Minimum, maximum and saturation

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

// Limits a 32-bit number to the range of the smaller type Narrow.
template <class Narrow, class T>
T saturate_to(T x) {
  return saturate<Narrow>(x);
}

// Addition and subtraction. These wrap around, unless their name says that they saturate.

template <class T>
T plus(T a, T b) {
  return a + b;
}
template <class T>
T minus(T a, T b) {
  return a - b;
}
inline u32 add3(u32 a, u32 b, u32 c) { return a + b + c; }
inline u32 xor_add(u32 a, u32 b, u32 c) { return (a ^ b) + c; }

inline u32 add_saturating(u32 a, u32 b) { return a + smaller(b, ~a); }
inline u32 subtract_saturating(u32 a, u32 b) { return a - smaller(a, b); }
inline i32 add_signed_saturating(i32 a, i32 b) { return saturate<i32>(i64{a} + b); }
inline i32 subtract_signed_saturating(i32 a, i32 b) { return saturate<i32>(i64{a} - b); }

inline Flagged<u32> add_with_carry(u32 a, u32 b, LaneBit carry) {
  const u32 sum = a + b + carry.value;
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31};
}
inline Flagged<u32> subtract_with_borrow(u32 a, u32 b, LaneBit borrow) {
  const u32 difference = a - b - borrow.value;
  return {difference, ((~a & b) | ((~a | b) & difference)) >> 31};
}
inline Flagged<u32> add_carry_out(u32 a, u32 b) { return add_with_carry(a, b, {0}); }
inline Flagged<u32> subtract_borrow_out(u32 a, u32 b) { return subtract_with_borrow(a, b, {0}); }

// The four functions above with the clamp modifier: a result that carried or borrowed becomes the
// limit that it passed, and keeps its flag.
inline Flagged<u32> add_with_carry_saturating(u32 a, u32 b, LaneBit carry) {
  const auto [sum, carried] = add_with_carry(a, b, carry);
  return {carried != 0 ? ~0U : sum, carried};
}
inline Flagged<u32> subtract_with_borrow_saturating(u32 a, u32 b, LaneBit borrow) {
  const auto [difference, borrowed] = subtract_with_borrow(a, b, borrow);
  return {borrowed != 0 ? 0 : difference, borrowed};
}
inline Flagged<u32> add_carry_out_saturating(u32 a, u32 b) {
  return add_with_carry_saturating(a, b, {0});
}
inline Flagged<u32> subtract_borrow_out_saturating(u32 a, u32 b) {
  return subtract_with_borrow_saturating(a, b, {0});
}

// Multiplication

inline u32 times(u32 a, u32 b) { return a * b; }
inline u32 multiply_add(u32 a, u32 b, u32 c) { return a * b + c; }

template <class T>
u32 multiply_high(T a, T b) {
  return static_cast<u64>(Doubled<T>{a} * b) >> 32;
}

// The low 24 bits, sign-extended if T is signed.
template <class T>
T low24(T value) {
  return static_cast<T>(static_cast<u32>(value) << 8) >> 8;
}
template <class T>
u32 multiply24(T a, T b) {
  return static_cast<u32>(low24(a)) * static_cast<u32>(low24(b));
}
template <class T>
u32 multiply24_high(T a, T b) {
  return multiply_high(low24(a), low24(b));
}
template <class T>
u32 multiply24_add(T a, T b, u32 c) {
  return multiply24(a, b) + c;
}
template <class T>
T multiply24_add_saturating(T a, T b, T c) {
  return saturate<T>(Doubled<T>{low24(a)} * low24(b) + c);
}
template <class T>
T multiply24_saturating(T a, T b) {
  return multiply24_add_saturating<T>(a, b, 0);
}

// In these two, the flag is bit 64 of the exact sum.
inline Flagged<u64> multiply_add_u64(u32 a, u32 b, u64 c) {
  const u64 product = u64{a} * b;
  const u64 sum = product + c;
  return {sum, static_cast<u32>(((product & c) | ((product | c) & ~sum)) >> 63)};
}
inline Flagged<u64> multiply_add_i64(i32 a, i32 b, u64 c) {
  const u64 product = i64{a} * b;
  const u64 sum = product + c;
  return {sum, static_cast<u32>(((product & c) | ((product | c) & sum)) >> 63)};
}

}  // namespace kfdkit::isa::KFDKIT_PATH
