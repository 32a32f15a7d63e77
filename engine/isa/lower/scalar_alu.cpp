// SPDX-License-Identifier: MIT
#include "engine/isa/lower/scalar_alu.h"

namespace kfdkit::isa {
namespace {

OperandType operand_type_of(Type type) {
  if (type == Type::kI64)
    return OperandType::kI64;
  return dwords_of(type) == 2 ? OperandType::kB64 : OperandType::kB32;
}

}  // namespace

void lower(const ScalarAlu& rule, Builder& b, const Instruction& in) {
  std::array<unsigned, 2> codes = {in.src[0].code, in.src[1].code};
  u32 literal = in.literal;
  switch (rule.sources) {
    case ScalarAlu::kUsual:
      break;
    case ScalarAlu::kSourceAndResult:
      codes[1] = in.dst.code;
      break;
    case ScalarAlu::kSignedImmediate:
      codes[0] = code::kLiteral;
      literal = in.immediate;
      break;
    case ScalarAlu::kResultAndSignedImmediate:
      codes = {in.dst.code, code::kLiteral};
      literal = in.immediate;
      break;
    case ScalarAlu::kResultAndUnsignedImmediate:
      codes = {in.dst.code, code::kLiteral};
      literal = in.immediate & 0xffff;
      break;
  }
  if (rule.order == ScalarAlu::kReversed)
    std::swap(codes[0], codes[1]);

  const Signature& signature = signature_of(rule.op);
  ir::Compute node = {rule.op};
  for (size_t i = 0; i < kMaxArguments; ++i) {
    const Type type = signature.arguments[i];
    if (type == Type::kLaneBit)
      node.sources[i] = ir::scc();
    else if (is_number(type))
      node.sources[i] = b.uniform(codes.at(i), operand_type_of(type), literal);
  }
  if (signature.result != Type::kNone)
    node.result = b.scalar_result(in.dst.code, dwords_of(signature.result));
  if (signature.has_flag)
    node.flag = ir::scc();
  b.emit(node);
}

void lower(const UpdateExec& rule, Builder& b, const Instruction& in) {
  const Type type = signature_of(rule.op).result;
  const ir::Value exec = b.scalar_result(code::kExec, dwords_of(type));
  ir::Value returned = exec;
  if (rule.result == UpdateExec::kReturnsOld) {
    returned = b.scalar_temporary(exec.dwords);
    b.copy(returned, exec);
  }

  ir::Compute node = {
      .op = rule.op,
      .result = exec,
      .sources = {b.uniform(in.src[0].code, operand_type_of(type), in.literal), exec},
      .flag = ir::scc()};
  if (rule.order == ScalarAlu::kReversed)
    std::swap(node.sources[0], node.sources[1]);
  b.emit(node);
  if (in.dst.code != code::kExec)
    b.copy(b.scalar_result(in.dst.code, exec.dwords), returned);
}

}  // namespace kfdkit::isa
