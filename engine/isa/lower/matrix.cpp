// SPDX-License-Identifier: MIT
#include "engine/isa/lower/matrix.h"

namespace kfdkit::isa {

void lower(const MatrixShape& shape, Builder& b, const Instruction& in) {
  const uint8_t abid = in.abid & ((1U << in.cbsz) - 1);
  const MatrixBroadcast broadcast = {in.cbsz, abid, in.blgp};
  if (!shape.allows(broadcast))
    refuse("its shape has no such broadcast");
  const bool has_halves =
      shape.element == MatrixElement::kF16 || shape.element == MatrixElement::kBf16;
  if (has_halves && !b.target().has(KFDKIT_ISA_MFMA_FLUSHES_HALVES))
    refuse("16-bit matrices that keep their denormals are not implemented");

  const Operand& addend = in.src[2];
  const OperandType sum_type = shape.sum_dwords() == 2 ? OperandType::kF64 : OperandType::kB32;
  b.emit(ir::MatrixMultiplyAdd{.shape = shape,
                               .broadcast = broadcast,
                               .result = b.vector_registers(in.dst.code, shape.result_registers()),
                               .a = b.vector_registers(in.src[0].code, shape.factor_registers()),
                               .b = b.vector_registers(in.src[1].code, shape.factor_registers()),
                               .c = addend.is_vector()
                                        ? b.vector_registers(addend.code, shape.result_registers())
                                        : b.uniform(addend.code, sum_type)});
}

void lower_agpr_move(Builder& b, const Instruction& in) {
  if (in.dpp || in.sdwa || b.mode().has(Mode::kIndexing))
    refuse("it cannot be indexed, and has no DPP or SDWA form");
  const ir::Value result = b.vector_registers(in.dst.code);
  b.copy(result, b.operand(in.src[0].code, OperandType::kB32, in.literal));
}

}  // namespace kfdkit::isa
