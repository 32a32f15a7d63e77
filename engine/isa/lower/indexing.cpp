// SPDX-License-Identifier: MIT
#include "engine/isa/lower/indexing.h"

#include "engine/isa/lower/hardware_registers.h"

namespace kfdkit::isa {
namespace {

// The fields of M0 that s_set_gpr_idx_on sets, and its bit in MODE.
constexpr Field kIndex = {0, 8};
constexpr Field kIndexedOperands = {12, 4};
constexpr Field kIndexingMode = {std::countr_zero(Mode::kIndexing), 1};

uint16_t vgpr_code(ir::Value vgpr) { return code::kFirstVgpr + vgpr.index; }

}  // namespace

ir::Value read_indexed(Builder& b, ir::Value first, ir::Value offset) {
  const ir::Value copy = b.vector_temporary(first.dwords);
  for (unsigned i = 0; i < first.dwords; ++i)
    b.emit(ir::ReadIndexed{copy.slice(i), vgpr_code(first.slice(i)), offset});
  return copy;
}

void write_indexed(Builder& b, ir::Value first, ir::Value offset, ir::Value source) {
  for (unsigned i = 0; i < first.dwords; ++i)
    b.emit(ir::WriteIndexed{source.slice(i), vgpr_code(first.slice(i)), offset});
}

ir::Value index_of_operand(Builder& b, unsigned slot) {
  return b.compute_scalar(Op::kRegisterIndex, {b.m0(), ir::constant(slot)});
}

void lower(const VectorRelativeMove& rule, Builder& b, const Instruction& in) {
  refuse_dpp_and_sdwa(in);
  const ir::Value result = b.vector_registers(in.dst.code);
  const ir::Value value = rule.indexes_source
                              ? read_indexed(b, b.vector_registers(in.src[0].code), b.m0())
                              : b.operand(in.src[0].code, OperandType::kB32, in.literal);
  if (rule.indexes_result)
    write_indexed(b, result, b.m0(), value);
  else
    b.copy(result, value);
}

void lower(const ScalarRelativeMove& rule, Builder& b, const Instruction& in) {
  if (rule.indexes_source)
    b.emit(ir::ReadIndexed{b.scalar_result(in.dst.code, dwords_of(rule.type)), in.src[0].code,
                           b.m0()});
  else
    b.emit(ir::WriteIndexed{b.uniform(in.src[0].code, rule.type, in.literal), in.dst.code, b.m0()});
}

void lower_indexing_on(Builder& b, const Instruction& in) {
  lower_set_index(b, in);
  set_scalar_field(b, b.m0(), kIndexedOperands, ir::constant(in.src[1].code));
  set_mode_field(b, kIndexingMode, ir::constant(1));
}

void lower_indexing_off(Builder& b, const Instruction&) {
  set_mode_field(b, kIndexingMode, ir::constant(0));
}

void lower_set_index(Builder& b, const Instruction& in) {
  set_scalar_field(b, b.m0(), kIndex, b.uniform(in.src[0].code, OperandType::kB32, in.literal));
}

void lower_set_indexed_operands(Builder& b, const Instruction& in) {
  set_scalar_field(b, b.m0(), kIndexedOperands, ir::constant(in.immediate));
}

}  // namespace kfdkit::isa
