// SPDX-License-Identifier: MIT
//
// In the steps of a ScalarAddress, scalar[0] is the base or the buffer descriptor, and scalar[1] is
// the offset. sdst is the result of a load or an atomic, and the data of a store.
#include "engine/isa/interpreter/bind/scalar_memory.h"

#include "engine/isa/interpreter/bind/atomics.h"
#include "engine/isa/interpreter/host/movers.h"

namespace kfdkit::isa {
namespace {

using portable::load_once;
using portable::store_once;

struct Extent {
  std::byte* data;
  unsigned dwords;  // Fewer than were asked for, at the end of a buffer.
};

[[gnu::always_inline]] inline u64 offset_of(const Wave& wave, const Step& step) {
  return static_cast<i32>(step.displacement) + u64{wave.read(step.scalar[1]) & ~3U};
}

template <bool kBuffer>
[[gnu::always_inline]] inline Extent locate(const Wave& wave, const Step& step, unsigned dwords,
                                            bool only_stores = false) {
  u64 base = wave.read<u64>(step.scalar[0].index);
  const u64 offset = offset_of(wave, step);
  if constexpr (kBuffer) {
    const u64 stride = base >> 48 & 0x3fff;
    const u64 size = std::max<u64>(stride, 1) * wave.sgprs[step.scalar[0].index + 2];
    dwords = std::min<u64>(dwords, (size - std::min(size, offset)) / 4);
    if (dwords == 0)
      return {nullptr, 0};
    base &= ~u64{0} >> 16;
  }
  return {wave.unit->memory.host((base + offset) & ~u64{3}, only_stores), dwords};
}

template <bool kBuffer, unsigned kDwords>
void load_scalars(Wave& wave, const Step& step) {
  const auto [data, dwords] = locate<kBuffer>(wave, step, kDwords);
  unsigned i = 0;
  for (; i + 2 <= dwords; i += 2)
    wave.write(step.sdst + i, load_once<u64>(data + 4 * i));
  for (; i < kDwords; ++i)
    wave.sgprs[step.sdst + i] = i < dwords ? load_once<u32>(data + 4 * i) : 0;
}

template <bool kBuffer, unsigned kDwords>
void store_scalars(Wave& wave, const Step& step) {
  const auto [data, dwords] = locate<kBuffer>(wave, step, kDwords, /*only_stores=*/true);
  unsigned i = 0;
  for (; i + 2 <= dwords; i += 2)
    store_once(data + 4 * i, wave.read<u64>(step.sdst + i));
  if (i < dwords)
    store_once(data + 4 * i, wave.sgprs[step.sdst + i]);
}

template <bool kBuffer, unsigned kDwords = 1>
Handler load_or_store(const ir::Access& node) {
  constexpr unsigned kMostDwords = 16;
  if constexpr (kDwords < kMostDwords) {
    if (node.bytes > 4 * kDwords)
      return load_or_store<kBuffer, 2 * kDwords>(node);
  }
  return node.kind == ir::Access::Kind::kLoad ? load_scalars<kBuffer, kDwords>
                                              : store_scalars<kBuffer, kDwords>;
}

// A scalar atomic is the vector unit's atomic on lane 0 of some spare rows. `address` is null if it
// is out of range. The old value is then zero.
void update_once(Wave& wave, const Step& step, Transfer::Function update, std::byte* address) {
  if (address)
    update(wave, step, {address, wave.rows[row::kZero], 0, 1});
  if (step.sdst == sgpr::kZero)  // The old value is not wanted.
    return;
  for (unsigned i = 0; i < step.transfer->bytes / 4; ++i)
    wave.sgprs[step.sdst + i] = address ? wave.rows[step.dst + i].lane[0] : 0;
}

template <bool kBuffer>
void update_memory(Wave& wave, const Step& step) {
  const unsigned wanted = step.transfer->bytes / 4;
  const auto [data, dwords] = locate<kBuffer>(wave, step, wanted);
  update_once(wave, step, step.transfer->global, dwords == wanted ? data : nullptr);
}

void update_lds(Wave& wave, const Step& step) {
  const u64 offset = wave.read(step.scalar[1]);
  const bool inside = offset + step.transfer->bytes <= wave.unit->lds_bytes;
  update_once(wave, step, step.transfer->local, inside ? wave.unit->lds + offset : nullptr);
}

// Follows a load, and has the same operands.
void watch_scalar_load(Wave& wave, const Step& step) {
  wave.saw(wave.read<u64>(step.scalar[0]) + offset_of(wave, step), wave.sgprs[step.sdst]);
}

void bind_atomic(StepWriter& out, const ir::Access& node, Step step) {
  step.dst = out.spare_rows(node.bytes / 4);
  step.src[1] = out.source_rows(node.data[0]);
  step.src[2] = out.source_rows(node.data[1]);
  step.sdst = node.result.exists() ? out.sgpr(node.result) : sgpr::kZero;
  step.transfer = &atomic_transfer(node.op);
  out.emit(step);
}

}  // namespace

void bind_scalar_access(StepWriter& out, const ir::Access& node) {
  if (const auto* lds = std::get_if<ir::ScalarLdsAddress>(&node.address))
    return bind_atomic(out, node,
                       {.run = update_lds, .scalar = {Scalar{}, out.scalar(lds->offset)}});

  const auto& address = std::get<ir::ScalarAddress>(node.address);
  Step step = {.displacement = address.displacement & ~3U,
               .scalar = {out.scalar(address.base), out.scalar(address.offset)}};
  if (node.kind == ir::Access::Kind::kAtomic) {
    step.run = address.is_buffer() ? update_memory<true> : update_memory<false>;
    return bind_atomic(out, node, step);
  }

  const bool is_load = node.kind == ir::Access::Kind::kLoad;
  step.run = address.is_buffer() ? load_or_store<true>(node) : load_or_store<false>(node);
  step.sdst = out.sgpr(is_load ? node.result : node.data[0]);
  out.emit(step);
  if (is_load && node.is_coherent) {
    step.run = watch_scalar_load;
    out.emit(step);
  }
}

}  // namespace kfdkit::isa
