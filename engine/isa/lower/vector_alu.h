// SPDX-License-Identifier: MIT
#pragma once

#include <optional>

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// The rule for a vector ALU instruction, in all its encodings: one operation, and how the
// instruction's operands reach it.
struct VectorAlu {
  enum Flags : u32 {
    // Where the operands come from
    kSwapped = 1 << 0,        // The operation takes the first two sources the other way round.
    kAccumulates = 1 << 1,    // The destination is also the third source.
    kLiteralFactor = 1 << 2,  // The literal is the second source.
    kLiteralAddend = 1 << 3,  // The literal is the third source.
    kReadsVcc = 1 << 4,       // The kMask source is VCC, even in VOP3.
    kPacked = 1 << 5,         // The operation is applied to both halves of the operands.
    kMixed = 1 << 6,          // op_sel_hi says that a source is an f16 instead of an f32.
    kPairs = 1 << 7,          // op_sel arranges the halves of the first two sources.

    // Where the result goes
    // A 16-bit result keeps the high half, on targets with KFDKIT_ISA_SOME_KEEP_HIGH_HALF.
    kKeepsHighHalf = 1 << 8,
    kToHighHalf = 1 << 9,   // A 16-bit result goes to the high half of its register.
    kInverted = 1 << 10,    // A comparison has the opposite result of its operation.
    kWritesExec = 1 << 11,  // A comparison's result becomes EXEC.

    // How the MODE register applies
    kFlushes = 1 << 12,          // Denormals are flushed, whatever the mode.
    kRawSources = 1 << 13,       // Denormal sources are kept, whatever the mode.
    kMinMax = 1 << 14,           // Outside IEEE mode, a signalling NaN counts as a quiet one.
    kRoundsToInteger = 1 << 15,  // The integer result is rounded as the mode rounds an f32.
    kHalfDot = 1 << 16,          // The last argument says whether the target flushes f16 sources.
  };

  Op op;
  OperandType result;                  // kMask for a comparison. A carry follows from `op`.
  std::array<OperandType, 4> sources;  // In the order of the instruction.
  u32 flags = 0;
  std::optional<Op> saturating = std::nullopt;  // Replaces an integer `op` if clamp is set.
};

void lower(const VectorAlu& rule, Builder& b, const Instruction& in);

void lower_packed_move(Builder& b, const Instruction& in);
void lower_swap(Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
