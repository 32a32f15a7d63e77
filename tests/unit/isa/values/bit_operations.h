// SPDX-License-Identifier: MIT
//
// References for the bit operations that have both a scalar and a vector instruction.
#pragma once

#include <bit>

#include "tests/unit/isa/values/state.h"

namespace kfdkit::isa::test::values {

template <class T>
inline constexpr unsigned kBits = 8 * sizeof(T);

template <class T>
T reversed(T value) {
  T result = 0;
  for (unsigned i = 0; i < kBits<T>; ++i)
    result = result << 1 | field(value, i, 1);
  return result;
}

// These three give -1 if there is no such bit.
template <class T>
i32 lowest_one(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}
template <class T>
i32 highest_one(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}
template <class T>
i32 highest_unlike_sign(T value) {
  return highest_one<T>(field(value, kBits<T> - 1, 1) != 0 ? ~value : value);
}

template <class T>
T bit_mask(u32 width, u32 offset) {
  return low_bits(width % kBits<T>) << offset % kBits<T>;
}

}  // namespace kfdkit::isa::test::values
