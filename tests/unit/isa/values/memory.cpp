// SPDX-License-Identifier: MIT
//
// Vector loads, stores and atomics, with each kind of addressing.
#include "tests/unit/isa/values/addressing.h"
#include "tests/unit/isa/values/atomics.h"

namespace kfdkit::isa::test::values {
namespace {

constexpr unsigned kData = 4;

enum class Lands { kWhole, kLowHalf, kHighHalf };

struct Transfer {
  const char* in_memory;  // The end of its mnemonic,
  const char* in_lds;     // and that of its LDS form.
  unsigned size;
  bool is_signed = false;
  Lands lands = Lands::kWhole;
};

constexpr Transfer kLoads[] = {
    {"ubyte", "u8", 1},
    {"sbyte", "i8", 1, true},
    {"ushort", "u16", 2},
    {"sshort", "i16", 2, true},
    {"dword", "b32", 4},
    {"dwordx2", "b64", 8},
    {"dwordx3", "b96", 12},
    {"dwordx4", "b128", 16},
    {"ubyte_d16", "u8_d16", 1, false, Lands::kLowHalf},
    {"sbyte_d16", "i8_d16", 1, true, Lands::kLowHalf},
    {"short_d16", "u16_d16", 2, false, Lands::kLowHalf},
    {"ubyte_d16_hi", "u8_d16_hi", 1, false, Lands::kHighHalf},
    {"sbyte_d16_hi", "i8_d16_hi", 1, true, Lands::kHighHalf},
    {"short_d16_hi", "u16_d16_hi", 2, false, Lands::kHighHalf},
};

constexpr Transfer kStores[] = {
    {"byte", "b8", 1},
    {"short", "b16", 2},
    {"dword", "b32", 4},
    {"dwordx2", "b64", 8},
    {"dwordx3", "b96", 12},
    {"dwordx4", "b128", 16},
    {"byte_d16_hi", "b8_d16_hi", 1, false, Lands::kHighHalf},
    {"short_d16_hi", "b16_d16_hi", 2, false, Lands::kHighHalf},
};

unsigned shift_of(const Transfer& transfer) { return transfer.lands == Lands::kHighHalf ? 16 : 0; }

void add_load(Cases& cases, const Addressing& addressing, const Transfer& load) {
  // With SRAM ECC, a load into half a register clears the other half (d16PreservesUnusedBits() in
  // LLVM). These are the targets that have it.
  const bool clears = cases.target.name == "gfx906" || cases.target.name == "gfx90a";
  const std::string name = addressing.family == "ds"
                               ? fmt::format("ds_read_{}", load.in_lds)
                               : fmt::format("{}_load_{}", addressing.family, load.in_memory);
  const auto reference = [=](State& state) {
    const unsigned piece = std::min(load.size, 4U);
    state.for_active_lanes([&](unsigned lane) {
      const u32 offset = addressing.offset_of(state, lane, load.size);
      for (unsigned at = 0; at < load.size; at += 4) {
        const u64 bits = addressing.read(state, lane, offset + at, piece);
        const u32 value = load.is_signed ? signed_field(bits, 0, 8 * piece) : bits;
        u32& whole = state.v[kResult + at / 4][lane];
        whole = load.lands == Lands::kWhole
                    ? value
                    : with_field(clears ? 0 : whole, shift_of(load), 16, value);
      }
    });
  };
  cases.add({addressing.code(name, registers('v', kResult, 8 * load.size), ""),
             [=](State& state, Random&) { addressing.aim_lanes(state, load.size); }, reference});
}

void add_store(Cases& cases, const Addressing& addressing, const Transfer& store) {
  const std::string name = addressing.family == "ds"
                               ? fmt::format("ds_write_{}", store.in_lds)
                               : fmt::format("{}_store_{}", addressing.family, store.in_memory);
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      const u32 offset = addressing.offset_of(state, lane, store.size);
      for (unsigned at = 0; at < store.size; at += 4) {
        addressing.write(state, lane, offset + at, std::min(store.size, 4U),
                         state.v[kData + at / 4][lane] >> shift_of(store));
      }
    });
  };
  cases.add({addressing.code(name, "", registers('v', kData, 8 * store.size)),
             [=](State& state, Random&) { addressing.aim_lanes(state, store.size); }, reference});
}

// Formats of one to four unsigned 32-bit channels, which need no conversion.
void add_formatted_transfers(Cases& cases) {
  constexpr Transfer kFormats[] = {
      {"format_x", "", 4}, {"format_xy", "", 8}, {"format_xyz", "", 12}, {"format_xyzw", "", 16}};
  constexpr u32 kGfx9Formats[] = {4 << 3 | 4, 11 << 3 | 4, 13 << 3 | 4, 14 << 3 | 4};
  constexpr u32 kGfx10Formats[] = {20, 62, 72, 75};
  constexpr u32 kChannelsInOrder = 07654;
  for (size_t i = 0; i < std::size(kFormats); ++i) {
    const u32 raw = with_field(raw_buffer(cases.target, 0, 0)[3], 12, 7,
                               (cases.generation() >= 10 ? kGfx10Formats : kGfx9Formats)[i]);
    const Addressing addressing = buffer_addressing(cases, raw | kChannelsInOrder);
    add_load(cases, addressing, kFormats[i]);
    add_store(cases, addressing, kFormats[i]);
  }
}

// The d16 forms, on formats of four unsigned 16-bit channels. gfx8 has one in each register.
void add_d16_formatted_transfers(Cases& cases) {
  constexpr const char* kSuffixes[] = {"x", "xy", "xyz", "xyzw"};
  const u32 format = cases.generation() >= 10 ? 69 : 12 << 3 | 4;
  const Addressing addressing = buffer_addressing(
      cases, with_field(raw_buffer(cases.target, 0, 0)[3], 12, 7, format) | 07654);
  const unsigned per_register = cases.generation() == 8 ? 1 : 2;
  const bool clears =
      per_register == 1 || cases.target.name == "gfx906" || cases.target.name == "gfx90a";
  const auto prepare = [=](State& state, Random&) { addressing.aim_lanes(state, 8); };

  for (unsigned count = 1; count <= 4; ++count) {
    const auto load = [=](State& state) {
      state.for_active_lanes([&](unsigned lane) {
        const u64 element = addressing.read(state, lane, addressing.offset_of(state, lane, 8), 8);
        for (unsigned i = 0; i < count; ++i) {
          u32& whole = state.v[kResult + i / per_register][lane];
          const unsigned shift = i % per_register * 16;
          whole = with_field(clears && shift == 0 ? 0 : whole, shift, 16, element >> 16 * i);
        }
      });
    };
    const auto store = [=](State& state) {
      state.for_active_lanes([&](unsigned lane) {
        u64 element = 0;
        for (unsigned i = 0; i < count; ++i)
          element = with_field(element, 16 * i, 16,
                               state.v[kData + i / per_register][lane] >> i % per_register * 16);
        addressing.write(state, lane, addressing.offset_of(state, lane, 8), 8, element);
      });
    };
    const std::string suffix = std::string("_format_d16_") + kSuffixes[count - 1];
    const unsigned bits = (count + per_register - 1) / per_register * 32;
    cases.add({addressing.code("buffer_load" + suffix, registers('v', kResult, bits), ""), prepare,
               load});
    cases.add({addressing.code("buffer_store" + suffix, "", registers('v', kData, bits)), prepare,
               store});
  }
}

void add_atomic(Cases& cases, const Addressing& addressing, const Atomic& atomic, bool returns) {
  const bool is_lds = addressing.family == "ds";
  const unsigned bits = atomic.operation.result.bits;
  const size_t count = atomic.operation.sources.size() - 1;
  const unsigned result = addressing.family == "buffer" ? kData : kResult;
  const auto place = [=](size_t i) -> unsigned {
    return kData + (is_lds ? i - 1 : count - i) * bits / 32;
  };

  const auto prepare = [=](State& state, Random& random) {
    addressing.aim_lanes(state, bits / 8);
    state.for_active_lanes([&](unsigned lane) {
      const Operands operands = draw_for(atomic, random);
      addressing.write(state, lane, addressing.offset_of(state, lane, bits / 8), bits / 8,
                       operands[0]);
      for (size_t i = 1; i <= count; ++i)
        state.set_vector(place(i), lane, bits, operands[i]);
    });
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      const u32 offset = addressing.offset_of(state, lane, bits / 8);
      Operands operands = {addressing.read(state, lane, offset, bits / 8)};
      for (size_t i = 1; i <= count; ++i)
        operands[i] = state.vector(place(i), lane, bits);
      addressing.write(state, lane, offset, bits / 8, atomic.operation.apply(operands));
      if (returns)
        state.set_vector(result, lane, bits, operands[0]);
    });
  };

  std::string data = registers('v', kData, is_lds ? bits : count * bits);
  if (is_lds && count == 2)
    data += ", " + registers('v', place(2), bits);
  const std::string names = is_lds ? fmt::format(fmt::runtime(atomic.in_lds), returns ? "_rtn" : "")
                                   : addressing.family + "_atomic_" + atomic.in_memory;
  for (const std::string& name : cases.present(names)) {
    cases.add({addressing.code(name, returns ? registers('v', result, bits) : "", data) +
                   (returns && !is_lds ? " glc" : ""),
               prepare,
               reference,
               {},
               4});
  }
}

// The LDS instructions with two addresses, whose offsets count elements, or 64 elements.
void add_lds_pair(Cases& cases, std::string_view stem, unsigned bits, unsigned stride, bool reads,
                  bool writes) {
  const Addressing lds = lds_addressing(0);
  const unsigned size = bits / 8;
  const std::array<u32, 2> offsets = {stride == 1 ? 67U : 3U, 1};
  const std::string code = fmt::format(
      "ds_{}{}{}_b{} {}v0{} offset0:{} offset1:{}", stem, stride == 1 ? "" : "st64",
      reads && writes ? "_rtn" : "", bits, reads ? registers('v', kResult, 2 * bits) + ", " : "",
      writes ? fmt::format(", {}, {}", registers('v', 2, bits), registers('v', 4, bits)) : "",
      offsets[0], offsets[1]);
  const auto prepare = [=](State& state, Random&) {
    state.for_active_lanes(
        [&](unsigned lane) { lds.aim(state, lane, (lane ^ state.round % 2 * 21) * size); });
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      for (unsigned i = 0; i < 2; ++i) {
        const u32 offset = state.v[0][lane] + offsets[i] * stride * size;
        if (reads)
          state.set_vector(kResult + i * bits / 32, lane, bits,
                           lds.read(state, lane, offset, size));
        if (writes)
          lds.write(state, lane, offset, size, state.vector(2 + 2 * i, lane, bits));
      }
    });
  };
  cases.add({code, prepare, reference});
}

// The LDS instructions whose address comes from M0.
void add_lds_without_address(Cases& cases) {
  constexpr u32 kAt = 40 + 24;
  const Addressing lds = lds_addressing(0);
  const auto prepare = [](State& state, Random&) { state.s[kM0] = 40; };
  cases.add({"ds_read_addtid_b32 v8 offset:24", prepare, [=](State& state) {
               state.for_active_lanes([&](unsigned lane) {
                 state.v[kResult][lane] = lds.read(state, lane, kAt + 4 * lane, 4);
               });
             }});
  cases.add({"ds_write_addtid_b32 v4 offset:24", prepare, [=](State& state) {
               state.for_active_lanes([&](unsigned lane) {
                 lds.write(state, lane, kAt + 4 * lane, 4, state.v[kData][lane]);
               });
             }});
  for (const int sign : {1, -1}) {
    cases.add({fmt::format("ds_{} v8 offset:24", sign > 0 ? "append" : "consume"), prepare,
               [=](State& state) {
                 const u32 old = lds.read(state, 0, kAt, 4);
                 lds.write(state, 0, kAt, 4, old + sign * std::popcount(state.mask(kExec)));
                 state.for_active_lanes([&](unsigned lane) { state.v[kResult][lane] = old; });
               }});
  }
}

}  // namespace

void add_memory_cases(Cases& cases) {
  for (const Addressing& addressing : all_addressings(cases)) {
    for (const Transfer& load : kLoads)
      add_load(cases, addressing, load);
    for (const Transfer& store : kStores)
      add_store(cases, addressing, store);
    for (const Atomic& atomic : atomics()) {
      add_atomic(cases, addressing, atomic, true);
      if (atomic.in_memory != "csub")  // It always returns the old value.
        add_atomic(cases, addressing, atomic, false);
    }
  }
  add_formatted_transfers(cases);
  add_d16_formatted_transfers(cases);
  for (const unsigned bits : {32, 64}) {
    for (const unsigned stride : {1, 64}) {
      add_lds_pair(cases, "read2", bits, stride, true, false);
      add_lds_pair(cases, "write2", bits, stride, false, true);
      add_lds_pair(cases, "wrxchg2", bits, stride, true, true);
    }
  }
  add_lds_without_address(cases);
}

}  // namespace kfdkit::isa::test::values
