// SPDX-License-Identifier: MIT
//
// Lane functions that convert between integers and floating point.
#pragma once

#include "engine/isa/ops/floating_point.h"

namespace kfdkit::isa::KFDKIT_PATH {

template <class To, class From>
To convert(From x) {
  return static_cast<To>(x);
}

// While the host rounds down, GCC's vector conversion turns 0 into -0.
inline double unsigned_to_double(u32 x) { return std::abs(static_cast<double>(x)); }

template <unsigned kByte>
float byte_to_float(u32 x) {
  return static_cast<i32>(x >> 8 * kByte & 0xff);
}

// The low four bits are a signed number of sixteenths.
inline float nibble_to_float(i32 x) { return bit_field(x, 0, 4) / 16.0F; }

inline u32 to_u16(float x) { return to_integer<uint16_t>(x); }
inline i32 to_i16(float x) { return to_integer<int16_t>(x); }

// Unlike in other conversions, a NaN saturates here, in the direction of its sign.
inline i32 floor_saturating(double x) {
  return to_integer<i32>(std::isnan(x) ? std::copysign(HUGE_VAL, x) : std::floor(x));
}
inline i32 floor_to_integer(float x) { return floor_saturating(x); }
inline i32 round_half_up_to_integer(float x) { return floor_saturating(x + 0.5); }

inline u32 half_towards_zero(float x) {
  const u32 half = narrow_to_half(x);
  return std::abs(widen_half(half)) > std::abs(x) ? half - 1 : half;
}
inline u32 pack_halves_towards_zero(float low, float high) {
  return pack_halves(half_towards_zero(low), half_towards_zero(high));
}

// Converts to the graphics formats UNORM and SNORM, in which the largest value of T means 1.
template <class T>
u32 normalized(float x) {
  const double low = std::is_signed_v<T> ? -1 : 0;
  const double clamped = std::isnan(x) ? 0 : median<double>(x, low, 1);
  return static_cast<i32>(round_to_even(clamped * std::numeric_limits<T>::max()));
}
template <class T>
u32 pack_normalized(float low, float high) {
  return pack_halves(normalized<T>(low), normalized<T>(high));
}

// Rounds x in the host's current mode, and puts it into one byte of `old`.
inline u32 insert_as_byte(float x, u32 byte, u32 old) {
  const u32 shift = byte % 4 * 8;
  return (old & ~(0xffU << shift)) | u32{to_integer<uint8_t>(std::nearbyint(x))} << shift;
}

}  // namespace kfdkit::isa::KFDKIT_PATH
