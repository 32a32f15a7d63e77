// SPDX-License-Identifier: MIT
#include "engine/isa/lower/cross_lane.h"

namespace kfdkit::isa {
namespace {

constexpr int8_t kNoLane = ir::Shuffle::kNoLane;

// The lane that `lane` reads under a DPP control. The comments give the controls' names in
// assembly, where a "row" is a group of 16 lanes.
int dpp_source(u32 control, int lane) {
  const int row = lane & ~15;
  const int place = lane & 15;
  const int count = control & 15;
  if (control < 0x100)  // quad_perm
    return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control & ~15U) {
    case 0x100:  // row_shl
      return place + count < 16 ? lane + count : kNoLane;
    case 0x110:  // row_shr
      return place >= count ? lane - count : kNoLane;
    case 0x120:  // row_ror
      return row | ((place - count) & 15);
    case 0x150:  // row_share, row_newbcast
      return row | count;
    case 0x160:  // row_xmask
      return lane ^ count;
    default:
      break;
  }
  switch (control) {
    case 0x130:  // wave_shl
      return lane < 63 ? lane + 1 : kNoLane;
    case 0x134:  // wave_rol
      return (lane + 1) & 63;
    case 0x138:  // wave_shr
      return lane > 0 ? lane - 1 : kNoLane;
    case 0x13c:  // wave_ror
      return (lane - 1) & 63;
    case 0x140:  // row_mirror
      return lane ^ 15;
    case 0x141:  // row_half_mirror
      return lane ^ 7;
    case 0x142:  // row_bcast:15
      return row > 0 ? row - 1 : kNoLane;
    case 0x143:  // row_bcast:31
      return lane >= 32 ? 31 : kNoLane;
    default:
      refuse("the DPP control is reserved");
  }
}

// The lane that `lane` reads under a pattern of ds_swizzle_b32. Both count within 32 lanes.
unsigned swizzle_source(u32 pattern, unsigned lane) {
  constexpr u32 kQuads = 0x8000;
  constexpr u32 kRotation = 0xc000;
  constexpr u32 kFft = 0xe000;

  const u32 mask = pattern & 31;
  const u32 middle = pattern >> 5 & 31;
  if (pattern >= kFft) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 5; ++bit)
      reversed = reversed << 1 | (lane >> bit & 1);
    return reversed >> std::popcount(mask) | (lane & mask);
  }
  if (pattern >= kRotation)
    return (lane & mask) | (((pattern & 1 << 10) != 0 ? lane - middle : lane + middle) & ~mask);
  if (pattern >= kQuads)
    return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
  return ((lane & mask) | middle) ^ pattern >> 10;
}

// The lane that the address of ds_permute_b32 or ds_bpermute_b32 names.
ir::Value permute_lane(Builder& b, const Instruction& in) {
  const unsigned group_size = b.target().has(KFDKIT_ISA_PERMUTES_WITHIN_32) ? 32 : 64;
  return b.compute_vector(
      Op::kAddressedLane,
      {b.vector_registers(in.src[0].code), ir::constant(in.immediate), ir::constant(group_size)});
}

// The instructions that read one lane name an SGPR in the field where others name a VGPR.
ir::Value scalar_destination(Builder& b, const Instruction& in) {
  refuse_dpp_and_sdwa(in);
  return b.scalar_result(in.dst.code - code::kFirstVgpr);
}

ir::Value uniform_source(Builder& b, const Instruction& in, unsigned slot) {
  return b.uniform(in.src[slot].code, OperandType::kB32, in.literal);
}

}  // namespace

ir::Value apply_dpp(Builder& b, const Dpp& dpp, ir::Value source) {
  const ir::Value exec = b.exec();
  ir::Shuffle shuffle = {.result = {},
                         .source = {},
                         .source_lanes = {},
                         .reads_inactive = dpp.reads_inactive,
                         .served = dpp.zero_fill ? ir::Value{} : b.scalar_temporary(exec.dwords)};
  u64 enabled = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    shuffle.source_lanes[lane] = dpp.eight_lanes ? (lane & ~7) | (dpp.control >> 3 * (lane & 7) & 7)
                                                 : dpp_source(dpp.control, lane);
    if (has_lane(dpp.row_mask, lane / 16) && has_lane(dpp.bank_mask, lane / 4 % 4))
      enabled |= u64{1} << lane;
  }

  const ir::Value moved = b.vector_temporary(source.dwords);
  for (unsigned i = 0; i < source.dwords; ++i) {
    shuffle.result = moved.slice(i);
    shuffle.source = source.slice(i);
    b.emit(shuffle);
  }
  if (dpp.zero_fill && enabled == kAllLanes)
    return moved;

  const ir::Value saved = b.scalar_temporary(exec.dwords);
  b.copy(saved, exec);
  b.emit(ir::Compute{exec.dwords == 2 ? Op::kAndB64 : Op::kAndB32,
                     exec,
                     {dpp.zero_fill ? exec : shuffle.served, ir::constant(enabled, exec.dwords)}});
  b.defer(Builder::scalar_copy(exec, saved));
  return moved;
}

void lower(const PermuteWithin16& rule, Builder& b, const Instruction& in) {
  using enum ir::Gather::IfInactive;
  // These instructions keep DPP's fi and bound_ctrl in the first two bits of op_sel.
  const bool reads_inactive = in.src[0].high;
  const bool zero_fill = in.src[1].high;
  b.emit(ir::Gather{
      b.vector_registers(in.dst.code), b.vector_registers(in.src[0].code),
      b.compute_vector(Op::kSelectedLane, {uniform_source(b, in, 1), uniform_source(b, in, 2),
                                           ir::constant(rule.crosses_groups ? 16 : 0)}),
      reads_inactive ? kReadAnyway
      : zero_fill    ? kGetZero
                     : kKeepResult});
}

void lower_backward_permute(Builder& b, const Instruction& in) {
  b.emit(ir::Gather{b.vector_registers(in.dst.code), b.vector_registers(in.src[1].code),
                    permute_lane(b, in)});
}

void lower_forward_permute(Builder& b, const Instruction& in) {
  b.emit(ir::Scatter{b.vector_registers(in.dst.code), b.vector_registers(in.src[1].code),
                     permute_lane(b, in)});
}

void lower_swizzle(Builder& b, const Instruction& in) {
  ir::Shuffle shuffle = {b.vector_registers(in.dst.code), b.vector_registers(in.src[0].code), {}};
  for (unsigned lane = 0; lane < kLanes; ++lane)
    shuffle.source_lanes[lane] = (lane & 32) | swizzle_source(in.immediate, lane % 32) % 32;
  b.emit(shuffle);
}

void lower_read_first_lane(Builder& b, const Instruction& in) {
  b.emit(ir::ReadLane{scalar_destination(b, in),
                      b.operand(in.src[0].code, OperandType::kB32, in.literal)});
}

void lower_read_lane(Builder& b, const Instruction& in) {
  b.emit(ir::ReadLane{scalar_destination(b, in), b.vector_registers(in.src[0].code),
                      uniform_source(b, in, 1)});
}

void lower_write_lane(Builder& b, const Instruction& in) {
  b.emit(ir::WriteLane{b.vector_registers(in.dst.code), uniform_source(b, in, 0),
                       uniform_source(b, in, 1)});
}

}  // namespace kfdkit::isa
