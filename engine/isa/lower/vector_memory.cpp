// SPDX-License-Identifier: MIT
#include "engine/isa/lower/vector_memory.h"

#include "engine/isa/lower/formatted_data.h"
#include "engine/isa/lower/lds.h"

namespace kfdkit::isa {
namespace {

// Where the wave's private memory begins. Each kind of target keeps that in another place.
ir::Value private_base(Builder& b) {
  if (b.target().has(KFDKIT_ISA_FLAT_SCRATCH_POINTER))
    return ir::sgpr(code::kFlatScratch, 2);
  if (!b.target().has(KFDKIT_ISA_FLAT_SCRATCH_OFFSET))
    return ir::hidden(ir::HiddenRegister::kFlatScratch);
  const ir::Value queue_base = b.scalar_temporary(2);
  b.emit(ir::ReadState{ir::ReadState::What::kQueueScratchBase, queue_base});
  return b.compute_scalar(Op::kOffsetScratchBase, {queue_base, ir::sgpr(code::kFlatScratch + 1)});
}

ir::BufferAddress buffer_address(Builder& b, const Instruction& in) {
  ir::BufferAddress address = {.descriptor = b.scalar_registers(in.base, 4),
                               .rules = descriptor_rules(b.target()),
                               .index = {},
                               .offset = {},
                               .scalar_offset = b.uniform(in.soffset, OperandType::kB32),
                               .displacement = static_cast<u32>(in.immediate)};
  if (in.idxen || in.offen) {  // If it has both, the index comes first.
    const ir::Value registers = b.vector_registers(in.src[0].code, in.idxen + in.offen);
    address.index = in.idxen ? registers.slice(0) : ir::Value{};
    address.offset = in.offen ? registers.slice(in.idxen) : ir::Value{};
  }
  return address;
}

ir::Address memory_address(Builder& b, const Instruction& in, bool may_load_to_lds = false) {
  if (in.tfe)
    refuse("the tfe modifier is not supported");
  if (in.lds && (!may_load_to_lds || in.encoding == kFlat))
    refuse("it cannot have the lds modifier");

  const bool has_base = in.base != code::kNone;
  const unsigned vgpr = in.src[0].code;
  if (in.encoding == kMubuf)
    return buffer_address(b, in);
  if (in.encoding == kScratch)
    return ir::PrivateAddress{b.operand(has_base ? in.base : vgpr, OperandType::kB32), in.immediate,
                              private_base(b)};
  if (in.encoding == kFlat)
    return ir::FlatAddress{b.vector_registers(vgpr, 2), in.immediate, private_base(b)};
  if (has_base)
    return ir::GlobalAddress{b.scalar_registers(in.base, 2), b.vector_registers(vgpr),
                             in.immediate};
  return ir::GlobalAddress{{}, b.vector_registers(vgpr, 2), in.immediate};
}

ir::BufferAddress formatted_address(Builder& b, const Instruction& in) {
  ir::BufferAddress address = std::get<ir::BufferAddress>(memory_address(b, in));
  address.is_formatted = true;
  return address;
}

}  // namespace

void lower(const VectorLoad& rule, Builder& b, const Instruction& in) {
  const ir::Address address = memory_address(b, in, true);
  if (!in.lds)
    return emit_load(b, address, rule.format, in.dst.code, in.glc);

  // With the lds modifier, each lane's result goes to a dword of LDS instead of a register.
  if (rule.format.bytes > 4 || rule.format.place != DataFormat::kWhole)
    refuse("it cannot load into LDS");
  const ir::Value value = load_to_temporary(b, address, rule.format, in.glc);
  b.emit(ir::Access{.kind = ir::Access::Kind::kStore,
                    .bytes = 4,
                    .address = lds_address_by_lane(b, in),
                    .data = {value}});
}

void lower(const VectorStore& rule, Builder& b, const Instruction& in) {
  emit_store(b, memory_address(b, in), rule.format, in.src[1].code);
}

void lower(const VectorAtomic& rule, Builder& b, const Instruction& in) {
  const ir::Value data = b.vector_registers(in.src[1].code, atomic_data_dwords(rule.op));
  ir::Access access = memory_atomic(rule.op, memory_address(b, in), data);
  if (in.glc)  // In an atomic, this bit asks for the old value.
    access.result = b.vector_registers(in.dst.code, access.bytes / 4);
  b.emit(access);
}

void lower(const FormattedLoad& rule, Builder& b, const Instruction& in) {
  const ir::BufferAddress address = formatted_address(b, in);
  emit_formatted_load(b, address,
                      {address.descriptor, in.dst.code, (1U << rule.components) - 1, rule.is_d16},
                      in.glc);
}

void lower(const FormattedStore& rule, Builder& b, const Instruction& in) {
  const ir::BufferAddress address = formatted_address(b, in);
  emit_formatted_store(
      b, address, {address.descriptor, in.src[1].code, (1U << rule.components) - 1, rule.is_d16});
}

unsigned atomic_data_dwords(Op op) {
  const Signature& signature = signature_of(op);
  return dwords_of(signature.arguments[1]) + dwords_of(signature.arguments[2]);
}

ir::Access memory_atomic(Op op, const ir::Address& address, ir::Value data) {
  const unsigned dwords = dwords_of(signature_of(op).result);
  ir::Access access = {.kind = ir::Access::Kind::kAtomic,
                       .bytes = static_cast<uint8_t>(4 * dwords),
                       .address = address,
                       .data = {data},
                       .op = op,
                       .is_coherent = true};
  if (data.dwords != dwords)
    access.data = {data.slice(dwords, dwords), data.slice(0, dwords)};
  return access;
}

}  // namespace kfdkit::isa
