// SPDX-License-Identifier: MIT
//
// Binds memory accesses. Every access of every instruction passes through bind(ir::Access) here.
#include <algorithm>
#include <atomic>

#include "engine/isa/interpreter/bind/atomics.h"
#include "engine/isa/interpreter/bind/nodes.h"
#include "engine/isa/interpreter/bind/scalar_memory.h"
#include "engine/isa/interpreter/machine/wave.h"

namespace kfdkit::isa {
namespace {

// Returns the step that finds a vector access's addresses. host/handlers.h describes its operands.
Step addressing_step(StepWriter& out, const ir::Access& node) {
  const VectorMemoryHandlers& memory = out.host().memory;
  const auto step = [&](Handler run, const ir::Value& lanes, u32 displacement, Scalar uniform) {
    return Step{.run = run,
                .src = {out.source_rows(lanes)},
                .displacement = displacement,
                .scalar = {uniform}};
  };

  if (const auto* at = std::get_if<ir::GlobalAddress>(&node.address))
    return step(at->base.exists() ? memory.based : memory.global, at->offset, at->displacement,
                out.scalar(at->base));
  if (const auto* at = std::get_if<ir::FlatAddress>(&node.address))
    return step(memory.flat, at->address, at->displacement, out.scalar(at->private_base));
  if (const auto* at = std::get_if<ir::PrivateAddress>(&node.address))
    return step(memory.scratch, at->offset, at->displacement, out.scalar(at->private_base));
  if (const auto* at = std::get_if<ir::LdsAddress>(&node.address))
    return step(memory.lds, at->offset, at->displacement,
                at->limit.exists() ? out.scalar(at->limit) : Scalar{.constant = UINT32_MAX});
  if (const auto* at = std::get_if<ir::ImageAddress>(&node.address)) {
    Step image = step(memory.image, at->texel, 0, out.scalar(at->descriptor));
    image.kept_node = out.keep(node);
    return image;
  }

  const auto& at = std::get<ir::BufferAddress>(node.address);
  Step buffer = step(at.is_formatted ? memory.formatted_buffer : memory.buffer, at.index,
                     at.displacement, out.scalar(at.descriptor));
  buffer.src[3] = out.source_rows(at.offset);
  buffer.scalar[1] = out.scalar(at.scalar_offset);
  buffer.kept_node = out.keep(node);
  return buffer;
}

const Transfer& transfer_of(const VectorMemoryHandlers& memory, const ir::Access& node) {
  if (node.kind == ir::Access::Kind::kAtomic)
    return atomic_transfer(node.op);
  return *std::ranges::find(node.kind == ir::Access::Kind::kLoad ? memory.loads : memory.stores,
                            node.bytes, &Transfer::bytes);
}

// Follows an access whose result is in src[0]. The first active lane stands for the wave.
void watch_vector_access(Wave& wave, const Step& step) {
  const unsigned lane = first_lane(wave.exec());
  const u64 address =
      wave.pending.block != 0 ? wave.pending.block : wave.rows[row::kAddress].lane[lane];
  wave.saw(address, wave.rows[step.src[0]].lane[lane]);
}

void bind_vector_access(StepWriter& out, const ir::Access& node) {
  Step step = addressing_step(out, node);
  step.transfer = &transfer_of(out.host().memory, node);
  step.src[1] = out.source_rows(node.data[0]);
  step.src[2] = out.source_rows(node.data[1]);
  if (node.result.exists())
    step.dst = out.row(node.result);
  else if (node.kind == ir::Access::Kind::kAtomic)
    step.dst = out.spare_rows(node.bytes / 4);
  out.emit(step);
  if (node.is_coherent && node.result.exists())
    out.emit({.run = watch_vector_access, .src = {step.dst}});
}

}  // namespace

void bind(StepWriter& out, const ir::Access& node) {
  // x86 lets a load overtake earlier stores. Its atomics are fences by themselves.
  if (node.is_coherent && node.kind == ir::Access::Kind::kLoad)
    isa::bind(out, ir::Fence{});
  if (node.is_scalar())
    bind_scalar_access(out, node);
  else
    bind_vector_access(out, node);
}

void bind(StepWriter& out, const ir::Fence&) {
  out.emit({[](Wave&, const Step&) { std::atomic_thread_fence(std::memory_order_seq_cst); }});
}

}  // namespace kfdkit::isa
