// SPDX-License-Identifier: MIT
//
// Lane functions for floating-point arithmetic, written without branches so that they vectorise.
//
// When several operands are NaN, x86 returns whichever the compiler happened to put first. So that
// every host path gives the same bits, these functions replace the operands after a NaN with zero.
//
// There is no f16 arithmetic here. Lowering widens f16 operands to f32 and narrows the result. An
// f32 has so many more digits that rounding twice gives the correctly rounded f16, except for a
// fused multiply-add: see fused_for_half().
#pragma once

#include <cmath>

#include "engine/isa/ops/bits.h"

namespace kfdkit::isa::KFDKIT_PATH {

// The IEEE 754 layout of float or double.
template <class T>
struct FloatFormat {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;

  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits kSign = Bits{1} << (kBits<T> - 1);
  static constexpr Bits kQuiet = Bits{1} << (kFraction - 1);
  static constexpr Bits kSmallestNormal = Bits{1} << kFraction;
  static constexpr Bits kInfinity = kSign - kSmallestNormal;
};

template <class T>
typename FloatFormat<T>::Bits bits_of(T x) {
  return std::bit_cast<typename FloatFormat<T>::Bits>(x);
}
template <class T>
T from_raw(typename FloatFormat<T>::Bits bits) {
  return std::bit_cast<T>(bits);
}
template <class T>
i32 biased_exponent(T x) {
  return (bits_of(x) & FloatFormat<T>::kInfinity) >> FloatFormat<T>::kFraction;
}
template <class T>
T power_of_two(i32 exponent) {
  return from_raw<T>(static_cast<typename FloatFormat<T>::Bits>(exponent + FloatFormat<T>::kBias)
                     << FloatFormat<T>::kFraction);
}

// Turns a signalling NaN into a quiet one.
template <class T>
T quiet(T x) {
  return std::isnan(x) ? from_raw<T>(bits_of(x) | FloatFormat<T>::kQuiet) : x;
}
// Turns a denormal into a zero of the same sign.
template <class T>
T flush(T x) {
  return std::abs(x) < std::numeric_limits<T>::min() ? std::copysign(T{0}, x) : x;
}

template <class T>
T zero_if(bool condition, T x) {
  return from_raw<T>(bits_of(x) & (condition ? 0 : ~typename FloatFormat<T>::Bits{0}));
}
template <class T>
T add(T a, T b) {
  return a + zero_if(std::isnan(a), b);
}
template <class T>
T subtract(T a, T b) {
  return a - zero_if(std::isnan(a), b);
}
template <class T>
T multiply(T a, T b) {
  return a * zero_if(std::isnan(a), b);
}
template <class T>
T fused(T a, T b, T c) {
  return std::fma(a, zero_if(std::isnan(a), b), zero_if(std::isunordered(a, b), c));
}
// The multiply-add of v_mad_f32, which rounds and flushes the product before it adds.
inline float unfused(float a, float b, float c) { return add(flush(multiply(a, b)), c); }

template <class T>
bool less_or_greater(T a, T b) {
  return (a < b) | (a > b);
}
template <class T>
bool unordered(T a, T b) {
  return std::isunordered(a, b);
}

// The minimum or the maximum. A number is preferred to a quiet NaN, a signalling NaN gives a NaN,
// and -0 is less than +0.
template <class T, bool kLeast>
T extreme(T a, T b) {
  using F = FloatFormat<T>;
  const T equal = from_raw<T>(kLeast ? bits_of(a) | bits_of(b) : bits_of(a) & bits_of(b));
  T result = (kLeast ? a < b : a > b) ? a : b;
  result = a == b ? equal : result;
  result = std::isnan(b) ? ((bits_of(b) & F::kQuiet) != 0 ? a : quiet(b)) : result;
  return std::isnan(a) ? ((bits_of(a) & F::kQuiet) != 0 ? quiet(b) : quiet(a)) : result;
}
template <class T>
T minimum(T a, T b) {
  return extreme<T, true>(a, b);
}
template <class T>
T maximum(T a, T b) {
  return extreme<T, false>(a, b);
}
inline float minimum3(float a, float b, float c) { return minimum(minimum(a, b), c); }
inline float maximum3(float a, float b, float c) { return maximum(maximum(a, b), c); }
inline float median3(float a, float b, float c) {
  return std::isunordered(a, b) || std::isnan(c)
             ? minimum3(a, b, c)
             : maximum(minimum(a, b), minimum(maximum(a, b), c));
}

// The clamp modifier: limits x to the range from 0 to 1.
template <class T>
T clamp_to_unit(T x, Immediate nan_is_zero) {
  const T clamped = x > 0 ? (x < 1 ? x : 1) : 0;
  return std::isnan(x) && nan_is_zero.value == 0 ? x : clamped;
}

// The omod modifier: 1, 2 and 3 multiply by 2, 4 and 0.5. It also turns -0 into +0.
template <class T>
T output_scale(T x, Immediate omod) {
  const T scaled = x * (omod.value == 3 ? T{0.5} : static_cast<T>(2 * omod.value));
  return scaled == 0 ? 0 : scaled;
}

template <class T>
T round_down(T x) {
  // While the host rounds down, GCC's floor for SSE2 turns 0 into -0.
  return quiet(std::copysign(std::floor(x), x));
}
template <class T>
T round_up(T x) {
  return quiet(std::ceil(x));
}
template <class T>
T round_to_zero(T x) {
  return quiet(std::trunc(x));
}
template <class T>
T round_to_even(T x) {
  const T below = std::floor(std::abs(x));
  const T above = std::abs(x) - below;
  const bool odd = std::floor(below / 2) != below / 2;
  return quiet(std::copysign(below + ((above > T{0.5}) | ((above == T{0.5}) & odd) ? 1 : 0), x));
}

// x - floor(x), kept below 1 even after it is rounded to kDigits significant bits.
template <class T, int kDigits = std::numeric_limits<T>::digits>
T fraction(T x) {
  const T limit = 1 - power_of_two<T>(-kDigits);
  const T result = subtract(x, round_down(x));
  return result > limit ? limit : result;
}

// Rounds towards zero and saturates. A NaN gives zero.
template <class To, class From>
To to_integer(From x) {
  constexpr From kLow = std::numeric_limits<To>::min();
  constexpr From kEnd = Doubled<To>{std::numeric_limits<To>::max()} + 1;
  const From above = x > kLow ? x : kLow;
  const To result = static_cast<To>(above < kEnd ? above : 0);
  return std::isnan(x) ? 0 : above < kEnd ? result : std::numeric_limits<To>::max();
}

// Tests the bit of `classes` for the number's class. From bit 0 up, the classes are signalling NaN,
// quiet NaN, -infinity, -normal, -denormal, -0, +0, +denormal, +normal and +infinity.
template <u32 kSmallestNormal, u32 kInfinity>
bool in_class(u32 sign, u32 magnitude, u32 classes) {
  const u32 rank = (magnitude != 0) + (magnitude >= kSmallestNormal) + (magnitude == kInfinity);
  const u32 number = sign != 0 ? 5 - rank : 6 + rank;
  const u32 nan = magnitude >= kInfinity + kSmallestNormal / 2;
  return (classes >> (magnitude > kInfinity ? nan : number) & 1) != 0;
}

inline bool in_class_f16(u32 x, u32 classes) {
  return in_class<0x400, 0x7c00>(x & 0x8000, x & 0x7fff, classes);
}
inline bool in_class_f32(u32 x, u32 classes) {
  return in_class<0x800000, 0x7f800000>(x >> 31, x & 0x7fffffff, classes);
}
inline bool in_class_f64(u64 x, u32 classes) {
  const u32 high = x >> 32;
  // Of the low dword, it matters only whether any bit is set.
  const u32 magnitude = (high & 0x7fffffff) | (static_cast<u32>(x) != 0);
  return in_class<0x100000, 0x7ff00000>(high >> 31, magnitude, classes);
}

// Converts the f16 in the low half of a dword. The result is exact, even for a signalling NaN.
inline float widen_half(u32 half) {
  const u32 shifted = (half & 0x7fff) << 13;
  const u32 denormal = bits_of(static_cast<float>(static_cast<i32>(half & 0x3ff)) * 0x1p-24F);
  const u32 normal = shifted + (shifted >= 0x7c00 << 13 ? 224 << 23 : 112 << 23);
  return from_raw<float>((half & 0x8000) << 16 | (shifted < 0x400 << 13 ? denormal : normal));
}

// Converts to f16 in the host's current rounding mode. With `saturates`, a finite number that is
// too large becomes the largest f16 instead of infinity.
inline u32 narrow_to_half(float x, Immediate saturates = {0}) {
  const u32 sign = bits_of(x) & 0x80000000;
  const u32 magnitude = bits_of(x) & 0x7fffffff;
  // The host's adder does the rounding. `anchor` is a power of two whose unit in the last place
  // equals that of the f16, so the sum has the rounded digits in its low bits. Numbers that
  // overflow are first limited to the float just below 2^16, which rounds the same way.
  const u32 limited = smaller<u32>(magnitude, 0x477fffff);
  const u32 exponent = larger<u32>(limited >> 23, 113);
  const u32 anchor = sign | (exponent + 13) << 23;
  const u32 digits = bits_of(from_raw<float>(sign | limited) + from_raw<float>(anchor)) - anchor;
  const u32 finite = smaller<u32>(((exponent - 113) << 10) + digits, 0x7c00 - saturates.value);
  const u32 special = magnitude > 0x7f800000 ? 0x7e00 | (magnitude >> 13 & 0x3ff) : 0x7c00;
  return sign >> 16 | (magnitude >= 0x7f800000 ? special : finite);
}

inline u32 flush_half(u32 half) { return (half & 0x7c00) != 0 ? half : half & 0x8000; }

// A fused multiply-add of widened f16 operands. The result's last bit is set if any digits were
// lost ("round to odd"), so that narrowing it to f16 gives the correctly rounded result.
inline float fused_for_half(float a, float b, float c) {
  const float product = multiply(a, b);  // Exact.
  const double sum = add<double>(product, c);
  const u64 dropped = (u64{1} << 29) - 1;
  const u64 sticky = ((bits_of(sum) & dropped) + dropped) & (dropped + 1);
  return static_cast<float>(from_raw<double>((bits_of(sum) & ~dropped) | sticky));
}

// The multiply-add of v_mad_f16, which rounds the product to f16 and flushes it before it adds.
inline float unfused_for_half(float a, float b, float c) {
  return add(widen_half(flush_half(narrow_to_half(multiply(a, b)))), c);
}

// The dot product of two pairs of f16, plus c. The f32 parts never have denormals.
inline float dot_halves(u32 a, u32 b, float c, Immediate flushes_halves) {
  const auto factor = [&](u32 half) {
    return widen_half(flushes_halves.value != 0 ? flush_half(half) : half);
  };
  const auto product = [&](unsigned shift) {
    return multiply(factor(a >> shift), factor(b >> shift));
  };
  return flush(add(add(product(0), product(16)), flush(c)));
}

// The hardware's f32 approximations take denormals as zero, whatever the mode.
inline float reciprocal(float x) { return flush(1 / flush(x)); }
inline float square_root(float x) { return std::sqrt(flush(x)); }
inline float reciprocal_root(float x) {
  return static_cast<float>(1 / std::sqrt(static_cast<double>(flush(x))));
}

inline double reciprocal_f64(double x) { return 1 / x; }
inline double square_root_f64(double x) { return std::sqrt(x); }
inline double reciprocal_root_f64(double x) { return 1 / std::sqrt(x); }

template <class T>
T scale_by_power(T x, i32 exponent) {
  return std::isfinite(x) ? std::ldexp(x, exponent) : quiet(x);
}
// The shortcut of scale_by_power(): right whenever 2^exponent is a normal number.
template <class T>
Flagged<T> scale_by_power_shortcut(T x, i32 exponent) {
  constexpr u32 kReach = FloatFormat<T>::kBias - 1;
  return {x * power_of_two<T>(exponent & 0xffff), exponent + kReach > 2 * kReach};
}

}  // namespace kfdkit::isa::KFDKIT_PATH
