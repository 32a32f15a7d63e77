// SPDX-License-Identifier: MIT
//
// Instructions that read or write hardware registers, such as MODE, and the clocks.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// The rule for an instruction that sets a field of MODE to its immediate.
struct SetMode {
  Field field;
};

// The rule for an instruction that reads a 64-bit counter.
struct ReadClock {
  ir::ReadState::What clock;
};

void lower(const SetMode& rule, Builder& b, const Instruction& in);
void lower(const ReadClock& rule, Builder& b, const Instruction& in);
void lower_get_register(Builder& b, const Instruction& in);
void lower_set_register(Builder& b, const Instruction& in);

// Replaces a field of a scalar register with the low bits of `value`.
void set_scalar_field(Builder& b, ir::Value destination, Field field, ir::Value value);
// The same for MODE. This ends the block.
void set_mode_field(Builder& b, Field field, ir::Value value);

}  // namespace kfdkit::isa
