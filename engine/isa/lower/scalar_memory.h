// SPDX-License-Identifier: MIT
//
// Scalar loads, stores and atomics.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// What the base operand of a scalar memory instruction holds.
enum class ScalarBase : bool { kPointer, kDescriptor };

struct ScalarLoad {
  ScalarBase base;
  uint8_t bytes;
};
struct ScalarStore {
  ScalarBase base;
  uint8_t bytes;
};
struct ScalarAtomic {
  ScalarBase base;
  Op op;
};

void lower(const ScalarLoad& rule, Builder& b, const Instruction& in);
void lower(const ScalarStore& rule, Builder& b, const Instruction& in);
void lower(const ScalarAtomic& rule, Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
