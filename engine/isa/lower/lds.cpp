// SPDX-License-Identifier: MIT
#include "engine/isa/lower/lds.h"

namespace kfdkit::isa {
namespace {

void refuse_gds(const Instruction& in) {
  if (in.gds)
    refuse("the global data share is not supported");
}

ir::LdsAddress lds_address(Builder& b, const Instruction& in, ir::Value offset, u32 displacement) {
  refuse_gds(in);
  const bool limited = b.target().has(KFDKIT_ISA_M0_LIMITS_LDS) && in.encoding == kDs;
  return {offset, displacement, limited ? b.m0() : ir::Value{}};
}

ir::LdsAddress lds_address(Builder& b, const Instruction& in) {
  return lds_address(b, in, b.vector_registers(in.src[0].code), in.immediate);
}

}  // namespace

ir::LdsAddress lds_address_by_lane(Builder& b, const Instruction& in) {
  return lds_address(b, in, b.compute_vector(Op::kLaneAddress, {b.m0()}), in.immediate);
}

void lower(const LdsLoad& rule, Builder& b, const Instruction& in) {
  emit_load(b, lds_address(b, in), rule.format, in.dst.code);
}

void lower(const LdsStore& rule, Builder& b, const Instruction& in) {
  emit_store(b, lds_address(b, in), rule.format, in.src[1].code);
}

void lower_load_by_lane(Builder& b, const Instruction& in) {
  emit_load(b, lds_address_by_lane(b, in), {4}, in.dst.code);
}

void lower_store_by_lane(Builder& b, const Instruction& in) {
  emit_store(b, lds_address_by_lane(b, in), {4}, in.src[1].code);
}

void lower(const LdsAtomic& rule, Builder& b, const Instruction& in) {
  const Signature& signature = signature_of(rule.op);
  const unsigned dwords = dwords_of(signature.result);
  // Of the floating-point atomics, only addition follows the mode for denormals.
  const bool flushes = rule.op == Op::kAddF32 && b.mode().flushes_inputs(true);
  ir::Access access = {.kind = ir::Access::Kind::kAtomic,
                       .bytes = static_cast<uint8_t>(4 * dwords),
                       .address = lds_address(b, in),
                       .data = {b.vector_registers(in.src[1].code, dwords)},
                       .op = flushes ? Op::kAddFlushingF32 : rule.op};
  if (is_number(signature.arguments[2]))
    access.data[1] = b.vector_registers(in.src[2].code, dwords);
  if (rule.result == LdsAtomic::kReturns)
    access.result = b.vector_registers(in.dst.code, dwords);
  b.emit(access);
}

void lower(const LdsPair& rule, Builder& b, const Instruction& in) {
  const DataFormat format = {rule.bytes};
  const unsigned dwords = format.dwords();
  const auto address = [&](unsigned which) {
    return lds_address(b, in, b.vector_registers(in.src[0].code),
                       (in.immediate >> 8 * which & 0xff) * rule.stride);
  };

  if (rule.kind == ir::Access::Kind::kStore) {
    for (unsigned which = 0; which < 2; ++which)
      emit_store(b, address(which), format, in.src[1 + which].code);
    return;
  }
  const ir::Value result = b.vector_registers(in.dst.code, 2 * dwords);
  if (rule.kind == ir::Access::Kind::kLoad) {
    // A load that overwrites the address has to come last.
    const bool backwards = static_cast<unsigned>(in.src[0].code - in.dst.code) < dwords;
    for (const unsigned which : {backwards, !backwards})
      emit_load(b, address(which), format, in.dst.code + which * dwords);
    return;
  }
  const ir::Value old = b.vector_temporary(2 * dwords);
  for (unsigned which = 0; which < 2; ++which) {
    b.emit(ir::Access{.kind = rule.kind,
                      .bytes = rule.bytes,
                      .address = address(which),
                      .result = old.slice(which * dwords, dwords),
                      .data = {b.vector_registers(in.src[1 + which].code, dwords)},
                      .op = dwords == 2 ? Op::kExchangeB64 : Op::kExchangeB32});
  }
  b.copy(result, old);
}

void lower(const LdsCounter& rule, Builder& b, const Instruction& in) {
  refuse_gds(in);
  const ir::Value old = b.scalar_temporary();
  b.emit(ir::Access{.kind = ir::Access::Kind::kAtomic,
                    .bytes = 4,
                    .address = ir::ScalarLdsAddress{b.compute_scalar(
                        Op::kCounterAddress, {b.m0(), ir::constant(in.immediate)})},
                    .result = old,
                    .data = {b.compute_scalar(Op::kCountOnesB64, {ir::sgpr(code::kExec, 2)})},
                    .op = rule.op});
  b.copy(b.vector_registers(in.dst.code), old);
}

void lower(const GlobalWaveSync& rule, Builder& b, const Instruction& in) {
  using enum ir::GlobalSync::Request;
  ir::Value argument = ir::constant(0);
  if (rule.request == kInitialize || rule.request == kBarrier || rule.request == kReleaseMany) {
    argument = b.scalar_temporary();
    b.emit(ir::ReadLane{argument, b.vector_registers(in.src[0].code)});
  }
  const ir::Value first_resource =
      b.compute_scalar(Op::kExtractU32, {b.m0(), ir::constant(16), ir::constant(16)});
  const ir::Value resource =
      b.compute_scalar(Op::kAddU32, {first_resource, ir::constant(in.immediate)});
  b.emit(ir::GlobalSync{rule.request, resource, argument});
}

}  // namespace kfdkit::isa
