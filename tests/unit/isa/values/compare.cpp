// SPDX-License-Identifier: MIT
//
// Vector comparisons, which write a lane mask, and in their v_cmpx form EXEC.
#include <cmath>

#include "tests/unit/isa/values/vector_operation.h"

namespace kfdkit::isa::test::values {
namespace {

template <class T>
void add_comparisons(Cases& cases, std::string_view type) {
  const auto add = [&](std::string_view relation, bool (*holds)(T, T)) {
    add_vector(cases, fmt::format("v_cmp{{,x}}_{}_{}", relation, type), holds);
  };
  add("f", [](T, T) { return false; });
  add("lt", [](T a, T b) { return a < b; });
  add("eq", [](T a, T b) { return a == b; });
  add("le", [](T a, T b) { return a <= b; });
  add("gt", [](T a, T b) { return a > b; });
  add("ge", [](T a, T b) { return a >= b; });
  add("{ne,neq}", [](T a, T b) { return a != b; });
  add_vector(cases,
             fmt::format("v_cmp{}_{{t,tru}}_{}", cases.generation() < 10 ? "{,x}" : "", type),
             [](T, T) { return true; });
  if (cases.generation() >= 10) {  // Its v_cmpx writes only EXEC, which then stays as it is.
    cases.add(
        {fmt::format("v_cmpx_{}_{} {}, {}", kTypeOf<T>.is_float ? "tru" : "t", type,
                     registers('v', 0, kTypeOf<T>.bits), registers('v', 2, kTypeOf<T>.bits))});
  }
  if constexpr (kTypeOf<T>.is_float) {
    add("lg", [](T a, T b) { return a < b || a > b; });
    add("o", [](T a, T b) { return a < b || a >= b; });
    add("u", [](T a, T b) { return !(a < b) && !(a >= b); });
    add("nge", [](T a, T b) { return !(a >= b); });
    add("nlg", [](T a, T b) { return !(a < b) && !(a > b); });
    add("ngt", [](T a, T b) { return !(a > b); });
    add("nle", [](T a, T b) { return !(a <= b); });
    add("nlt", [](T a, T b) { return !(a < b); });
  }
}

// The bits of `classes` stand for signalling and quiet NaNs, then the numbers from -inf to +inf.
template <class T>
bool is_in_class(T number, u32 classes) {
  const u64 bits = to_bits(number);
  const double value = value_of(kTypeOf<T>, bits);
  if (std::isnan(value))
    return field(classes, is_signalling(kTypeOf<T>, bits) ? 0 : 1, 1) != 0;
  const unsigned size = value == 0                               ? 0
                        : biased_exponent(kTypeOf<T>, bits) == 0 ? 1
                        : std::isfinite(value)                   ? 2
                                                                 : 3;
  return field(classes, std::signbit(value) ? 5 - size : 6 + size, 1) != 0;
}

}  // namespace

void add_compare_cases(Cases& cases) {
  add_comparisons<i16>(cases, "i16");
  add_comparisons<u16>(cases, "u16");
  add_comparisons<i32>(cases, "i32");
  add_comparisons<u32>(cases, "u32");
  add_comparisons<i64>(cases, "i64");
  add_comparisons<u64>(cases, "u64");
  add_comparisons<f16>(cases, "f16");
  add_comparisons<float>(cases, "f32");
  add_comparisons<double>(cases, "f64");
  add_vector(cases, "v_cmp{,x}_class_f16", is_in_class<f16>);
  add_vector(cases, "v_cmp{,x}_class_f32", is_in_class<float>);
  add_vector(cases, "v_cmp{,x}_class_f64", is_in_class<double>);
}

}  // namespace kfdkit::isa::test::values
