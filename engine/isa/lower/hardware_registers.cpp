// SPDX-License-Identifier: MIT
#include "engine/isa/lower/hardware_registers.h"

#include <algorithm>

namespace kfdkit::isa {
namespace {

// The numbers by which s_getreg and s_setreg name hardware registers.
enum class HardwareRegister : u32 {
  kMode = 1,
  kStatus = 2,
  kHardwareId = 4,
  kLdsAllocation = 6,
  kOutstandingCounts = 7,
  kMemoryBases = 15,
  kFlatScratchLow = 20,
  kFlatScratchHigh = 21,
  kHardwareId1 = 23,
  kShaderCycles = 29,
};

// The immediate of those two instructions has the register's number, and a field of it.
HardwareRegister register_of(const Instruction& in) {
  return static_cast<HardwareRegister>(in.immediate & 0x3f);
}
Field field_of(const Instruction& in) {
  const uint8_t shift = in.immediate >> 6 & 0x1f;
  const uint8_t width = (in.immediate >> 11 & 0x1f) + 1;
  return {shift, std::min<uint8_t>(width, 32 - shift)};
}

ir::Value read_state(Builder& b, ir::ReadState::What what, unsigned dwords = 1) {
  const ir::Value value = b.scalar_temporary(dwords);
  b.emit(ir::ReadState{what, value});
  return value;
}

ir::Value scalar_field(Builder& b, ir::Value value, Field field) {
  return b.compute_scalar(Op::kExtractU32,
                          {value, ir::constant(field.shift), ir::constant(field.width)});
}

ir::Value flat_scratch_half(HardwareRegister which) {
  return ir::hidden(ir::HiddenRegister::kFlatScratch)
      .slice(which == HardwareRegister::kFlatScratchHigh);
}

ir::Value read_hardware_register(Builder& b, HardwareRegister which) {
  using What = ir::ReadState::What;
  switch (which) {
    case HardwareRegister::kMode:
      return read_state(b, What::kMode);
    case HardwareRegister::kStatus:
      return read_state(b, What::kStatus);
    case HardwareRegister::kHardwareId:
      return read_state(b, What::kHardwareId);
    case HardwareRegister::kHardwareId1:
      return read_state(b, What::kHardwareId1);
    case HardwareRegister::kLdsAllocation:
      return read_state(b, What::kLdsAllocation);
    case HardwareRegister::kMemoryBases:
      return read_state(b, What::kMemoryBases);
    case HardwareRegister::kOutstandingCounts:  // Each access completes before the wave goes on.
      return ir::constant(0);
    case HardwareRegister::kFlatScratchLow:
    case HardwareRegister::kFlatScratchHigh:
      return flat_scratch_half(which);
    case HardwareRegister::kShaderCycles:
      return scalar_field(b, read_state(b, What::kShaderClock, 2).slice(0), {0, 20});
  }
  refuse("that hardware register cannot be read");
}

}  // namespace

void lower(const SetMode& rule, Builder& b, const Instruction& in) {
  set_mode_field(b, rule.field, ir::constant(in.immediate));
}

void lower(const ReadClock& rule, Builder& b, const Instruction& in) {
  b.emit(ir::ReadState{rule.clock, b.scalar_result(in.dst.code, 2)});
}

void lower_get_register(Builder& b, const Instruction& in) {
  scalar_field(b, read_hardware_register(b, register_of(in)), field_of(in));
  b.redirect(b.scalar_result(in.dst.code));
}

void lower_set_register(Builder& b, const Instruction& in) {
  // The source is in the field where other SOPK instructions have their destination.
  const unsigned source = in.opcode->is(Opcode::Form::kWithLiteral) ? code::kLiteral : in.dst.code;
  const ir::Value value = b.uniform(source, OperandType::kB32, in.literal);
  switch (const HardwareRegister which = register_of(in)) {
    case HardwareRegister::kMode:
      return set_mode_field(b, field_of(in), value);
    case HardwareRegister::kFlatScratchLow:
    case HardwareRegister::kFlatScratchHigh:
      return set_scalar_field(b, flat_scratch_half(which), field_of(in), value);
    default:
      refuse("that hardware register cannot be written");
  }
}

void set_scalar_field(Builder& b, ir::Value destination, Field field, ir::Value value) {
  b.emit(ir::Compute{Op::kInsert,
                     destination,
                     {value, destination, ir::constant(field.shift), ir::constant(field.width)}});
}

void set_mode_field(Builder& b, Field field, ir::Value value) {
  const ir::Value mode = read_state(b, ir::ReadState::What::kMode);
  set_scalar_field(b, mode, field, value);
  b.emit(ir::WriteMode{mode});
}

}  // namespace kfdkit::isa
