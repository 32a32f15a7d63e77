// SPDX-License-Identifier: MIT
//
// The operations that scalar, vector and LDS atomics share.
#include "tests/unit/isa/values/atomics.h"

#include <algorithm>

namespace kfdkit::isa::test::values {
namespace {

template <class T>
void add_integer_atomics(std::vector<Atomic>& all) {
  using Signed = std::make_signed_t<T>;
  const auto add = [&](const std::string& in_memory, const std::string& in_lds,
                       const Operation& operation) {
    all.push_back({in_memory.empty() || sizeof(T) == 4 ? in_memory : in_memory + "_x2",
                   in_lds + std::to_string(8 * sizeof(T)), operation});
  };
  add("swap", "ds_wrxchg{}_b", [](T, T data) { return data; });
  add("cmpswap", "ds_cmpst{}_b",
      [](T old, T wanted, T data) { return old == wanted ? data : old; });
  add("add", "ds_add{}_u", [](T old, T data) { return old + data; });
  add("sub", "ds_sub{}_u", [](T old, T data) { return old - data; });
  add("", "ds_rsub{}_u", [](T old, T data) { return data - old; });
  add("smin", "ds_min{}_i", [](Signed old, Signed data) { return std::min(old, data); });
  add("smax", "ds_max{}_i", [](Signed old, Signed data) { return std::max(old, data); });
  add("umin", "ds_min{}_u", [](T old, T data) { return std::min(old, data); });
  add("umax", "ds_max{}_u", [](T old, T data) { return std::max(old, data); });
  add("and", "ds_and{}_b", [](T old, T data) { return old & data; });
  add("or", "ds_or{}_b", [](T old, T data) { return old | data; });
  add("xor", "ds_xor{}_b", [](T old, T data) { return old ^ data; });
  add("inc", "ds_inc{}_u", [](T old, T limit) { return old >= limit ? 0 : old + 1; });
  add("dec", "ds_dec{}_u",
      [](T old, T limit) { return old == 0 || old > limit ? limit : old - 1; });
  add("", "ds_mskor{}_b", [](T old, T mask, T data) { return (old & ~mask) | data; });
  add("", "ds_wrap{}_b", [](T old, T a, T b) { return old >= a ? old - a : old + b; });
}

template <class T>
void add_float_atomics(std::vector<Atomic>& all) {
  const std::string type = sizeof(T) == 4 ? "_f32" : "_f64";
  const std::string width = sizeof(T) == 4 ? "" : "_x2";
  all.push_back({"add" + type, "ds_add{}" + type, [](T old, T data) { return old + data; }});
  all.push_back({"{min" + type + ",fmin" + width + "}", "ds_min{}" + type,
                 [](T old, T data) { return std::min(old, data); }});
  all.push_back({"{max" + type + ",fmax" + width + "}", "ds_max{}" + type,
                 [](T old, T data) { return std::max(old, data); }});
  all.push_back({"fcmpswap" + width, "ds_cmpst{}" + type,
                 [](T old, T wanted, T data) { return old == wanted ? data : old; }});
}

u32 sum_of_halves(u32 old, u32 data) {
  const auto sum = [&](unsigned at) -> u32 {
    constexpr Type kHalf = kTypeOf<f16>;
    return encode(kHalf, value_of(kHalf, old >> at) + value_of(kHalf, data >> at)) << at;
  };
  return sum(0) | sum(16);
}

}  // namespace

const std::vector<Atomic>& atomics() {
  static const std::vector<Atomic> all = [] {
    std::vector<Atomic> list = {
        {"csub", "", [](u32 old, u32 data) { return old < data ? 0 : old - data; }},
        {"pk_add_f16", "", sum_of_halves}};
    add_integer_atomics<u32>(list);
    add_integer_atomics<u64>(list);
    add_float_atomics<float>(list);
    add_float_atomics<double>(list);
    return list;
  }();
  return all;
}

Operands draw_for(const Atomic& atomic, Random& random) {
  if (atomic.in_memory == "pk_add_f16") {
    const auto pair = [&] {
      const Operands halves = draw({kTypeOf<f16>, kTypeOf<f16>}, Floats::kOrdinary, random);
      return halves[1] << 16 | halves[0];
    };
    return {pair(), pair()};
  }
  Operands operands = draw(atomic.operation.sources, Floats::kOrdinary, random);
  if (atomic.operation.sources.size() == 3 && random() % 2 == 0)  // Let a comparison succeed.
    operands[1] = operands[0];
  return operands;
}

}  // namespace kfdkit::isa::test::values
