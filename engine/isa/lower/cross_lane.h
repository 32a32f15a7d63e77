// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// Returns rows in which each lane has the value that DPP brings it from `source`. For the rest of
// the instruction, EXEC lacks the lanes that are not to be written.
unsigned emit_dpp(Builder& b, const Dpp& dpp, unsigned source, unsigned rows);

// Registers that lie M0 further on. `slot` is the operand's bit in M0[15:12], or kAlwaysIndexed.
inline constexpr unsigned kIndexedResult = 3;
inline constexpr unsigned kAlwaysIndexed = 4;
unsigned emit_indexed_read(Builder& b, unsigned slot, unsigned first, unsigned rows);
void emit_indexed_write(Builder& b, unsigned slot, unsigned first, unsigned from, unsigned rows);

}  // namespace kfdkit::isa
