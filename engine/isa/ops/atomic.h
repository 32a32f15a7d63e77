// SPDX-License-Identifier: MIT
//
// Lane functions that only atomic memory accesses use. Each takes the old value in memory and the
// instruction's operands, and returns the new value. Atomic addition, minimum and the like use the
// same functions as the vector unit.
#pragma once

#include "engine/isa/ops/floating_point.h"

namespace kfdkit::isa::KFDKIT_PATH {

template <class T>
T exchange(T, T value) {
  return value;
}
template <class T>
T compare_exchange(T old, T expected, T value) {
  return old == expected ? value : old;
}
template <class T>
T subtract_from(T old, T value) {
  return value - old;
}
template <class T>
T mask_or(T old, T cleared, T set) {
  return (old & ~cleared) | set;
}

// These two count within the range from 0 to `limit`, and wrap around at its ends.
template <class T>
T increment(T old, T limit) {
  return old >= limit ? 0 : old + 1;
}
template <class T>
T decrement(T old, T limit) {
  return old == 0 || old > limit ? limit : old - 1;
}

inline u32 subtract_or_add(u32 old, u32 subtrahend, u32 addend) {
  return old >= subtrahend ? old - subtrahend : old + addend;
}

inline float add_flushing(float old, float x) { return flush(add(flush(old), flush(x))); }

inline u32 add_packed_halves(u32 old, u32 x) {
  return pack_halves(narrow_to_half(add(widen_half(old), widen_half(x))),
                     narrow_to_half(add(widen_half(old >> 16), widen_half(x >> 16))));
}

}  // namespace kfdkit::isa::KFDKIT_PATH
