// SPDX-License-Identifier: MIT
#pragma once

namespace kfdkit::isa {

// Prints docs/isa-instructions.md.
void print_instruction_list();

}  // namespace kfdkit::isa
