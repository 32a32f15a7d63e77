// SPDX-License-Identifier: MIT
#include "engine/isa/lower/builder.h"

#include <algorithm>
#include <utility>

#include "engine/isa/ir/verify.h"
#include "engine/isa/lower/register_allocation.h"

namespace kfdkit::isa {
namespace {

using ValueKind = ir::Value::Kind;

// The floating-point constants that have operand codes of their own.
u64 inline_float(unsigned index, OperandType type) {
  using enum OperandType;
  // The last is 1/(2 pi), which the hardware truncates instead of rounding.
  static constexpr double kValues[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};
  static constexpr uint16_t kHalves[] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000,
                                         0xc000, 0x4400, 0xc400, 0x3118};
  if (type == kF16 || type == kRawF16 || type == kPackedF16)
    return kHalves[index];
  if (dwords_of(type) == 2)
    return std::bit_cast<u64>(kValues[index]);
  return std::bit_cast<u32>(static_cast<float>(kValues[index]));
}

// A literal has 32 bits. For an f64 they are the upper ones.
u64 widen_literal(u32 literal, OperandType type) {
  if (type == OperandType::kF64)
    return u64{literal} << 32;
  return type == OperandType::kI64 ? static_cast<u64>(static_cast<i32>(literal)) : literal;
}

ir::Value allocate(ValueKind kind, unsigned dwords, unsigned& used, unsigned limit) {
  if (used + dwords > limit)
    refuse("it needs too many temporaries");
  return ir::registers(kind, std::exchange(used, used + dwords), dwords);
}

}  // namespace

void refuse(const char* reason) { throw Refusal{reason}; }

void refuse_dpp_and_sdwa(const Instruction& in) {
  if (in.dpp || in.sdwa)
    refuse("it has no DPP or SDWA form");
}

void Builder::finish() {
  const bool ends_block = nodes_.size() > first_node_ && ir::ends_block(nodes_.back());
  nodes_.insert(nodes_.end() - ends_block, deferred_.begin(), deferred_.end());
  for (const ir::Node& node : std::span(nodes_).subspan(first_node_))
    ir::verify(node, lanes());
}

ir::Value Builder::scalar_registers(unsigned code, unsigned dwords) {
  if (code + dwords > ir::kSgprCount || (code <= code::kNull && code + dwords > code::kNull))
    refuse("an operand is not a scalar register");
  name_registers(code, dwords);
  return ir::sgpr(code, dwords);
}

ir::Value Builder::vector_registers(unsigned code, unsigned dwords) {
  const unsigned first = code - code::kFirstVgpr;
  if (first >= ir::kVgprCount || first % kRegistersPerFile + dwords > kRegistersPerFile)
    refuse("an operand is not a vector register");
  name_registers(code, dwords);
  return ir::registers(ValueKind::kVgpr, first, dwords);
}

ir::Value Builder::uniform(unsigned code, OperandType type, u32 literal) {
  const unsigned dwords = type == OperandType::kMask ? mask_dwords() : dwords_of(type);
  if (type == OperandType::kMask)
    type = dwords == 2 ? OperandType::kB64 : OperandType::kB32;

  if (code == code::kNull && target().has(KFDKIT_ISA_NULL_REGISTER))
    return ir::constant(0, dwords);
  if (code < code::kZero)
    return scalar_registers(code, dwords);
  if (code <= code::kSixtyFour)
    return ir::constant(code - code::kZero, dwords);
  if (code <= code::kMinusSixteen)
    return ir::constant(u64{code::kSixtyFour} - code, dwords);
  if (code >= code::kSharedBase && code <= code::kPrivateLimit &&
      target().has(KFDKIT_ISA_APERTURE_OPERANDS)) {
    using enum ir::HiddenRegister;
    constexpr ir::HiddenRegister kBounds[] = {kLdsBase, kLdsLimit, kPrivateBase, kPrivateLimit};
    return ir::hidden(kBounds[code - code::kSharedBase]).slice(0, dwords);
  }
  if (code >= code::kFirstFloat && code <= code::kLastFloat)
    return ir::constant(inline_float(code - code::kFirstFloat, type), dwords);
  if (code == code::kVccZero || code == code::kExecZero || code == code::kScc)
    return condition(code).slice(0, dwords);
  if (code != code::kLiteral)
    refuse("an operand is reserved or unsupported");
  return ir::constant(widen_literal(literal, type), dwords);
}

ir::Value Builder::condition(unsigned code) {
  if (code == code::kScc)
    return compute_scalar(Op::kBitValue, {ir::scc()});
  return compute_scalar(mask_dwords() == 2 ? Op::kIsZeroB64 : Op::kIsZeroB32,
                        {code == code::kVccZero ? vcc() : exec()});
}

ir::Value Builder::operand(unsigned code, OperandType type, u32 literal) {
  return code >= code::kFirstVgpr ? vector_registers(code, dwords_of(type))
                                  : uniform(code, type, literal);
}

ir::Value Builder::scalar_result(unsigned code, unsigned dwords) {
  if (code == code::kNull && target().has(KFDKIT_ISA_NULL_REGISTER))
    return scalar_temporary(dwords);
  // In a wave of 32 the upper half of EXEC stays zero, so back ends can always use all 64 bits.
  if (lanes() == 32 && code + dwords == ir::kSgprCount)
    defer(scalar_copy(ir::sgpr(code::kExec + 1), ir::constant(0)));
  return scalar_registers(code, dwords);
}

ir::Value Builder::lane_mask_result(unsigned code) { return scalar_result(code, mask_dwords()); }

ir::Value Builder::scalar_temporary(unsigned dwords) {
  return allocate(ValueKind::kScalarTemporary, dwords, scalar_temporaries_, ir::kScalarTemporaries);
}

ir::Value Builder::vector_temporary(unsigned dwords) {
  return allocate(ValueKind::kVectorTemporary, dwords, vector_temporaries_, ir::kVectorTemporaries);
}

ir::Value Builder::compute_scalar(Op op, const Sources& sources) {
  const ir::Value result = scalar_temporary(dwords_of(signature_of(op).result));
  emit(ir::Compute{op, result, sources});
  return result;
}

ir::Value Builder::compute_vector(Op op, const Sources& sources) {
  const ir::Value result = vector_temporary(dwords_of(signature_of(op).result));
  emit(ir::Compute{op, result, sources});
  return result;
}

void Builder::redirect(ir::Value result) {
  if (ir::Access* access = std::get_if<ir::Access>(&nodes_.back()))
    access->result = result;
  else
    std::get<ir::Compute>(nodes_.back()).result = result;
}

void Builder::copy(ir::Value to, ir::Value from) {
  if (to.is_uniform())
    return emit(scalar_copy(to, from));
  for (unsigned i = 0; i < to.dwords; ++i)
    emit(ir::Compute{Op::kCopyB32, to.slice(i), {from.slice(i)}});
}

ir::Compute Builder::scalar_copy(ir::Value to, ir::Value from) {
  return {to.dwords == 2 ? Op::kCopyB64 : Op::kCopyB32, to, {from}};
}

void Builder::name_registers(unsigned code, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    named_.push_back(code + i);
}

// The copy goes before the instruction's own nodes, and so overwrites what earlier ones wrote.
void Builder::treat_as_missing(unsigned code) {
  const auto vgpr = [](unsigned number) { return ir::registers(ValueKind::kVgpr, number, 1); };
  const auto first = nodes_.begin() + first_node_;
  if (code >= code::kFirstVgpr)
    nodes_.insert(first, ir::CopyAllLanes{vgpr(code - code::kFirstVgpr), vgpr(0)});
  else
    nodes_.insert(first, scalar_copy(ir::sgpr(code), ir::sgpr(0)));
}

ir::Value extract_field(Builder& b, ir::Value value, Field field, bool is_signed) {
  return b.compute_vector(is_signed ? Op::kExtractI32 : Op::kExtractU32,
                          {value, ir::constant(field.shift), ir::constant(field.width)});
}

ir::Value insert_field(Builder& b, ir::Value value, ir::Value into, Field field) {
  return b.compute_vector(Op::kInsert,
                          {value, into, ir::constant(field.shift), ir::constant(field.width)});
}

}  // namespace kfdkit::isa
