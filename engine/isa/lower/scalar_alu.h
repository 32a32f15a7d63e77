// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// The rule for a scalar ALU instruction. The operation's signature gives the types of the operands,
// and says whether the instruction reads or writes SCC.
struct ScalarAlu {
  // The first two sources. An immediate has 16 bits.
  enum Sources : uint8_t {
    kUsual,
    kSourceAndResult,
    kSignedImmediate,
    kResultAndSignedImmediate,
    kResultAndUnsignedImmediate,
  };
  enum Order : bool { kInOrder, kReversed };  // In which the operation takes those two.

  Op op;
  Sources sources = kUsual;
  Order order = kInOrder;
};

// The rule for an instruction that replaces EXEC with an operation on its source and EXEC.
struct UpdateExec {
  enum Result : bool { kReturnsOld, kReturnsNew };  // What the destination gets.

  Op op;
  Result result;
  ScalarAlu::Order order = ScalarAlu::kInOrder;
};

void lower(const ScalarAlu& rule, Builder& b, const Instruction& in);
void lower(const UpdateExec& rule, Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
