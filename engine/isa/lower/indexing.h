// SPDX-License-Identifier: MIT
//
// Register indexing: instructions that choose a register while they run, by adding M0 to its
// number. Compilers use it for arrays that they keep in registers.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// Copies the VGPRs that lie `offset` after `first` to a temporary, and returns that.
ir::Value read_indexed(Builder& b, ir::Value first, ir::Value offset);
void write_indexed(Builder& b, ir::Value first, ir::Value offset, ir::Value source);

// The offset of a vector ALU operand in the mode that s_set_gpr_idx_on enters. Slots 0 to 2 are the
// sources, and 3 is the destination.
ir::Value index_of_operand(Builder& b, unsigned slot);

// The rules for the moves that are always indexed.
struct VectorRelativeMove {
  bool indexes_source = false;
  bool indexes_result = false;
};
struct ScalarRelativeMove {
  OperandType type;
  bool indexes_source = false;  // Or else the result.
};

void lower(const VectorRelativeMove& rule, Builder& b, const Instruction& in);
void lower(const ScalarRelativeMove& rule, Builder& b, const Instruction& in);

// The s_set_gpr_idx_* instructions.
void lower_indexing_on(Builder& b, const Instruction& in);
void lower_indexing_off(Builder& b, const Instruction& in);
void lower_set_index(Builder& b, const Instruction& in);
void lower_set_indexed_operands(Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
