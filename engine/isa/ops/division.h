// SPDX-License-Identifier: MIT
//
// Lane functions for division. A GPU has no divide instruction, so compilers emit Newton-Raphson
// iterations between three helpers. v_div_scale moves the operands away from the ends of the
// exponent range, and flags a lane whose quotient it has changed by that. v_div_fmas undoes the
// change in the last iteration, and v_div_fixup deals with zeroes, infinities and NaNs.
//
// Each helper has a shortcut that vectorises; definitions.h explains shortcuts.
#pragma once

#include "engine/isa/ops/floating_point.h"

namespace kfdkit::isa::KFDKIT_PATH {

template <class T>
struct Division {
  static constexpr bool kSingle = sizeof(T) == 4;
  static constexpr i32 kScale = kSingle ? 64 : 128;
  static constexpr i32 kFarApart = kSingle ? 96 : 768;  // A difference of exponents.
  // Biased exponents.
  static constexpr i32 kTinyNumerator = kSingle ? 24 : 53;
  static constexpr i32 kHugeDenominator = 2 * FloatFormat<T>::kBias - 1;
  // Operands whose exponents are within this distance of zero never need scaling.
  static constexpr u32 kHarmless = kFarApart / 2 - 1;

  static u32 needs_care(T denominator, T numerator) {
    const auto distance = [](T x) -> u32 {
      return biased_exponent(x) - FloatFormat<T>::kBias + kHarmless;
    };
    return larger(distance(denominator), distance(numerator)) > 2 * kHarmless;
  }

  static Flagged<T> scale(T x, T denominator, T numerator) {
    const T up = x * power_of_two<T>(kScale);
    const T down = x * power_of_two<T>(-kScale);
    const T same = quiet(x);
    const bool is_denominator = bits_of(x) == bits_of(denominator);
    const i32 quotient_exponent = biased_exponent(numerator) - biased_exponent(denominator);
    const bool huge_denominator = biased_exponent(denominator) >= kHugeDenominator;
    // When the exponents are far apart, one operand moves towards the other.
    const bool far_apart = std::abs(quotient_exponent) >= kFarApart;
    if (denominator == 0 || numerator == 0)
      return {-std::numeric_limits<T>::quiet_NaN(), far_apart};
    if (far_apart && quotient_exponent > 0)
      return {is_denominator ? up : same, 1};
    if (far_apart && huge_denominator)
      return {is_denominator ? down : same, 1};
    if (far_apart)
      return {is_denominator ? same : up, 1};
    // Otherwise both move, or neither, and the quotient stays.
    if (huge_denominator)
      return {down, 0};
    const bool tiny =
        biased_exponent(denominator) == 0 || biased_exponent(numerator) <= kTinyNumerator;
    return {tiny ? up : same, 0};
  }
  static Flagged<T> scale_shortcut(T x, T denominator, T numerator) {
    return {x, needs_care(denominator, numerator)};
  }

  static T finish(T a, T b, T quotient, LaneBit scaled) {
    if (scaled.value == 0 || !std::isfinite(a) || !std::isfinite(b) || !std::isfinite(quotient))
      return fused(a, b, quotient);
    const T factor = power_of_two<T>(std::abs(quotient) >= 2 ? kScale : -kScale);
    const T sum = fused(a, b, quotient);
    const T result = sum * factor;
    if (std::abs(result) > std::numeric_limits<T>::min() &&
        std::abs(sum) < std::numeric_limits<T>::max())
      return result;
    // A denormal has fewer digits, and a sum may overflow only until it is scaled. So these must
    // come from a sum that has not been rounded to T.
    using Wide = std::conditional_t<kSingle, double, __float128>;
    return static_cast<T>((Wide{a} * b + quotient) * factor);
  }
  static Flagged<T> finish_shortcut(T a, T b, T quotient, LaneBit scaled) {
    return {fused(a, b, quotient), scaled.value};
  }

  static T with_sign(T quotient, T denominator, T numerator) {
    return std::copysign(quotient, from_raw<T>(bits_of(denominator) ^ bits_of(numerator)));
  }
  static T fix_up(T quotient, T denominator, T numerator) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    if (std::isunordered(numerator, denominator))
      return quiet(std::isnan(numerator) ? numerator : denominator);
    if ((denominator == 0 && numerator == 0) || (std::isinf(denominator) && std::isinf(numerator)))
      return -std::numeric_limits<T>::quiet_NaN();
    const i32 exponent = biased_exponent(numerator) - biased_exponent(denominator);
    if (denominator == 0 || std::isinf(numerator))
      return with_sign(kInfinity, denominator, numerator);
    if (numerator == 0 || std::isinf(denominator) ||
        exponent < -FloatFormat<T>::kBias - FloatFormat<T>::kFraction)
      return with_sign(0, denominator, numerator);
    // With finite operands, a NaN means that the iteration overflowed.
    return with_sign(std::isnan(quotient) ? kInfinity : quotient, denominator, numerator);
  }
  static Flagged<T> fix_up_shortcut(T quotient, T denominator, T numerator) {
    return {with_sign(quotient, denominator, numerator),
            needs_care(denominator, numerator) |
                (biased_exponent(quotient) > 2 * FloatFormat<T>::kBias)};
  }
};

}  // namespace kfdkit::isa::KFDKIT_PATH
