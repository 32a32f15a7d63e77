// SPDX-License-Identifier: MIT
//
// Instructions and modifiers that move values between the lanes of a wave.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

// Returns a temporary in which each lane has the value that DPP brings it from `source`. For the
// rest of the instruction, EXEC lacks the lanes that DPP keeps from being written.
ir::Value apply_dpp(Builder& b, const Dpp& dpp, ir::Value source);

// The rule for v_permlane16_b32, in which each lane picks a lane of its own group of 16, and for
// v_permlanex16_b32, in which it picks one of the neighbouring group.
struct PermuteWithin16 {
  bool crosses_groups;
};

void lower(const PermuteWithin16& rule, Builder& b, const Instruction& in);

void lower_backward_permute(Builder& b, const Instruction& in);
void lower_forward_permute(Builder& b, const Instruction& in);
void lower_swizzle(Builder& b, const Instruction& in);
void lower_read_first_lane(Builder& b, const Instruction& in);
void lower_read_lane(Builder& b, const Instruction& in);
void lower_write_lane(Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
