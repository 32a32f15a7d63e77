// SPDX-License-Identifier: MIT
//
// Multiply-adds and dot products that take f16 operands and work in f32.
#include <cmath>

#include "tests/unit/isa/values/vector_operation.h"

namespace kfdkit::isa::test::values {
namespace {

enum class Half { kNone, kLow, kHigh };  // kNone is a whole f32.

unsigned first_bit(Half half) { return half == Half::kHigh ? 16 : 0; }
Type type_of(Half half) { return half == Half::kNone ? kTypeOf<float> : kTypeOf<f16>; }

void add_mix(Cases& cases, const std::string& name, Half result, std::array<Half, 3> sources) {
  const bool is_fused = name.starts_with("v_fma");
  const auto bits_for = [&](const auto& test) {
    return fmt::format("[{:d},{:d},{:d}]", test(sources[0]), test(sources[1]), test(sources[2]));
  };
  const auto prepare = [=](State& state, Random& random) {
    state.for_active_lanes([&](unsigned lane) {
      for (unsigned i = 0; i < sources.size(); ++i) {
        const Type type = type_of(sources[i]);
        // The sources do not say how v_mad_mix treats denormals.
        const u64 value = draw({type}, is_fused ? Floats::kAny : Floats::kOrdinary, random)[0];
        u32& whole = state.v[2 * i][lane];
        whole = with_field(whole, first_bit(sources[i]), type.bits, value);
      }
    });
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      const auto source = [&](unsigned i) -> float {
        return value_of(type_of(sources[i]), state.v[2 * i][lane] >> first_bit(sources[i]));
      };
      const float product = source(0) * -source(1);
      const float sum = is_fused ? std::fma(source(0), -source(1), std::abs(source(2)))
                                 : product + std::abs(source(2));
      u32& whole = state.v[kResult][lane];
      whole =
          with_field(whole, first_bit(result), type_of(result).bits, encode(type_of(result), sum));
    });
  };
  cases.add({fmt::format("{} v8, v0, -v2, |v4| op_sel:{} op_sel_hi:{}", name,
                         bits_for([](Half half) { return half == Half::kHigh; }),
                         bits_for([](Half half) { return half != Half::kNone; })),
             prepare,
             reference,
             {.type = type_of(result), .first_bit = first_bit(result)}});
}

float dot_of_halves(u32 a, u32 b, float sum) {
  for (const unsigned at : {0, 16})
    sum += value_of(kTypeOf<f16>, a >> at) * value_of(kTypeOf<f16>, b >> at);
  return sum;
}

// The sources do not say where a dot product rounds, so these operands make every sum exact.
bool make_dot_exact(Operands& operands) {
  const auto small = [](Type type, u64 bits) {
    return encode(type, signed_field(bits, 0, 11) / 8.0);
  };
  for (unsigned i = 0; i < 2; ++i)
    operands[i] = small(kTypeOf<f16>, operands[i] >> 16) << 16 | small(kTypeOf<f16>, operands[i]);
  operands[2] = encode(kTypeOf<float>, signed_field(operands[2], 0, 20) / 64.0 + 1.0 / 128);
  return true;
}

}  // namespace

void add_mixed_precision_cases(Cases& cases) {
  using enum Half;
  for (const auto& [names, result] : {std::pair{"v_{mad,fma}_mix_f32", kNone},
                                      {"v_{mad,fma}_mixlo_f16", kLow},
                                      {"v_{mad,fma}_mixhi_f16", kHigh}}) {
    for (const std::string& name : cases.present(names)) {
      add_mix(cases, name, result, {kLow, kHigh, kNone});
      add_mix(cases, name, result, {kHigh, kNone, kLow});
      add_mix(cases, name, result, {kNone, kLow, kHigh});
    }
  }
  add_vector(cases, "v_dot2_f32_f16", dot_of_halves, {.admit = make_dot_exact});
  add_vector(cases, "v_dot2c_f32_f16", dot_of_halves,
             {.form = Form::kAccumulates, .admit = make_dot_exact});
}

}  // namespace kfdkit::isa::test::values
