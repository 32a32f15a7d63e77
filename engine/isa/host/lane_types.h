// SPDX-License-Identifier: MIT
//
// The operands and results of a function of one lane that are not in vector registers.
#pragma once

#include "engine/isa/wave.h"

namespace kfdkit::isa {

struct Parameter {
  u32 value;  // Step::parameter
};

struct LaneNumber {
  u32 value;
};

struct LaneBit {
  u32 value;  // This lane's bit of Step::scalar[1].
};

// A result with a bit for Step::sdst. A function that returns bool has only the bit.
template <class T>
struct Flagged {
  T value;
  u32 flag;  // 0 or 1
};

template <class Lambda, class R, class... Args>
[[gnu::always_inline]] inline R call_lambda(Args... args) {
  return Lambda{}(args...);
}
// GCC 12 does not take a lambda's own function as a template argument, if a template defines it.
template <class Lambda, class R, class... Args>
constexpr auto as_function(R (Lambda::*)(Args...) const) {
  return call_lambda<Lambda, R, Args...>;
}

}  // namespace kfdkit::isa
