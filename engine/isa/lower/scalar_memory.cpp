// SPDX-License-Identifier: MIT
#include "engine/isa/lower/scalar_memory.h"

#include "engine/isa/lower/vector_memory.h"

namespace kfdkit::isa {
namespace {

ir::ScalarAddress scalar_address(ScalarBase base, Builder& b, const Instruction& in) {
  return {b.scalar_registers(in.base, base == ScalarBase::kDescriptor ? 4 : 2),
          in.soffset == code::kNone ? ir::constant(0) : b.uniform(in.soffset, OperandType::kB32),
          in.immediate};
}

}  // namespace

void lower(const ScalarLoad& rule, Builder& b, const Instruction& in) {
  b.emit(ir::Access{.kind = ir::Access::Kind::kLoad,
                    .bytes = rule.bytes,
                    .address = scalar_address(rule.base, b, in),
                    .result = b.scalar_result(in.dst.code, rule.bytes / 4),
                    .is_coherent = in.glc});
}

void lower(const ScalarStore& rule, Builder& b, const Instruction& in) {
  b.emit(ir::Access{.kind = ir::Access::Kind::kStore,
                    .bytes = rule.bytes,
                    .address = scalar_address(rule.base, b, in),
                    .data = {b.scalar_registers(in.src[1].code, rule.bytes / 4)}});
}

void lower(const ScalarAtomic& rule, Builder& b, const Instruction& in) {
  const ir::Value data = b.scalar_registers(in.src[1].code, atomic_data_dwords(rule.op));
  ir::Access access = memory_atomic(rule.op, scalar_address(rule.base, b, in), data);
  if (in.glc)  // In an atomic, this bit asks for the old value.
    access.result = b.scalar_result(in.dst.code, access.bytes / 4);
  b.emit(access);
}

}  // namespace kfdkit::isa
