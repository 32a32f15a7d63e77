// SPDX-License-Identifier: MIT
//
// Lane functions that call the host's maths library, and the argument reduction that goes with
// them. None of them vectorises.
#pragma once

#include <iterator>
#include <numbers>

#include "engine/isa/ops/floating_point.h"

namespace kfdkit::isa::KFDKIT_PATH {

inline float exponential(float x) { return flush(std::exp2(x)); }
inline float logarithm(float x) { return std::log2(flush(x)); }

// The argument of these two counts whole turns, not radians. Reducing it to a quarter turn is
// exact, so the zeroes of the functions are exact too.
inline float sine(float turns) {
  const double near = std::remainder(static_cast<double>(turns), 1.0);
  const double folded = std::abs(near) > 0.25 ? std::copysign(0.5, near) - near : near;
  return static_cast<float>(std::sin(2 * std::numbers::pi * folded));
}
inline float cosine(float turns) {
  const double near = std::abs(std::remainder(static_cast<double>(turns), 1.0));
  return static_cast<float>(std::sin(2 * std::numbers::pi * (0.25 - near)));
}

// The two results of frexp().
template <class T>
T mantissa(T x) {
  int exponent = 0;
  return std::isfinite(x) ? std::frexp(x, &exponent) : quiet(x);
}
template <class T>
i32 exponent_of(T x) {
  return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
}

// The first 1201 bits after the binary point of 2/pi.
inline constexpr u64 kTwoOverPi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

// v_trig_preop_f64: a 53-bit segment of 2/pi, for the Payne-Hanek reduction of the angle x. The
// larger x is, the more leading bits are skipped, since they would only contribute whole turns.
inline double reduction_segment(double x, u32 segment) {
  const i32 exponent = biased_exponent(x);
  const u32 first = segment % 32 * 53 + larger(exponent - 1077, 0);
  const auto word = [](size_t i) { return i < std::size(kTwoOverPi) ? kTwoOverPi[i] : 0; };
  const u64 bits = word(first / 64) << first % 64 | word(first / 64 + 1) >> 1 >> (63 - first % 64);
  const i32 scale = -53 - static_cast<i32>(first) + (exponent >= 1968 ? 128 : 0);
  const u32 lost = smaller(larger(-1074 - scale, 0), 53);  // A denormal is truncated, not rounded.
  return std::ldexp(static_cast<double>(bits >> 11 >> lost << lost), scale);
}

}  // namespace kfdkit::isa::KFDKIT_PATH
