// SPDX-License-Identifier: MIT
//
// An operation is defined by a lane function: a pure function that computes the result of one lane.
// Its arguments and its result are 32-bit or 64-bit numbers, or one of the types in this file.
#pragma once

#include <type_traits>

#include "engine/isa/lanes.h"

namespace kfdkit::isa {

// An argument that is always a constant, such as the position of a bit field.
struct Immediate {
  u32 value;
};

// An argument that the back end supplies: the number of the lane within its wave.
struct LaneNumber {
  u32 value;
};

// A one-bit argument, such as a carry: the lane's bit of a lane mask, or SCC in the scalar unit.
struct LaneBit {
  u32 value;  // 0 or 1
};

// A result together with a one-bit flag, which goes to a lane mask, or to SCC in the scalar unit.
// A comparison has only the flag, and returns bool.
template <class T>
struct Flagged {
  T value;
  u32 flag;  // 0 or 1
};

// Whether a lane function with the result type R has a flag.
template <class R>
inline constexpr bool kHasFlag = std::is_same_v<R, bool>;
template <class T>
inline constexpr bool kHasFlag<Flagged<T>> = true;

}  // namespace kfdkit::isa
