// SPDX-License-Identifier: MIT
//
// Vector arithmetic on f16, f32 and f64, in IEEE mode and rounding to nearest.
#include <cmath>
#include <numbers>

#include "tests/unit/isa/values/vector_operation.h"

namespace kfdkit::isa::test::values {
namespace {

// A double has more than twice the bits of the shorter types, so that a sum, product, quotient or
// root that is rounded to double first still ends up correctly rounded.
template <class T>
double wide(T value) {
  return static_cast<double>(value);
}

template <class T>
T fused(T a, T b, T c) {
  if constexpr (std::is_same_v<T, f16>)
    return static_cast<T>(static_cast<long double>(wide(a) * wide(b)) + wide(c));  // Exact.
  else
    return std::fma(a, b, c);
}

// v_mad and v_mac round the product too, and support no denormals (isFMADLegal() in LLVM).
template <class T>
T unfused(T a, T b, T c) {
  const T product = flushed(static_cast<T>(wide(flushed(a)) * wide(flushed(b))));
  return flushed(static_cast<T>(wide(product) + wide(flushed(c))));
}

template <class T, bool kMaximum>
T extreme(T a, T b) {
  if (is_signalling(kTypeOf<T>, to_bits(a)) || is_signalling(kTypeOf<T>, to_bits(b)))
    return static_cast<T>(NAN);
  if (std::isnan(wide(a)) || std::isnan(wide(b)))
    return std::isnan(wide(a)) ? b : a;
  const bool a_is_less = a == b ? std::signbit(wide(a)) : a < b;
  return a_is_less == kMaximum ? b : a;
}

template <class T, bool kMaximum>
T extreme_of_three(T a, T b, T c) {
  return extreme<T, kMaximum>(extreme<T, kMaximum>(a, b), c);
}

// The pseudocode, read to the letter, makes +0 the median of -0, -0 and +0. A published test of a
// gfx950 against LLVM's constant folding found -0, the true median.
template <class T>
T median(T a, T b, T c) {
  if (std::isnan(wide(a)) || std::isnan(wide(b)) || std::isnan(wide(c)))
    return extreme_of_three<T, false>(a, b, c);
  return extreme<T, true>(extreme<T, false>(a, b), extreme<T, false>(extreme<T, true>(a, b), c));
}

// The result stays below 1, as OpenCL's fract() does.
template <class T>
T fractional_part(T a) {
  const auto result = static_cast<T>(wide(a) - std::floor(wide(a)));
  return wide(result) == 1 ? from_bits<T>(to_bits(result) - 1) : result;
}

template <class T>
void add_basic_arithmetic(Cases& cases, const std::string& type) {
  using Exponent = std::conditional_t<std::is_same_v<T, f16>, i16, i32>;
  const auto add = [&](const std::string& names, const Operation& operation) {
    add_vector(cases, fmt::format("v_{}_{}", names, type), operation);
    add_packed(cases, fmt::format("v_pk_{}_{}", names, type), operation);
  };
  add("add", [](T a, T b) { return static_cast<T>(wide(a) + wide(b)); });
  add("sub", [](T a, T b) { return static_cast<T>(wide(a) - wide(b)); });
  add("subrev", [](T a, T b) { return static_cast<T>(wide(b) - wide(a)); });
  add("mul", [](T a, T b) { return static_cast<T>(wide(a) * wide(b)); });
  add("fma", fused<T>);
  add("mad", unfused<T>);
  add("min", extreme<T, false>);
  add("max", extreme<T, true>);
  add("min3", extreme_of_three<T, false>);
  add("max3", extreme_of_three<T, true>);
  add("med3", median<T>);
  add("trunc", [](T a) { return static_cast<T>(std::trunc(wide(a))); });
  add("ceil", [](T a) { return static_cast<T>(std::ceil(wide(a))); });
  add("floor", [](T a) { return static_cast<T>(std::floor(wide(a))); });
  add("rndne", [](T a) { return static_cast<T>(std::nearbyint(wide(a))); });
  add("fract", fractional_part<T>);
  add("ldexp", [](T a, Exponent b) { return static_cast<T>(std::ldexp(wide(a), b)); });
  add("frexp_mant", [](T a) {
    int exponent = 0;
    return std::isfinite(wide(a)) ? static_cast<T>(std::frexp(wide(a), &exponent)) : a;
  });
  add("frexp_exp_{i16,i32}", [](T a) -> Exponent {
    return std::isfinite(wide(a)) && wide(a) != 0 ? std::ilogb(wide(a)) + 1 : 0;
  });

  add_vector(cases, "v_fmac_" + type, fused<T>, {.form = Form::kAccumulates});
  add_vector(cases, "v_fmamk_" + type, fused<T>, {.form = Form::kConstantFactor});
  add_vector(cases, "v_fmaak_" + type, fused<T>, {.form = Form::kConstantAddend});
  add_vector(cases, "v_mac_" + type, unfused<T>, {.form = Form::kAccumulates});
  add_vector(cases, "v_madmk_" + type, unfused<T>, {.form = Form::kConstantFactor});
  add_vector(cases, "v_madak_" + type, unfused<T>, {.form = Form::kConstantAddend});
}

// `clamp` limits a result to [0, 1], and with DX10_CLAMP a NaN becomes 0.
template <class T>
void add_clamped_arithmetic(Cases& cases, const std::string& type) {
  static constexpr auto kClamped = [](T a) {
    return static_cast<T>(wide(a) > 0 ? std::min(wide(a), 1.0) : 0);
  };
  // The sources do not say whether -0 keeps its sign.
  const Traits clamps = {.clamps = true, .absolute = std::numeric_limits<double>::denorm_min()};
  add_vector(
      cases, "v_mul_" + type, [](T a, T b) { return kClamped(static_cast<T>(wide(a) * wide(b))); },
      clamps);
  add_vector(
      cases, "v_fma_" + type, [](T a, T b, T c) { return kClamped(fused(a, b, c)); }, clamps);
  add_vector(
      cases, "v_max_" + type, [](T a, T b) { return kClamped(extreme<T, true>(a, b)); }, clamps);
}

// When MODE allows no denormals, operands and results are flushed.
template <class T>
void add_flushed_arithmetic(Cases& cases, const std::string& type) {
  static constexpr auto kIn = [](T a) { return wide(flushed(a)); };
  const auto fma = [](T a, T b, T c) { return flushed(fused(flushed(a), flushed(b), flushed(c))); };
  add_vector(cases, "v_add_" + type,
             [](T a, T b) { return flushed(static_cast<T>(kIn(a) + kIn(b))); }, {.flushes = true});
  add_vector(cases, "v_mul_" + type,
             [](T a, T b) { return flushed(static_cast<T>(kIn(a) * kIn(b))); }, {.flushes = true});
  add_vector(cases, "v_cmp_eq_" + type, [](T a, T b) { return kIn(a) == kIn(b); },
             {.flushes = true});
  add_vector(cases, "v_fma_" + type, fma, {.flushes = true});
  add_vector(cases, "v_fmac_" + type, fma, {.form = Form::kAccumulates, .flushes = true});
}

// For f32, "legacy" means that zero times anything is +0. For f16, it means gfx8's destination.
void add_legacy_arithmetic(Cases& cases) {
  const Operation fma = [](float a, float b, float c) {
    return a == 0 || b == 0 ? c : std::fma(a, b, c);
  };
  // The manuals give the addend itself for a zero product, and do not say what becomes of -0.
  const auto admit = [](Operands& operands) {
    return std::isnormal(from_bits<float>(operands[2]));
  };
  add_vector(cases, "v_mul_legacy_f32",
             [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
  add_vector(cases, "v_fma_legacy_f32", fma, {.admit = admit});
  add_vector(cases, "v_fmac_legacy_f32", fma, {.form = Form::kAccumulates, .admit = admit});
  add_vector(cases, "v_mad_legacy_f32",
             [](float a, float b, float c) {
               return flushed(a) == 0 || flushed(b) == 0 ? c : unfused(a, b, c);
             },
             {.admit = admit});
  add_vector(cases, "v_mullit_f32",
             [](float a, float b, float c) {
               return c > 0 ? a * b : std::numeric_limits<float>::lowest();
             },
             {.floats = Floats::kOrdinary});
  add_vector(cases, "v_mad_legacy_f16", unfused<f16>);
  add_vector(cases, "v_fma_legacy_f16", fused<f16>);
}

// The manuals promise 1 ULP, and say that the f32 forms flush denormals.
template <class T>
void add_transcendentals(Cases& cases, const std::string& type) {
  static constexpr auto kIn = [](T a) { return wide(sizeof a == 4 ? flushed(a) : a); };
  static constexpr auto kOut = [](double a) {
    return sizeof(T) == 4 ? flushed(static_cast<T>(a)) : static_cast<T>(a);
  };
  const auto add = [&](const std::string& names, const Operation& operation) {
    add_vector(cases, fmt::format("v_{}_{}", names, type), operation, {.ulps = 1});
  };
  add("rcp{,_iflag}", [](T a) { return kOut(1 / kIn(a)); });
  add("sqrt", [](T a) { return kOut(std::sqrt(kIn(a))); });
  add("rsq", [](T a) { return kOut(1 / std::sqrt(static_cast<long double>(kIn(a)))); });
  add("exp{,_legacy}", [](T a) { return kOut(std::exp2(kIn(a))); });
  add("log{,_legacy}", [](T a) { return kOut(std::log2(kIn(a))); });

  // The operand counts whole turns. Before gfx10, it must be within 256 of them.
  static constexpr auto kAngle = [](T a) { return 2 * std::numbers::pi * std::fmod(wide(a), 1); };
  const Traits turns = {
      .admit =
          [](Operands& operands) { return !(std::abs(wide(from_bits<T>(operands[0]))) > 256); },
      .ulps = 1,
      .absolute = 1e-12};
  add_vector(
      cases, "v_sin_" + type, [](T a) { return static_cast<T>(std::sin(kAngle(a))); }, turns);
  add_vector(
      cases, "v_cos_" + type, [](T a) { return static_cast<T>(std::cos(kAngle(a))); }, turns);
}

template <class T>
int exponent_of(T value) {
  return biased_exponent(kTypeOf<T>, to_bits(value));
}

template <class T>
T fix_up_quotient(T quotient, T denominator, T numerator) {
  constexpr int kUnderflow = sizeof(T) == 8 ? -1075 : -150;
  const double d = wide(denominator);
  const double n = wide(numerator);
  if (!std::isfinite(d) || !std::isfinite(n) || d == 0 || n == 0)
    return static_cast<T>(n / d);
  const bool underflows = exponent_of(numerator) - exponent_of(denominator) < kUnderflow;
  return static_cast<T>(std::copysign(underflows ? 0 : wide(quotient), n / d));
}

// The steps of a division. Its operands are scaled by 2^kScale where they would otherwise overflow
// or lose bits, and VCC says that the quotient must be scaled back.
template <class T, int kScale, int kLargeRatio, int kTinyNumerator>
void add_division(Cases& cases, const std::string& type) {
  static constexpr auto kIsLarge = [](T, T denominator, T numerator) {
    return exponent_of(numerator) - exponent_of(denominator) >= kLargeRatio;
  };
  const auto scale = [](T value, T denominator, T numerator) {
    const bool scales =
        kIsLarge(value, denominator, numerator)
            ? value == denominator
            : !std::isnormal(denominator) || exponent_of(numerator) <= kTinyNumerator;
    return scales ? std::ldexp(value, kScale) : value;
  };
  // The manuals and measurements of GPUs differ for tiny quotients and reciprocals, and on where
  // tiny numerators begin.
  const auto admit = [](Operands& operands) {
    operands[0] = operands[1 + operands[0] % 2];
    const T denominator = from_bits<T>(operands[1]);
    const T numerator = from_bits<T>(operands[2]);
    return std::isfinite(numerator) && numerator != 0 && denominator != 0 &&
           exponent_of(numerator) != kTinyNumerator + 1 &&
           std::abs(denominator) < std::numeric_limits<T>::max() / 8 &&
           exponent_of(numerator) - exponent_of(denominator) > -kLargeRatio;
  };
  add_vector(cases, "v_div_scale_" + type, scale, {.flag = kIsLarge, .admit = admit});

  // The manuals give one fixed factor, which could not undo both directions of scaling. This rule
  // is from tinygrad's tests of GPUs (test/amd/hw/test_vop3.py).
  const auto scale_back = [](T a, T b, T c) {
    return std::ldexp(std::fma(a, b, c), std::abs(c) >= 2 ? kScale : -kScale);
  };
  add_vector(cases, "v_div_fmas_" + type, fused<T>,
             {.form = Form::kReadsVcc, .if_vcc = scale_back, .floats = Floats::kOrdinary});
}

template <class T>
void add_division_fixup(Cases& cases, const std::string& type) {
  add_vector(
      cases, "v_div_fixup{,_legacy}_" + type, fix_up_quotient<T>,
      {.admit = [](Operands& operands) { return std::isfinite(wide(from_bits<T>(operands[0]))); }});
}

// 53 bits of 2/pi, from further along the larger `a` and `segment` are.
double bits_of_two_over_pi(double a, u32 segment) {
  // From `echo 'scale=400; obase=16; 2/(4*a(1))' | bc -l`.
  constexpr std::string_view kDigits =
      "A2F9836E4E441529FC2757D1F534DDC0DB6295993C439041FE5163ABDEBBC561B7246E3A424DD2E006492EEA09D1"
      "921CFE1DEB1CB129A73EE88235F52EBB4484E99C7026B45F7E413991D639835339F49C845F8BBDF9283B1FF897FF"
      "DE05980FEF2F118B5A0A6D1F6D367ECF27CB09B74F463F669E5FEA2D7527BAC7EBE5F17B3D0739F78A5292EA6BFB"
      "5FB11F8D5D08";
  const int skipped = 53 * segment + std::max(exponent_of(a) - 1077, 0);
  const u64 window = std::stoull(std::string(kDigits.substr(skipped / 4, 16)), nullptr, 16);
  return std::ldexp(static_cast<double>(window << skipped % 4 >> 11),
                    -53 - skipped + (exponent_of(a) >= 1968 ? 128 : 0));
}

// The face of a cube map that the direction (x, y, z) meets, and the coordinates on it.
struct CubeFace {
  float id, s, t, major_axis;
};

CubeFace cube_face(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return z < 0 ? CubeFace{5, -x, -y, 2 * z} : CubeFace{4, x, -y, 2 * z};
  if (std::abs(y) >= std::abs(x))
    return y < 0 ? CubeFace{3, x, -z, 2 * y} : CubeFace{2, x, z, 2 * y};
  return x < 0 ? CubeFace{1, z, -y, 2 * x} : CubeFace{0, -z, -y, 2 * x};
}

template <float CubeFace::*kPart>
void add_cube(Cases& cases, std::string_view name) {
  add_vector(cases, name, [](float x, float y, float z) { return cube_face(x, y, z).*kPart; },
             {.floats = Floats::kOrdinary});
}

}  // namespace

void add_float_cases(Cases& cases) {
  add_basic_arithmetic<f16>(cases, "f16");
  add_basic_arithmetic<float>(cases, "f32");
  add_basic_arithmetic<double>(cases, "f64");
  add_clamped_arithmetic<f16>(cases, "f16");
  add_clamped_arithmetic<float>(cases, "f32");
  add_clamped_arithmetic<double>(cases, "f64");
  add_flushed_arithmetic<f16>(cases, "f16");
  add_flushed_arithmetic<float>(cases, "f32");
  add_flushed_arithmetic<double>(cases, "f64");
  add_legacy_arithmetic(cases);
  add_vector(cases, "v_pk_fmac_f16",
             [](u32 a, u32 b, u32 c) {
               const auto half = [&](unsigned at) -> u32 {
                 return to_bits(fused(from_bits<f16>(a >> at), from_bits<f16>(b >> at),
                                      from_bits<f16>(c >> at)))
                        << at;
               };
               return half(0) | half(16);
             },
             {.form = Form::kAccumulates, .admit = [](Operands& operands) {
                for (u64& operand : operands)
                  operand &= 0xfbfffbff;  // Finite.
                return true;
              }});

  add_transcendentals<f16>(cases, "f16");
  add_transcendentals<float>(cases, "f32");
  add_transcendentals<double>(cases, "f64");
  add_vector(cases, "v_trig_preop_f64", bits_of_two_over_pi, {.admit = [](Operands& operands) {
               operands[1] %= 3;  // The segments that a range reduction uses.
               return std::isfinite(from_bits<double>(operands[0]));
             }});

  add_division<float, 64, 96, 23>(cases, "f32");
  add_division<double, 128, 768, 53>(cases, "f64");
  add_division_fixup<f16>(cases, "f16");
  add_division_fixup<float>(cases, "f32");
  add_division_fixup<double>(cases, "f64");

  add_cube<&CubeFace::id>(cases, "v_cubeid_f32");
  add_cube<&CubeFace::s>(cases, "v_cubesc_f32");
  add_cube<&CubeFace::t>(cases, "v_cubetc_f32");
  add_cube<&CubeFace::major_axis>(cases, "v_cubema_f32");
}

}  // namespace kfdkit::isa::test::values
