// SPDX-License-Identifier: MIT
//
// The types of operands, their random values, and reference operations on them.
#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <random>
#include <type_traits>
#include <utility>
#include <vector>

#include "tests/unit/isa/values/state.h"

namespace kfdkit::isa::test::values {

using f16 = _Float16;
using Random = std::mt19937_64;

struct Type {
  unsigned bits = 0;  // 1 is SCC, or a lane's bit of a mask.
  bool is_float = false;

  bool operator==(const Type&) const = default;
};

template <class T>
inline constexpr Type kTypeOf = {std::is_same_v<T, bool> ? 1 : 8 * unsigned{sizeof(T)},
                                 !std::is_integral_v<T>};

template <class T>
u64 to_bits(T value) {
  u64 bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T from_bits(u64 bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// These take a floating-point type. encode() rounds to the nearest value.
u64 encode(Type type, double value);
double value_of(Type type, u64 bits);
unsigned fraction_bits(Type type);
unsigned biased_exponent(Type type, u64 bits);
bool is_signalling(Type type, u64 bits);

// A denormal becomes a zero of its sign.
template <class T>
T flushed(T value) {
  const u64 bits = to_bits(value);
  const u64 sign = bits & ~low_bits(kTypeOf<T>.bits - 1);
  return biased_exponent(kTypeOf<T>, bits) == 0 ? from_bits<T>(sign) : value;
}

enum class Floats {
  kAny,       // Including zeros, denormals, infinities and both kinds of NaN.
  kOrdinary,  // Between 2^-6 and 2^7 in magnitude, for where the sources say nothing of the rest.
};

using Operands = std::array<u64, 3>;

// Random operands, many of which are edge cases, or equal or nearly equal to each other.
Operands draw(const std::vector<Type>& types, Floats floats, Random& random);

// What an instruction computes, as a function on the host. The types of its parameters and result
// are those of the instruction's operands.
struct Operation {
  Operation() = default;
  template <class Lambda>
  requires std::is_empty_v<Lambda> Operation(Lambda lambda) : Operation(+lambda) {}
  template <class Result, class... Sources>
  Operation(Result (*function)(Sources...))
      : result(kTypeOf<Result>),
        sources{kTypeOf<Sources>...},
        apply([function](const Operands& operands) {
          return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
            return to_bits(function(from_bits<Sources>(operands[kIndex])...));
          }
          (std::index_sequence_for<Sources...>());
        }) {}

  Type result;
  std::vector<Type> sources;
  std::function<u64(const Operands&)> apply;
};

}  // namespace kfdkit::isa::test::values
