// SPDX-License-Identifier: MIT
//
// Matrix (MFMA) instructions, and the moves to and from the accumulation registers (AGPRs).
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// The rule for a matrix instruction is its shape.
void lower(const MatrixShape& shape, Builder& b, const Instruction& in);

void lower_agpr_move(Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
