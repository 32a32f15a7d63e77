// SPDX-License-Identifier: MIT
//
// Branches, calls, barriers, messages and traps.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// The rule for a branch whose immediate is the distance to its target.
struct RelativeBranch {
  ir::Branch::If condition;
  uint16_t mask = code::kNone;  // VCC or EXEC, if the condition tests a lane mask.
};

// The rule for an instruction that stops its wave.
struct StopWave {
  ir::Suspend::Reason reason;
};

// The rule for a wait or a hint. Each instruction finishes before the next begins, so there is
// nothing to wait for. The branches for debuggers have this rule too, since none is attached.
struct NoEffect {};

// The rule for an instruction that flushes or invalidates a data cache. The emulated GPU has no
// caches, so what remains is the order that the instruction imposes on accesses.
struct CacheControl {};

void lower(const RelativeBranch& rule, Builder& b, const Instruction& in);
void lower(const StopWave& rule, Builder& b, const Instruction& in);
void lower(const NoEffect& rule, Builder& b, const Instruction& in);
void lower(const CacheControl& rule, Builder& b, const Instruction& in);

void lower_get_pc(Builder& b, const Instruction& in);
void lower_set_pc(Builder& b, const Instruction& in);
void lower_call(Builder& b, const Instruction& in);
void lower_trap(Builder& b, const Instruction& in);
void lower_message(Builder& b, const Instruction& in);
void lower_invalidate_code(Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
