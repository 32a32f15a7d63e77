// SPDX-License-Identifier: MIT
//
// Flat, global, scratch and buffer instructions.
#include "engine/isa/host/atomics.h"
#include "engine/isa/host/buffer_format.h"
#include "engine/isa/lower/access.h"
#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {
namespace {

// On gfx8 the upper half of FLAT_SCRATCH is an offset, in units of 256 bytes.
void find_private_base(Wave& wave, const Step&) {
  wave.write(sgpr::kPrivateBase,
             wave.unit->scratch_base + (u64{wave.sgprs[code::kFlatScratch + 1]} << 8));
}

Scalar private_base(Builder& b) {
  if (b.target().has(kFlatScratchOffset))
    b.emit({find_private_base});
  return {b.target().has(kFlatScratchPointer) ? code::kFlatScratch : sgpr::kPrivateBase};
}

Step buffer_access(Builder& b, const Instruction& in) {
  const unsigned rows = in.offen + in.idxen;
  return {.run = b.host().memory.buffer,
          .src = {rows != 0 ? b.vector_registers(in.src[0].code, rows) : row::kZero},
          .parameter = (in.immediate & kBufferOffsetMask) | (in.offen ? kBufferHasOffset : 0) |
                       (in.idxen ? kBufferHasIndex : 0) |
                       (b.target().has(kBufferOobSelect) ? kBufferNamesCheck : 0) |
                       (b.target().has(kBufferSizeInBytes) ? kBufferCountsBytes : 0),
          .scalar = {Scalar{b.scalar_registers(in.base, 4)}, b.scalar(in.soffset, 'b')}};
}

Step memory_access(Builder& b, const Instruction& in) {
  if (in.tfe)
    refuse("the tfe modifier is not supported");
  if (in.lds &&
      (in.encoding == Encoding::kFlat || in.opcode->name.find("_load_") == std::string::npos))
    refuse("it cannot have the lds modifier");
  if (in.encoding == Encoding::kMubuf)
    return buffer_access(b, in);

  const VectorMemory& memory = b.host().memory;
  const bool based = in.base != code::kNone;
  Step step = {.parameter = static_cast<u32>(in.immediate)};
  if (in.encoding == Encoding::kScratch) {
    step.run = memory.scratch;
    step.src[0] = b.vector(based ? in.base : in.src[0].code, 'b');
    step.scalar[0] = private_base(b);
  } else if (in.encoding == Encoding::kFlat) {
    step.run = memory.flat;
    step.src[0] = b.vector_registers(in.src[0].code, 2);
    step.scalar[0] = private_base(b);
  } else if (based) {
    step.run = memory.based;
    step.src[0] = b.vector_registers(in.src[0].code);
    step.scalar[0] = {b.scalar_registers(in.base, 2)};
  } else {
    step.run = memory.global;
    step.src[0] = b.vector_registers(in.src[0].code, 2);
  }
  return step;
}

// Follows an access whose result is in src[0]. The first active lane stands for the wave.
void watch_for_polling(Wave& wave, const Step& step) {
  const unsigned lane = first_lane(wave.exec());
  const u64 address =
      wave.pending.block != 0 ? wave.pending.block : wave.rows[row::kAddress].lane[lane];
  wave.saw(address, wave.rows[step.src[0]].lane[lane]);
}

void lower_load(const DataFormat& format, Builder& b, const Instruction& in) {
  // An atomic load. The s_waitcnt before it keeps it behind earlier stores, and the host would not.
  if (in.glc)
    b.emit({fence});
  if (in.lds)
    emit_load_to_lds(b, memory_access(b, in), format, in);
  else
    emit_load(b, memory_access(b, in), format, in.dst.code);
  if (in.glc && !in.lds)
    b.emit({.run = watch_for_polling, .src = {b.vector_registers(in.dst.code)}});
}

Step element_access(Builder& b, const Instruction& in, std::span<const Transfer> transfers) {
  if (in.lds)
    refuse("it cannot have the lds modifier");
  Step step = memory_access(b, in);
  step.run = b.host().memory.element;
  step.parameter |= kBufferConverts;
  step.transfer = transfers.data();
  return step;
}

void lower_element_load(unsigned components, Builder& b, const Instruction& in) {
  Step step = element_access(b, in, b.host().memory.loads);
  step.src[0] = b.compute(step, 4);
  step.run = unpack_element;
  b.copy(b.vector_registers(in.dst.code, components), b.compute(step, 4), components);
}

void lower_element_store(unsigned components, Builder& b, const Instruction& in) {
  Step store = element_access(b, in, b.host().memory.stores);
  Step pack = store;
  pack.run = pack_element;
  const unsigned data = b.vector_registers(in.src[1].code, components);
  for (unsigned i = 0; i < pack.src.size(); ++i)
    pack.src[i] = i < components ? data + i : row::kZero;
  store.src[1] = b.compute(pack, 4);
  b.emit(store);
}

void lower_atomic(const Atomic& atomic, Builder& b, const Instruction& in) {
  const unsigned rows = atomic.transfer.bytes / 4;
  const unsigned data = b.vector_registers(in.src[1].code, atomic.compares ? 2 * rows : rows);
  Step step = memory_access(b, in);
  step.src[1] = atomic.compares ? data + rows : data;
  step.src[2] = data;
  step.dst = in.glc ? b.vector_registers(in.dst.code, rows) : b.temporary(rows);
  step.transfer = &atomic.transfer;
  b.emit(step);
  if (in.glc)
    b.emit({.run = watch_for_polling, .src = {step.dst}});
}

}  // namespace

void add_vector_memory(Repertoire& repertoire) {
  const std::string any = "{flat,global,scratch,buffer}_";
  for (const DataFormat& format : load_formats()) {
    repertoire.add(any + "load_" + format.memory_name,
                   [&](Builder& b, const Instruction& in) { lower_load(format, b, in); });
  }
  for (const DataFormat& format : store_formats()) {
    repertoire.add(any + "store_" + format.memory_name, [&](Builder& b, const Instruction& in) {
      emit_store(b, memory_access(b, in), format, in.src[1].code);
    });
  }
  for (const std::string names : {"x", "xy", "xyz", "xyzw"}) {
    const unsigned count = names.size();
    repertoire.add("buffer_load_format_" + names,
                   [=](Builder& b, const Instruction& in) { lower_element_load(count, b, in); });
    repertoire.add("buffer_store_format_" + names,
                   [=](Builder& b, const Instruction& in) { lower_element_store(count, b, in); });
  }
  for (const Atomic& atomic : atomics()) {
    if (!atomic.memory_name.empty())
      repertoire.add("{flat,global,buffer}_atomic_" + std::string(atomic.memory_name),
                     [&](Builder& b, const Instruction& in) { lower_atomic(atomic, b, in); });
  }
}

}  // namespace kfdkit::isa
