// SPDX-License-Identifier: MIT
//
// The vector operations that are rare or that call the maths library.
#include <numbers>

#include "engine/isa/host/float_ops.h"
#include "engine/isa/host/host.h"
#include "engine/isa/host/kernel.h"

namespace kfdkit::isa {
namespace {

using namespace portable;
using enum VectorOperation::Flags;

// The first 1201 bits after the binary point of 2/pi.
constexpr u64 kTwoOverPi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

// 53 bits of 2/pi, from the place that matters in reducing x.
double reduction_segment(double x, u32 segment) {
  const i32 exponent = biased_exponent(x);
  const u32 first = segment % 32 * 53 + larger(exponent - 1077, 0);
  const auto word = [](size_t i) { return i < std::size(kTwoOverPi) ? kTwoOverPi[i] : 0; };
  const u64 bits = word(first / 64) << first % 64 | word(first / 64 + 1) >> 1 >> (63 - first % 64);
  const i32 scale = -53 - static_cast<i32>(first) + (exponent >= 1968 ? 128 : 0);
  const u32 lost = smaller(larger(-1074 - scale, 0), 53);  // A denormal is cut, not rounded.
  return std::ldexp(static_cast<double>(bits >> 11 >> lost << lost), scale);
}

// The argument counts whole turns. Reducing it is exact, so the zeroes are too.
float sine(float turns) {
  const double near = std::remainder(static_cast<double>(turns), 1.0);
  const double folded = std::abs(near) > 0.25 ? std::copysign(0.5, near) - near : near;
  return static_cast<float>(std::sin(2 * std::numbers::pi * folded));
}
float cosine(float turns) {
  const double near = std::abs(std::remainder(static_cast<double>(turns), 1.0));
  return static_cast<float>(std::sin(2 * std::numbers::pi * (0.25 - near)));
}
float exponential(float x) { return flush(std::exp2(x)); }
float logarithm(float x) { return std::log2(flush(x)); }

template <class T>
T mantissa(T x) {
  int exponent = 0;
  return std::isfinite(x) ? std::frexp(x, &exponent) : quiet(x);
}
template <class T>
i32 exponent_of(T x) {
  return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
}

// Zero times anything is zero.
float legacy_multiply(float a, float b) { return a == 0 || b == 0 ? 0 : multiply(a, b); }
float legacy_fused(float a, float b, float c) {
  return a == 0 || b == 0 ? add(0.0F, c) : fused(a, b, c);
}

// For the specular term of lighting, where the product is an exponent: -max gives no light.
float lighting_multiply(float a, float b, float guard) {
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  return b > kLowest && guard > 0 ? legacy_multiply(a, b) : kLowest;
}

// Unlike in other conversions, a NaN saturates, in the direction of its sign.
i32 floor_to_integer(double x) {
  return to_integer<i32>(std::isnan(x) ? std::copysign(HUGE_VAL, x) : std::floor(x));
}

float unfused_half(float a, float b, float c) {
  return add(widen_half(flush_half(narrow_to_half(multiply(a, b)))), c);
}

u32 half_towards_zero(float x) {
  const u32 half = narrow_to_half(x);
  return std::abs(widen_half(half)) > std::abs(x) ? half - 1 : half;
}

template <class T>
u32 normalized(float x) {
  const double low = std::is_signed_v<T> ? -1 : 0;
  const double clamped = std::isnan(x) ? 0 : median<double>(x, low, 1);
  return static_cast<i32>(round_to_even(clamped * std::numeric_limits<T>::max()));
}
template <class T>
u32 pack_normalized(float a, float b) {
  return pack_halves(normalized<T>(a), normalized<T>(b));
}
template <class To, class From>
u32 pack_saturated(From a, From b) {
  return pack_halves(saturate<To>(a), saturate<To>(b));
}

u32 insert_as_byte(float x, u32 byte, u32 old) {
  const u32 shift = byte % 4 * 8;
  return (old & ~(0xffU << shift)) | u32{to_integer<uint8_t>(std::nearbyint(x))} << shift;
}

u32 average_bytes(u32 a, u32 b, u32 round) {
  u32 result = 0;
  for (unsigned at = 0; at < 32; at += 8)
    result |= (bit_field(a, at, 8) + bit_field(b, at, 8) + bit_field(round, at, 1)) / 2 << at;
  return result;
}

// The sum of absolute differences. kMasked leaves out the elements where the reference is zero.
template <unsigned kWidth, bool kMasked = false>
u64 differences(u32 a, u32 reference) {
  u64 sum = 0;
  for (unsigned at = 0; at < 32; at += kWidth) {
    const i64 x = bit_field<u64>(a, at, kWidth);
    const i64 y = bit_field<u64>(reference, at, kWidth);
    sum += kMasked && y == 0 ? 0 : std::abs(x - y);
  }
  return sum;
}

template <unsigned kWidth, bool kMasked = false, unsigned kShift = 0>
constexpr VectorOperation sad(const char* name) {
  return {name, "b:bbb", lanewise([](u32 a, u32 b, u32 c) -> u32 {
            return (differences<kWidth, kMasked>(a, b) << kShift) + c;
          }),
          0, lanewise([](u32 a, u32 b, u32 c) {
            return saturate<u32>((differences<kWidth, kMasked>(a, b) << kShift) + c);
          })};
}

template <bool kMasked>
u64 sliding_differences(u64 bytes, u32 reference, u64 sums) {
  u64 result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= ((differences<8, kMasked>(bytes >> 8 * i, reference) + (sums >> 16 * i)) & 0xffff)
              << 16 * i;
  return result;
}

struct CubeFace {
  float id, s, t, major;
};

CubeFace cube_face(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return z < 0 ? CubeFace{5, -x, -y, 2 * z} : CubeFace{4, x, -y, 2 * z};
  if (std::abs(y) >= std::abs(x))
    return y < 0 ? CubeFace{3, x, -z, 2 * y} : CubeFace{2, x, z, 2 * y};
  return x < 0 ? CubeFace{1, z, -y, 2 * x} : CubeFace{0, -z, -y, 2 * x};
}
template <float CubeFace::*kPart>
float cube(float x, float y, float z) {
  return cube_face(x, y, z).*kPart;
}

constexpr VectorOperation kOperations[] = {
    {"v_bfrev_b32", "b:b", lanewise<reverse_bits>()},
    {"v_bfm_b32", "b:bb", lanewise<bit_mask<u32>>()},
    {"v_ffbl_b32", "b:b", lanewise<lowest_one<u32>>()},
    {"v_ffbh_u32", "b:b", lanewise<highest_one<u32>>()},
    {"v_ffbh_i32", "b:b", lanewise<highest_unlike_sign<i32>>()},
    {"v_alignbyte_b32", "b:bbb",
     lanewise([](u32 a, u32 b, u32 c) -> u32 { return (u64{a} << 32 | b) >> c % 4 * 8; })},
    {"v_mul_hi_u32_u24", "b:bb",
     lanewise([](u32 a, u32 b) { return multiply_high(low24(a), low24(b)); })},
    {"v_mul_hi_i32_i24", "b:bb",
     lanewise([](i32 a, i32 b) { return multiply_high(low24(a), low24(b)); })},
    {"v_lerp_u8", "b:bbb", lanewise<average_bytes>()},
    sad<8>("v_sad_u8"),
    sad<8, false, 16>("v_sad_hi_u8"),
    sad<16>("v_sad_u16"),
    sad<32>("v_sad_u32"),
    sad<8, true>("v_msad_u8"),
    {"v_qsad_pk_u16_u8", "B:BbB", lanewise<sliding_differences<false>>()},
    {"v_mqsad_pk_u16_u8", "B:BbB", lanewise<sliding_differences<true>>()},

    {"v_exp_f32 v_exp_legacy_f32", "f:f", lanewise<exponential>()},
    {"v_log_f32 v_log_legacy_f32", "f:f", lanewise<logarithm>()},
    {"v_sin_f32", "f:f", lanewise<sine>()},
    {"v_cos_f32", "f:f", lanewise<cosine>()},
    {"v_med3_f32", "f:fff", lanewise<median3>(), kOrders},
    {"v_frexp_mant_f32", "f:f", lanewise<mantissa<float>>()},
    {"v_frexp_exp_i32_f32", "b:f", lanewise<exponent_of<float>>()},
    {"v_mul_legacy_f32", "f:ff", lanewise<legacy_multiply>()},
    {"v_mullit_f32", "f:fff", lanewise<lighting_multiply>()},
    {"v_mad_legacy_f32", "f:fff",
     lanewise([](float a, float b, float c) { return add(flush(legacy_multiply(a, b)), c); }),
     kFlushes},
    {"v_fma_legacy_f32", "f:fff", lanewise<legacy_fused>()},
    {"v_fmac_legacy_f32", "f:fff", lanewise<legacy_fused>(), kAccumulates},
    {"v_cubeid_f32", "f:fff", lanewise<cube<&CubeFace::id>>()},
    {"v_cubesc_f32", "f:fff", lanewise<cube<&CubeFace::s>>()},
    {"v_cubetc_f32", "f:fff", lanewise<cube<&CubeFace::t>>()},
    {"v_cubema_f32", "f:fff", lanewise<cube<&CubeFace::major>>()},

    {"v_frexp_mant_f64", "d:d", lanewise<mantissa<double>>()},
    {"v_frexp_exp_i32_f64", "b:d", lanewise<exponent_of<double>>()},
    {"v_trig_preop_f64", "d:db", lanewise<reduction_segment>()},

    {"v_exp_f16", "h:h", lanewise<exponential>()},
    {"v_log_f16", "h:h", lanewise<logarithm>()},
    {"v_sin_f16", "h:h", lanewise<sine>()},
    {"v_cos_f16", "h:h", lanewise<cosine>()},
    {"v_fract_f16", "h:h", lanewise<fraction<float, 11>>()},
    {"v_med3_f16", "h:hhh", lanewise<median3>(), kOrders | kKeepsHighHalf},
    {"v_frexp_mant_f16", "h:h", lanewise<mantissa<float>>()},
    {"v_frexp_exp_i16_f16", "i:h", lanewise<exponent_of<float>>()},
    {"v_mad_legacy_f16", "h:hhh", lanewise<unfused_half>(), kFlushes},
    {"v_mad_f16", "h:hhh", lanewise<unfused_half>(), kFlushes | kKeepsHighHalf},
    {"v_mac_f16", "h:hhh", lanewise<unfused_half>(), kFlushes | kKeepsHighHalf | kAccumulates},
    {"v_madmk_f16", "h:hhh", lanewise<unfused_half>(), kFlushes | kKeepsHighHalf | kLiteralFactor},
    {"v_madak_f16", "h:hhh", lanewise<unfused_half>(), kFlushes | kKeepsHighHalf | kLiteralAddend},

    {"v_cvt_flr_i32_f32", "b:f", lanewise([](float x) { return floor_to_integer(x); })},
    {"v_cvt_rpi_i32_f32", "b:f", lanewise([](float x) { return floor_to_integer(x + 0.5); })},
    {"v_cvt_off_f32_i4", "f:b", lanewise([](i32 x) { return bit_field(x, 0, 4) / 16.0F; })},
    {"v_cvt_u16_f16", "u:h", lanewise([](float x) -> u32 { return to_integer<uint16_t>(x); })},
    {"v_cvt_i16_f16", "i:h", lanewise([](float x) -> i32 { return to_integer<int16_t>(x); })},
    {"v_cvt_norm_u16_f16", "u:h", lanewise<normalized<uint16_t>>()},
    {"v_cvt_norm_i16_f16", "i:h", lanewise<normalized<int16_t>>()},
    {"v_cvt_pknorm_u16_f32", "b:ff", lanewise<pack_normalized<uint16_t>>()},
    {"v_cvt_pknorm_i16_f32", "b:ff", lanewise<pack_normalized<int16_t>>()},
    {"v_cvt_pknorm_u16_f16", "b:hh", lanewise<pack_normalized<uint16_t>>()},
    {"v_cvt_pknorm_i16_f16", "b:hh", lanewise<pack_normalized<int16_t>>()},
    {"v_cvt_pk_u16_u32", "b:bb", lanewise<pack_saturated<uint16_t, u32>>()},
    {"v_cvt_pk_i16_i32", "b:bb", lanewise<pack_saturated<int16_t, i32>>()},
    {"v_cvt_pkrtz_f16_f32", "p:ff", lanewise([](float a, float b) {
       return pack_halves(half_towards_zero(a), half_towards_zero(b));
     })},
    {"v_cvt_pk_u8_f32", "b:fbb", lanewise<insert_as_byte>(), kRoundsToInteger},
    {"v_cvt_pkaccum_u8_f32", "b:fbb", lanewise<insert_as_byte>(), kRoundsToInteger | kAccumulates},
    {"v_sat_pk_u8_i16", "u:b", lanewise([](i32 x) -> u32 {
       return saturate<uint8_t>(bit_field(x, 0, 16)) | saturate<uint8_t>(x >> 16) << 8;
     })},
};

}  // namespace

std::span<const VectorOperation> lanewise_operations() { return kOperations; }

}  // namespace kfdkit::isa
