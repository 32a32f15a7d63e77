// SPDX-License-Identifier: MIT
//
// The second stage of the shader core: from an Instruction to IR nodes. rules.def has a row for
// each instruction that is implemented, which says how to lower it.
#pragma once

#include <string_view>
#include <vector>

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// Builds the index of the rules now. Otherwise its first use does.
void prepare_rules();

bool is_implemented(const Opcode& opcode);

// The name of each row, which is an Opcode::common_name().
std::vector<std::string_view> implemented_names();

// Throws Refusal for an instruction, an operand or a modifier that is not supported.
void lower_instruction(Builder& builder, const Instruction& in);

}  // namespace kfdkit::isa
