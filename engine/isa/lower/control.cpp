// SPDX-License-Identifier: MIT
#include "engine/isa/lower/control.h"

namespace kfdkit::isa {
namespace {

// The address that lies so many words after the next instruction.
ir::Value address_after(const Builder& b, const Instruction& in, i64 words = 0) {
  return ir::constant(b.address() + 4 * (in.words + words), 2);
}

}  // namespace

void lower(const RelativeBranch& rule, Builder& b, const Instruction& in) {
  ir::Branch branch = {address_after(b, in, in.immediate), rule.condition};
  if (rule.mask != code::kNone)
    branch.mask = rule.mask == code::kExec ? b.exec() : b.vcc();
  b.emit(branch);
}

void lower(const StopWave& rule, Builder& b, const Instruction&) {
  b.emit(ir::Suspend{rule.reason});
}

void lower(const NoEffect&, Builder&, const Instruction&) {}

void lower(const CacheControl&, Builder& b, const Instruction&) { b.emit(ir::Fence{}); }

void lower_get_pc(Builder& b, const Instruction& in) {
  b.copy(b.scalar_result(in.dst.code, 2), address_after(b, in));
}

void lower_set_pc(Builder& b, const Instruction& in) {
  b.emit(ir::Branch{b.uniform(in.src[0].code, OperandType::kB64, in.literal)});
}

void lower_call(Builder& b, const Instruction& in) {
  ir::Value callee = address_after(b, in, in.immediate);
  if (in.encoding != kSopk) {  // The return address may go to the registers that name the callee.
    callee =
        b.compute_scalar(Op::kCopyB64, {b.uniform(in.src[0].code, OperandType::kB64, in.literal)});
  }
  lower_get_pc(b, in);
  b.emit(ir::Branch{callee});
}

void lower_trap(Builder& b, const Instruction& in) {
  // ROCr's trap handler returns from this trap at once, unless a debugger is attached.
  constexpr u32 kDebugTrap = 3;

  const u32 id = in.immediate & 0xff;
  if (id != kDebugTrap)
    b.emit(ir::Trap{id});
}

void lower_message(Builder& b, const Instruction& in) {
  enum Message { kInterrupt = 1, kGetDoorbell = 10 };

  switch (in.immediate & 0xf) {
    case kInterrupt:
      return b.emit(ir::SendInterrupt{b.m0()});
    case kGetDoorbell:  // The answer arrives in the lower half of EXEC.
      return b.emit(ir::ReadState{ir::ReadState::What::kDoorbellIndex, ir::sgpr(code::kExec)});
    default:
      refuse("the message is not one for compute queues");
  }
}

void lower_invalidate_code(Builder& b, const Instruction&) { b.emit(ir::InvalidateCode{}); }

}  // namespace kfdkit::isa
