// SPDX-License-Identifier: MIT
//
// The DS instructions that reach memory: LDS, and the counters of global wave sync.
#include "engine/isa/host/atomics.h"
#include "engine/isa/lower/access.h"
#include "engine/isa/lower/repertoire.h"
#include "engine/isa/run/wave_sync.h"

namespace kfdkit::isa {
namespace {

Step lds_access(Builder& b, const Instruction& in) {
  return lds_access_at(b, in, b.vector_registers(in.src[0].code), in.immediate);
}

// One of the two accesses of an instruction whose offsets count in units of `stride` bytes.
Step access_of_pair(Builder& b, const Instruction& in, unsigned which, u32 stride) {
  return lds_access_at(b, in, b.vector_registers(in.src[0].code),
                       (in.immediate >> 8 * which & 0xff) * stride);
}

void lower_lds_atomic(const Atomic& atomic, bool returns, Builder& b, const Instruction& in) {
  const unsigned rows = atomic.transfer.bytes / 4;
  Step step = lds_access(b, in);
  step.src[1] = b.vector_registers(in.src[1].code, rows);
  step.src[2] = atomic.has_second_operand ? b.vector_registers(in.src[2].code, rows) : row::kZero;
  step.dst = returns ? b.vector_registers(in.dst.code, rows) : b.temporary(rows);
  step.transfer =
      atomic.flushing && b.mode().flushes_inputs(true) ? atomic.flushing : &atomic.transfer;
  b.emit(step);
}

void add_exchange_pair(Repertoire& repertoire, const std::string& name, const Transfer& exchange,
                       u32 stride) {
  repertoire.add(name, [&exchange, stride](Builder& b, const Instruction& in) {
    const unsigned rows = exchange.bytes / 4;
    const unsigned old = b.temporary(2 * rows);
    for (unsigned which = 0; which < 2; ++which) {
      Step step = access_of_pair(b, in, which, stride);
      step.src[1] = step.src[2] = b.vector_registers(in.src[1 + which].code, rows);
      step.dst = old + which * rows;
      step.transfer = &exchange;
      b.emit(step);
    }
    b.copy(b.vector_registers(in.dst.code, 2 * rows), old, 2 * rows);
  });
}

void add_atomics(Repertoire& repertoire) {
  for (const Atomic& atomic : atomics()) {
    if (atomic.lds_name.empty())
      continue;
    const size_t split = atomic.lds_name.rfind('_');
    const std::string verb = "ds_" + std::string(atomic.lds_name.substr(0, split));
    const std::string type(atomic.lds_name.substr(split));
    const std::string returning = "_rtn" + type;
    repertoire.add(verb + type, [&](Builder& b, const Instruction& in) {
      lower_lds_atomic(atomic, false, b, in);
    });
    repertoire.add(verb + returning, [&](Builder& b, const Instruction& in) {
      lower_lds_atomic(atomic, true, b, in);
    });
    if (verb == "ds_wrxchg") {
      const Transfer& exchange = atomic.transfer;
      add_exchange_pair(repertoire, "ds_wrxchg2" + returning, exchange, exchange.bytes);
      add_exchange_pair(repertoire, "ds_wrxchg2st64" + returning, exchange, 64 * exchange.bytes);
    }
  }
}

void add_pairs(Repertoire& repertoire, const std::string& suffix, u32 bytes, u32 stride) {
  const DataFormat format = {.memory_name = "", .lds_name = "", .bytes = bytes};
  repertoire.add("ds_read2" + suffix, [=](Builder& b, const Instruction& in) {
    const unsigned rows = bytes / 4;
    b.vector_registers(in.dst.code, 2 * rows);
    // The load that overwrites the address comes last.
    const bool backwards = static_cast<unsigned>(in.src[0].code - in.dst.code) < rows;
    for (const unsigned which : {backwards, !backwards})
      emit_load(b, access_of_pair(b, in, which, stride), format, in.dst.code + which * rows);
  });
  repertoire.add("ds_write2" + suffix, [=](Builder& b, const Instruction& in) {
    for (unsigned which = 0; which < 2; ++which)
      emit_store(b, access_of_pair(b, in, which, stride), format, in.src[1 + which].code);
  });
}

// Moves a counter by the number of active lanes, and gives them all its old value.
template <int kSign>
void lower_count(Builder& b, const Instruction& in) {
  Step step = lds_access_at(b, in, row::kZero, in.immediate);
  step.dst = b.vector_registers(in.dst.code);
  step.run = [](Wave& wave, const Step& step) {
    const u32 address = ((wave.m0() & 0xffff) + step.parameter) & ~3U;
    u32 old = 0;
    if (address < wave.unit->lds_bytes) {
      std::memcpy(&old, wave.unit->lds + address, sizeof old);
      const u32 updated = old + kSign * std::popcount(wave.exec());
      std::memcpy(wave.unit->lds + address, &updated, sizeof updated);
    }
    for_each_lane(wave.exec(), [&](unsigned lane) { wave.rows[step.dst].lane[lane] = old; });
  };
  b.emit(step);
}

// A wave that has to wait sleeps, and then comes back to the same instruction.
template <WaveSync::Request kRequest>
void lower_sync(Builder& b, const Instruction& in) {
  const Handler run = [](Wave& wave, const Step& step) {
    if (!wave.unit->chip.has_gws())
      refuse("the queue has not been given global wave sync");
    const u32 value = wave.rows[step.src[0]].lane[first_lane(wave.exec())];
    if (!wave.unit->sync.serve(kRequest, (wave.m0() >> 16) + step.parameter, value,
                               wave.sync_ticket)) {
      wave.pc = step.scalar[0].constant;
      wave.state = Wave::State::kSleeping;
    }
  };
  using enum WaveSync::Request;
  const bool has_value =
      kRequest == kInitialize || kRequest == kBarrier || kRequest == kReleaseMany;
  b.emit({.run = run,
          .src = {has_value ? b.vector_registers(in.src[0].code) : row::kZero},
          .parameter = static_cast<u32>(in.immediate),
          .scalar = {Scalar{.constant = b.address()}}});
  b.end_block();
}

}  // namespace

void add_lds(Repertoire& repertoire) {
  for (const DataFormat& format : load_formats()) {
    repertoire.add(std::string("ds_read_") + format.lds_name,
                   [&](Builder& b, const Instruction& in) {
                     emit_load(b, lds_access(b, in), format, in.dst.code);
                   });
  }
  for (const DataFormat& format : store_formats()) {
    repertoire.add(std::string("ds_write_") + format.lds_name,
                   [&](Builder& b, const Instruction& in) {
                     emit_store(b, lds_access(b, in), format, in.src[1].code);
                   });
  }
  add_pairs(repertoire, "_b32", 4, 4);
  add_pairs(repertoire, "_b64", 8, 8);
  add_pairs(repertoire, "st64_b32", 4, 64 * 4);
  add_pairs(repertoire, "st64_b64", 8, 64 * 8);
  add_atomics(repertoire);

  repertoire.add("ds_read_addtid_b32", [](Builder& b, const Instruction& in) {
    emit_load(b, lds_access_by_lane(b, in), kDwordFormat, in.dst.code);
  });
  repertoire.add("ds_write_addtid_b32", [](Builder& b, const Instruction& in) {
    emit_store(b, lds_access_by_lane(b, in), kDwordFormat, in.src[1].code);
  });
  repertoire.add("ds_append", lower_count<1>);
  repertoire.add("ds_consume", lower_count<-1>);

  using enum WaveSync::Request;
  repertoire.add("ds_gws_init", lower_sync<kInitialize>);
  repertoire.add("ds_gws_barrier", lower_sync<kBarrier>);
  repertoire.add("ds_gws_sema_p", lower_sync<kAcquire>);
  repertoire.add("ds_gws_sema_v", lower_sync<kRelease>);
  repertoire.add("ds_gws_sema_br", lower_sync<kReleaseMany>);
  repertoire.add("ds_gws_sema_release_all", lower_sync<kReleaseAll>);
}

}  // namespace kfdkit::isa
