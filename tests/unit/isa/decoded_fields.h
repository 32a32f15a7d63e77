// SPDX-License-Identifier: MIT
//
// What the assembler's syntax shows of a decoded instruction, and in which order.
#pragma once

#include "engine/isa/decode/decoder.h"
#include "tests/unit/isa/llvm_syntax.h"

namespace kfdkit::isa::test {

struct DecodedOperand {
  enum class Kind { kCode, kImmediate, kOff };

  Kind kind;
  int64_t value = 0;
  unsigned bits = 32;  // Of an immediate.
  bool neg = false;
  bool abs = false;
  bool sext = false;
  bool signs_may_be_hidden = false;  // Some versions of LLVM print neither neg nor abs.
};

// All that the encoding can have, so an instruction may use only the first few.
std::vector<DecodedOperand> operands_in_order(const Target& target, const Instruction& in);

// Those that LLVM would print. Lists such as op_sel have an entry for each of `sources`.
Modifiers modifiers_of(const Instruction& in, size_t sources);

}  // namespace kfdkit::isa::test
