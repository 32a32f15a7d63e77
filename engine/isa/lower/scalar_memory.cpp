// SPDX-License-Identifier: MIT
//
// Scalar loads, stores and atomics. In their steps scalar[0].index is the base or the buffer
// descriptor, scalar[0].constant the immediate offset, and scalar[1] the other offset.
#include "engine/isa/host/atomics.h"
#include "engine/isa/host/movers.h"
#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {
namespace {

using portable::load_once;
using portable::store_once;

struct Extent {
  std::byte* data;
  unsigned dwords;  // Fewer than were asked for, at the end of a buffer.
};

template <bool kBuffer>
[[gnu::always_inline]] inline Extent locate(const Wave& wave, const Step& step, unsigned dwords) {
  u64 base = wave.read<u64>(step.scalar[0].index);
  // The base and each offset lose their low two bits before they are added.
  const u64 offset = step.scalar[0].constant + (wave.read(step.scalar[1]) & ~3U);
  if constexpr (kBuffer) {
    const u64 stride = base >> 48 & 0x3fff;
    const u64 size = std::max<u64>(stride, 1) * wave.sgprs[step.scalar[0].index + 2];
    dwords = std::min<u64>(dwords, (size - std::min(size, offset)) / 4);
    if (dwords == 0)
      return {nullptr, 0};
    base &= ~u64{0} >> 16;
  }
  return {wave.unit->memory.host((base + offset) & ~u64{3}), dwords};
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
  const auto [data, dwords] = locate<kBuffer>(wave, step, kDwords);
  unsigned i = 0;
  for (; i + 2 <= dwords; i += 2)
    store_once(data + 4 * i, wave.read<u64>(step.sdst + i));
  if (i < dwords)
    store_once(data + 4 * i, wave.sgprs[step.sdst + i]);
}

// The vector unit's atomic, on the first lane of some temporaries.
template <bool kBuffer>
void update(Wave& wave, const Step& step) {
  const unsigned wanted = step.transfer->bytes / 4;
  const auto [data, dwords] = locate<kBuffer>(wave, step, wanted);
  if (dwords == wanted)
    step.transfer->global(wave, step, {data, wave.rows[row::kZero], 0, 1});
  for (unsigned i = 0; i < wanted; ++i)
    wave.sgprs[step.sdst + i] = dwords == wanted ? wave.rows[step.dst + i].lane[0] : 0;
}

// Follows a load, and has its operands.
void watch_for_scalar_polling(Wave& wave, const Step& step) {
  wave.saw(
      wave.read<u64>(step.scalar[0].index) + step.scalar[0].constant + wave.read(step.scalar[1]),
      wave.sgprs[step.sdst]);
}

Step addressed(Handler run, bool buffer, Builder& b, const Instruction& in) {
  const Scalar base = {b.scalar_registers(in.base, buffer ? 4 : 2),
                       static_cast<u64>(i64{in.immediate}) & ~u64{3}};
  const Scalar offset = in.soffset == code::kNone ? Scalar{} : b.scalar(in.soffset, 'b');
  return {.run = run, .scalar = {base, offset}};
}

template <bool kBuffer, unsigned kDwords>
void add_size(Repertoire& repertoire, const std::string& prefix) {
  const std::string suffix = kDwords == 1 ? "_dword" : "_dwordx" + std::to_string(kDwords);
  repertoire.add(prefix + "load" + suffix, [](Builder& b, const Instruction& in) {
    Step step = addressed(load_scalars<kBuffer, kDwords>, kBuffer, b, in);
    step.sdst = b.scalar_result(in.dst.code, kDwords);
    if (in.glc)
      b.emit({fence});
    b.emit(step);
    if (in.glc) {
      step.run = watch_for_scalar_polling;
      b.emit(step);
    }
  });
  if constexpr (kDwords <= 4) {
    repertoire.add(prefix + "store" + suffix, [](Builder& b, const Instruction& in) {
      Step step = addressed(store_scalars<kBuffer, kDwords>, kBuffer, b, in);
      step.sdst = b.scalar_registers(in.src[1].code, kDwords);
      b.emit(step);
    });
  }
}

void lower_scalar_atomic(const Atomic& atomic, bool buffer, Builder& b, const Instruction& in) {
  const unsigned dwords = atomic.transfer.bytes / 4;
  const unsigned data = b.scalar_registers(in.src[1].code, atomic.compares ? 2 * dwords : dwords);
  Step step = addressed(buffer ? update<true> : update<false>, buffer, b, in);
  step.src[2] = b.splat({data}, dwords);
  step.src[1] = atomic.compares ? b.splat({data + dwords}, dwords) : step.src[2];
  step.dst = b.temporary(dwords);
  step.sdst = in.glc ? b.scalar_result(in.dst.code, dwords) : b.scalar_temporary();
  step.transfer = &atomic.transfer;
  b.emit(step);
}

template <u64 (Chip::*kClock)() const>
void lower_clock(Builder& b, const Instruction& in) {
  const Handler run = [](Wave& wave, const Step& step) {
    wave.write(step.sdst, (wave.unit->chip.*kClock)());
    wave.may_be_waiting();
  };
  b.emit({.run = run, .sdst = b.scalar_result(in.dst.code, 2)});
}

template <bool kBuffer>
void add_family(Repertoire& repertoire, const std::string& prefix) {
  add_size<kBuffer, 1>(repertoire, prefix);
  add_size<kBuffer, 2>(repertoire, prefix);
  add_size<kBuffer, 4>(repertoire, prefix);
  add_size<kBuffer, 8>(repertoire, prefix);
  add_size<kBuffer, 16>(repertoire, prefix);
  for (const Atomic& atomic : atomics()) {
    if (!atomic.memory_name.empty())
      repertoire.add(
          prefix + "atomic_" + std::string(atomic.memory_name),
          [&](Builder& b, const Instruction& in) { lower_scalar_atomic(atomic, kBuffer, b, in); });
  }
}

}  // namespace

void add_scalar_memory(Repertoire& repertoire) {
  add_family<false>(repertoire, "s_");
  add_family<true>(repertoire, "s_buffer_");
  repertoire.add("s_memtime", lower_clock<&Chip::shader_clock>);
  repertoire.add("s_memrealtime", lower_clock<&Chip::clock>);
}

}  // namespace kfdkit::isa
