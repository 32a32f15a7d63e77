// SPDX-License-Identifier: MIT
//
// Floating-point arithmetic on one lane, written without branches so that it vectorises.
//
// When several operands are NaN, the host returns whichever the compiler put first. So that every
// path gives the same bits, the operations here hide the operands that follow a NaN.
#pragma once

#include <cmath>

#include "engine/isa/host/integer_ops.h"

namespace kfdkit::isa::KFDKIT_PATH {

template <class T>
struct Format {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;

  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits kSign = Bits{1} << (kBits<T> - 1);
  static constexpr Bits kQuiet = Bits{1} << (kFraction - 1);
  static constexpr Bits kSmallestNormal = Bits{1} << kFraction;
  static constexpr Bits kInfinity = kSign - kSmallestNormal;
};

template <class T>
typename Format<T>::Bits bits_of(T x) {
  return std::bit_cast<typename Format<T>::Bits>(x);
}
template <class T>
T from_raw(typename Format<T>::Bits bits) {
  return std::bit_cast<T>(bits);
}
template <class T>
i32 biased_exponent(T x) {
  return (bits_of(x) & Format<T>::kInfinity) >> Format<T>::kFraction;
}
template <class T>
T power_of_two(i32 exponent) {
  return from_raw<T>(static_cast<typename Format<T>::Bits>(exponent + Format<T>::kBias)
                     << Format<T>::kFraction);
}

template <class T>
T quiet(T x) {
  return std::isnan(x) ? from_raw<T>(bits_of(x) | Format<T>::kQuiet) : x;
}
template <class T>
T flush(T x) {
  return std::abs(x) < std::numeric_limits<T>::min() ? std::copysign(T{0}, x) : x;
}

template <class T>
T zero_if(bool condition, T x) {
  return from_raw<T>(bits_of(x) & (condition ? 0 : ~typename Format<T>::Bits{0}));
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
inline float unfused(float a, float b, float c) { return add(flush(multiply(a, b)), c); }

// A quiet NaN loses to a number, a signalling one wins, and -0 is less than +0.
template <class T, bool kLeast>
T extreme(T a, T b) {
  using F = Format<T>;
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

template <class T>
T clamp_to_unit(T x, Parameter nan_is_zero) {
  const T clamped = x > 0 ? (x < 1 ? x : 1) : 0;
  return std::isnan(x) && nan_is_zero.value == 0 ? x : clamped;
}

template <class T>
T output_scale(T x, Parameter omod) {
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

// Never reaches 1, for a result of kDigits bits.
template <class T, int kDigits = std::numeric_limits<T>::digits>
T fraction(T x) {
  const T limit = 1 - power_of_two<T>(-kDigits);
  const T result = subtract(x, round_down(x));
  return result > limit ? limit : result;
}

// Towards zero and saturating, with NaN as zero.
template <class To, class From>
To to_integer(From x) {
  constexpr From kLow = std::numeric_limits<To>::min();
  constexpr From kEnd = Doubled<To>{std::numeric_limits<To>::max()} + 1;
  const From above = x > kLow ? x : kLow;
  const To result = static_cast<To>(above < kEnd ? above : 0);
  return std::isnan(x) ? 0 : above < kEnd ? result : std::numeric_limits<To>::max();
}

// The bit of a class mask for a number with these parts. The lowest bit of `magnitude` may stand
// for further ones.
template <u32 kSmallestNormal, u32 kInfinity>
bool in_class(u32 sign, u32 magnitude, u32 classes) {
  const u32 rank = (magnitude != 0) + (magnitude >= kSmallestNormal) + (magnitude == kInfinity);
  const u32 number = sign != 0 ? 5 - rank : 6 + rank;
  const u32 nan = magnitude >= kInfinity + kSmallestNormal / 2;
  return (classes >> (magnitude > kInfinity ? nan : number) & 1) != 0;
}

// Exact, and a signalling NaN stays one.
inline float widen_half(u32 half) {
  const u32 shifted = (half & 0x7fff) << 13;
  const u32 denormal = bits_of(static_cast<float>(static_cast<i32>(half & 0x3ff)) * 0x1p-24F);
  const u32 normal = shifted + (shifted >= 0x7c00 << 13 ? 224 << 23 : 112 << 23);
  return from_raw<float>((half & 0x8000) << 16 | (shifted < 0x400 << 13 ? denormal : normal));
}

// Rounds as the host is set to.
inline u32 narrow_to_half(float x, Parameter saturates = {0}) {
  const u32 sign = bits_of(x) & 0x80000000;
  const u32 magnitude = bits_of(x) & 0x7fffffff;
  // Adding a number whose last place is that of the result leaves the rounded digits at its end.
  // Whatever overflows rounds as the number just below 2^16 does.
  const u32 limited = smaller<u32>(magnitude, 0x477fffff);
  const u32 exponent = larger<u32>(limited >> 23, 113);
  const u32 anchor = sign | (exponent + 13) << 23;
  const u32 digits = bits_of(from_raw<float>(sign | limited) + from_raw<float>(anchor)) - anchor;
  const u32 finite = smaller<u32>(((exponent - 113) << 10) + digits, 0x7c00 - saturates.value);
  const u32 special = magnitude > 0x7f800000 ? 0x7e00 | (magnitude >> 13 & 0x3ff) : 0x7c00;
  return sign >> 16 | (magnitude >= 0x7f800000 ? special : finite);
}

inline u32 flush_half(u32 half) { return (half & 0x7c00) != 0 ? half : half & 0x8000; }

// For f16 operands. The last bit records any inexactness, so that narrowing rounds only once.
inline float fused_for_half(float a, float b, float c) {
  const float product = multiply(a, b);  // Exact.
  const double sum = add<double>(product, c);
  const u64 dropped = (u64{1} << 29) - 1;
  const u64 sticky = ((bits_of(sum) & dropped) + dropped) & (dropped + 1);
  return static_cast<float>(from_raw<double>((bits_of(sum) & ~dropped) | sticky));
}

// f32 approximations have no denormals.
inline float reciprocal(float x) { return flush(1 / flush(x)); }
inline float square_root(float x) { return std::sqrt(flush(x)); }
inline float reciprocal_root(float x) {
  return static_cast<float>(1 / std::sqrt(static_cast<double>(flush(x))));
}

template <class T>
T scale_by_power(T x, i32 exponent) {
  return std::isfinite(x) ? std::ldexp(x, exponent) : quiet(x);
}
template <class T>
Flagged<T> scale_by_power_shortcut(T x, i32 exponent) {
  constexpr u32 kReach = Format<T>::kBias - 1;
  return {x * power_of_two<T>(exponent & 0xffff), exponent + kReach > 2 * kReach};
}

}  // namespace kfdkit::isa::KFDKIT_PATH
