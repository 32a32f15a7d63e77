// SPDX-License-Identifier: MIT
//
// Vector conversions between types, and those that pack their results.
#include <algorithm>
#include <cmath>

#include "tests/unit/isa/values/vector_operation.h"

namespace kfdkit::isa::test::values {
namespace {

template <class To, class From>
To rounded(From value) {
  return static_cast<To>(static_cast<double>(value));
}

// Rounds toward zero and stops at the ends of the range. A NaN gives 0.
template <class To, class From = double>
To saturated(From value) {
  using Limits = std::numeric_limits<To>;
  const auto exact = static_cast<double>(value);
  return std::isnan(exact) ? 0 : std::clamp<double>(exact, Limits::min(), Limits::max());
}

// The range [0, 1] or [-1, 1], spread over that of an integer.
template <class To, class From>
To normalised(From value) {
  const double lowest = std::is_signed_v<To> ? -1 : 0;
  return saturated<To>(std::nearbyint(std::clamp<double>(static_cast<double>(value), lowest, 1) *
                                      std::numeric_limits<To>::max()));
}

u16 f16_toward_zero(float value) {
  const f16 nearest = rounded<f16>(value);
  return to_bits(nearest) - (std::abs(static_cast<float>(nearest)) > std::abs(value));
}

template <class From, auto kConvert>
u32 both(From low, From high) {
  return to_bits(kConvert(high)) << 16 | to_bits(kConvert(low));
}

template <unsigned kByte>
float from_byte(u32 bytes) {
  return field(bytes, 8 * kByte, 8);
}

u32 into_byte(float value, u32 byte, u32 others) {
  return with_field(others, byte % 4 * 8, 8, saturated<u8>(std::nearbyint(value)));
}

bool has_no_f32_nan(Operands& operands) {
  return !std::isnan(from_bits<float>(operands[0])) && !std::isnan(from_bits<float>(operands[1]));
}

}  // namespace

void add_conversion_cases(Cases& cases) {
  add_vector(cases, "v_cvt_f16_i16", rounded<f16, i16>);
  add_vector(cases, "v_cvt_f16_u16", rounded<f16, u16>);
  add_vector(cases, "v_cvt_f16_f32", rounded<f16, float>);
  add_vector(cases, "v_cvt_f32_i32", rounded<float, i32>);
  add_vector(cases, "v_cvt_f32_u32", rounded<float, u32>);
  add_vector(cases, "v_cvt_f32_f16", rounded<float, f16>);
  add_vector(cases, "v_cvt_f32_f64", rounded<float, double>);
  add_vector(cases, "v_cvt_f64_i32", rounded<double, i32>);
  add_vector(cases, "v_cvt_f64_u32", rounded<double, u32>);
  add_vector(cases, "v_cvt_f64_f32", rounded<double, float>);
  add_vector(cases, "v_cvt_f32_ubyte0", from_byte<0>);
  add_vector(cases, "v_cvt_f32_ubyte1", from_byte<1>);
  add_vector(cases, "v_cvt_f32_ubyte2", from_byte<2>);
  add_vector(cases, "v_cvt_f32_ubyte3", from_byte<3>);
  add_vector(cases, "v_cvt_off_f32_i4", [](u32 a) { return signed_field(a, 0, 4) / 16.0F; });

  add_vector(cases, "v_cvt_i16_f16", saturated<i16, f16>);
  add_vector(cases, "v_cvt_u16_f16", saturated<u16, f16>);
  add_vector(cases, "v_cvt_i32_f32", saturated<i32, float>);
  add_vector(cases, "v_cvt_u32_f32", saturated<u32, float>);
  add_vector(cases, "v_cvt_i32_f64", saturated<i32, double>);
  add_vector(cases, "v_cvt_u32_f64", saturated<u32, double>);
  add_vector(cases, "v_cvt_flr_i32_f32", [](float a) { return saturated<i32>(std::floor(a)); },
             {.admit = has_no_f32_nan});
  add_vector(cases, "v_cvt_rpi_i32_f32",
             [](float a) { return saturated<i32>(std::floor(a + 0.5)); },
             {.admit = has_no_f32_nan});
  add_vector(cases, "v_cvt_norm_i16_f16", normalised<i16, f16>);
  add_vector(cases, "v_cvt_norm_u16_f16", normalised<u16, f16>);

  add_vector(cases, "v_cvt_pknorm_i16_f16", both<f16, normalised<i16, f16>>);
  add_vector(cases, "v_cvt_pknorm_u16_f16", both<f16, normalised<u16, f16>>);
  add_vector(cases, "v_cvt_pknorm_i16_f32", both<float, normalised<i16, float>>);
  add_vector(cases, "v_cvt_pknorm_u16_f32", both<float, normalised<u16, float>>);
  add_vector(cases, "v_cvt_pk_i16_i32", both<i32, saturated<i16, i32>>);
  add_vector(cases, "v_cvt_pk_u16_u32", both<u32, saturated<u16, u32>>);
  add_vector(cases, "v_cvt_pkrtz_f16_f32", both<float, f16_toward_zero>, {.admit = has_no_f32_nan});
  add_vector(cases, "v_cvt_pk_u8_f32", into_byte);
  add_vector(cases, "v_cvt_pkaccum_u8_f32", into_byte, {.form = Form::kAccumulates});
  add_vector(cases, "v_sat_pk_u8_i16", [](u32 a) -> u16 {
    return saturated<u8>(signed_field(a, 16, 16)) << 8 | saturated<u8>(signed_field(a, 0, 16));
  });
  add_vector(cases, "v_pack_b32_f16", both<f16, to_bits<f16>>, {.admit = [](Operands& operands) {
               return !is_signalling(kTypeOf<f16>, operands[0]) &&
                      !is_signalling(kTypeOf<f16>, operands[1]);
             }});
}

}  // namespace kfdkit::isa::test::values
