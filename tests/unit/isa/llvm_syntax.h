// SPDX-License-Identifier: MIT
//
// The text that llvm-mc prints for an instruction, taken apart.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kfdkit::isa::test {

struct PrintedOperand {
  enum class Kind {
    kRegister,  // `value` is the operand code of it, or of the first in its range.
    kInteger,
    kFloat,     // `value` is the operand code of this inline constant.
    kOff,       // The instruction goes without this part of an address.
    kSymbolic,  // The fields of an immediate by name, as in hwreg(HW_REG_MODE, 0, 4).
  };

  std::string text;
  Kind kind = {};
  int64_t value = 0;
  bool neg = false;
  bool abs = false;
  bool sext = false;
};

// By name. A flag has an empty value.
using Modifiers = std::map<std::string, std::string>;

struct PrintedInstruction {
  std::string name;    // Without the suffix,
  std::string suffix;  // which is _e32, _e64, _sdwa, _dpp or nothing.
  std::vector<PrintedOperand> operands;
  // Of an image's address such as [v4, v9, v2], `operands` has the first VGPR, and this the numbers
  // of the others.
  std::vector<int64_t> further_addresses;
  Modifiers modifiers;
};

// Only the name and the suffix.
PrintedInstruction parse_mnemonic(const std::string& text);
// Throws std::runtime_error for an operand that it does not know.
PrintedInstruction parse_instruction(const std::string& text, unsigned generation);

}  // namespace kfdkit::isa::test
