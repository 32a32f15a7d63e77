// SPDX-License-Identifier: MIT
//
// Moves between lanes, and between registers that are chosen at run time.
#include "engine/isa/lower/cross_lane.h"

#include "engine/isa/host/integer_ops.h"
#include "engine/isa/lower/repertoire.h"

namespace kfdkit::isa {
namespace {

constexpr int kNoLane = -1;

bool has_lane(u64 lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

// The lane that `lane` reads. A row is 16 lanes here.
int dpp_source(u32 control, int lane) {
  const int row = lane & ~15;
  const int place = lane & 15;
  const int count = control & 15;
  if (control < 0x100)
    return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control & ~15U) {
    case 0x100:
      return place + count < 16 ? lane + count : kNoLane;
    case 0x110:
      return place >= count ? lane - count : kNoLane;
    case 0x120:
      return row | ((place - count) & 15);
    case 0x150:
      return row | count;
    case 0x160:
      return lane ^ count;
    default:
      break;
  }
  switch (control) {
    case 0x130:
      return lane < 63 ? lane + 1 : kNoLane;
    case 0x134:
      return (lane + 1) & 63;
    case 0x138:
      return lane - 1;
    case 0x13c:
      return (lane - 1) & 63;
    case 0x140:
      return lane ^ 15;
    case 0x141:
      return lane ^ 7;
    case 0x142:
      return row - 1;
    case 0x143:
      return lane >= 32 ? 31 : kNoLane;
    default:
      refuse("the DPP control is reserved");
  }
}

// Above the control in the parameter of a DPP step.
constexpr u32 kControlMask = (1 << 24) - 1;
constexpr u32 kEightLanes = 1 << 24;
constexpr u32 kReadsInactive = 1 << 25;
constexpr u32 kZeroFill = 1 << 26;

// Leaves in sdst the active lanes of scalar[0] that have a value.
void move_lanes(Wave& wave, const Step& step) {
  const u32 control = step.parameter & kControlMask;
  const u64 readable = (step.parameter & kReadsInactive) != 0 ? kAllLanes : wave.exec();
  u64 served = (step.parameter & kZeroFill) != 0 ? kAllLanes : 0;
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const int source = (step.parameter & kEightLanes) != 0
                           ? (lane & ~7) | (control >> 3 * (lane & 7) & 7)
                           : dpp_source(control, lane);
    const bool valid = source != kNoLane && has_lane(readable, source);
    wave.rows[step.dst].lane[lane] = valid ? wave.rows[step.src[0]].lane[source] : 0;
    served |= u64{valid} << lane;
  });
  wave.write(step.sdst, served & wave.exec() & step.scalar[0].constant);
}

// Each active lane reads src[0] in lane pick(lane). An inactive lane reads as zero.
template <class Pick>
void gather(Wave& wave, const Step& step, Pick pick) {
  const u64 active = wave.exec();
  const Row values = wave.rows[step.src[0]];
  for_each_lane(active, [&](unsigned lane) {
    const unsigned source = pick(lane);
    wave.rows[step.dst].lane[lane] = has_lane(active, source) ? values.lane[source] : 0;
  });
}

// The lane that an address in src[1] names, within the group of lanes that scalar[0] masks.
unsigned addressed_lane(const Wave& wave, const Step& step, unsigned lane) {
  const unsigned within = step.scalar[0].constant;
  return (lane & ~within) | ((wave.rows[step.src[1]].lane[lane] + step.parameter) / 4 & within);
}

void pull(Wave& wave, const Step& step) {
  gather(wave, step, [&](unsigned lane) { return addressed_lane(wave, step, lane); });
}

void push(Wave& wave, const Step& step) {
  Row received = {};
  for_each_lane(wave.exec(), [&](unsigned lane) {
    received.lane[addressed_lane(wave, step, lane)] = wave.rows[step.src[0]].lane[lane];
  });
  for_each_lane(wave.exec(),
                [&](unsigned lane) { wave.rows[step.dst].lane[lane] = received.lane[lane]; });
}

Lowering permute(Handler run) {
  return [run](Builder& b, const Instruction& in) {
    b.emit({.run = run,
            .dst = b.vector_registers(in.dst.code),
            .src = {b.vector_registers(in.src[1].code), b.vector_registers(in.src[0].code)},
            .parameter = static_cast<u32>(in.immediate),
            .scalar = {Scalar{.constant = b.target().has(kPermutesWithin32) ? 31U : 63U}}});
  };
}

// The lane of a group of 32 that `lane` reads.
unsigned swizzle_source(u32 pattern, unsigned lane) {
  constexpr u32 kQuads = 0x8000;
  constexpr u32 kRotation = 0xc000;
  constexpr u32 kButterfly = 0xe000;

  const u32 mask = pattern & 31;
  const u32 middle = pattern >> 5 & 31;
  if (pattern >= kButterfly)
    return portable::reverse_bits(lane) >> 27 >> std::popcount(mask) | (lane & mask);
  if (pattern >= kRotation)
    return (lane & mask) | (((pattern & 1 << 10) != 0 ? lane - middle : lane + middle) & ~mask);
  if (pattern >= kQuads)
    return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
  return ((lane & mask) | middle) ^ pattern >> 10;
}

void swizzle(Wave& wave, const Step& step) {
  gather(wave, step, [&](unsigned lane) {
    return (lane & 32) | swizzle_source(step.parameter, lane % 32) % 32;
  });
}

void lower_swizzle(Builder& b, const Instruction& in) {
  b.emit({.run = swizzle,
          .dst = b.vector_registers(in.dst.code),
          .src = {b.vector_registers(in.src[0].code)},
          .parameter = static_cast<u32>(in.immediate)});
}

// The two scalars hold four bits for each lane of a row. kFlip picks the neighbouring row.
template <unsigned kFlip>
void permute_rows(Wave& wave, const Step& step) {
  const u64 picks = u64{wave.read(step.scalar[1])} << 32 | wave.read(step.scalar[0]);
  const u64 readable = (step.parameter & kReadsInactive) != 0 ? kAllLanes : wave.exec();
  const Row values = wave.rows[step.src[0]];
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const unsigned source = ((lane & ~15U) ^ kFlip) | (picks >> 4 * (lane & 15) & 15);
    if (has_lane(readable, source))
      wave.rows[step.dst].lane[lane] = values.lane[source];
    else if ((step.parameter & kZeroFill) != 0)
      wave.rows[step.dst].lane[lane] = 0;
  });
}

template <unsigned kFlip>
void lower_permute_rows(Builder& b, const Instruction& in) {
  b.emit({.run = permute_rows<kFlip>,
          .dst = b.vector_registers(in.dst.code),
          .src = {b.vector_registers(in.src[0].code)},
          .parameter = (in.src[0].high ? kReadsInactive : 0) | (in.src[1].high ? kZeroFill : 0),
          .scalar = {b.scalar(in.src[1].code, 'b', in.literal),
                     b.scalar(in.src[2].code, 'b', in.literal)}});
}

// Where the register `first` + M0 is, if the wave has it. The parameter is the operand's slot.
std::optional<unsigned> indexed_row(const Wave& wave, const Step& step, unsigned first) {
  u64 row = first;
  if (step.parameter == kAlwaysIndexed)
    row += wave.m0();
  else if ((wave.m0() >> (12 + step.parameter) & 1) != 0)
    row += wave.m0() & 0xff;
  if (row / kRegistersPerFile != first / kRegistersPerFile ||
      !wave.unit->registers.has(code::kFirstVgpr + row))
    return std::nullopt;
  return row;
}

// Past the wave's last register, a read gives v0 and a write is dropped. That is no error, because
// a compiler may index an array before it has tested the index.
void indexed_read(Wave& wave, const Step& step) {
  wave.rows[step.dst] = wave.rows[indexed_row(wave, step, step.src[0]).value_or(0)];
}

void indexed_write(Wave& wave, const Step& step) {
  if (const std::optional<unsigned> row = indexed_row(wave, step, step.dst)) {
    Row& result = wave.rows[*row];
    for_each_lane(wave.exec(),
                  [&](unsigned lane) { result.lane[lane] = wave.rows[step.src[0]].lane[lane]; });
  }
}

void refuse_modifiers(const Instruction& in) {
  if (in.dpp || in.sdwa)
    refuse("it has no DPP or SDWA form");
}

Lowering relative_move(bool indexes_source, bool indexes_result) {
  return [=](Builder& b, const Instruction& in) {
    refuse_modifiers(in);
    const unsigned result = b.vector_registers(in.dst.code);
    const unsigned value =
        indexes_source ? emit_indexed_read(b, kAlwaysIndexed, b.vector_registers(in.src[0].code), 1)
                       : b.vector(in.src[0].code, 'b', in.literal);
    if (indexes_result)
      emit_indexed_write(b, kAlwaysIndexed, result, value, 1);
    else
      b.copy(result, value);
  };
}

unsigned chosen_lane(const Wave& wave, const Step& step) {
  return wave.read(step.scalar[1]) & (wave.unit->lanes - 1);
}

// These name a scalar register where others name a VGPR.
unsigned scalar_destination(Builder& b, const Instruction& in) {
  refuse_modifiers(in);
  return b.scalar_result(in.dst.code - code::kFirstVgpr, 1);
}

void add_single_lanes(Repertoire& repertoire) {
  repertoire.add("v_readfirstlane_b32", [](Builder& b, const Instruction& in) {
    b.emit({.run =
                [](Wave& wave, const Step& step) {
                  wave.sgprs[step.sdst] = wave.rows[step.src[0]].lane[first_lane(wave.exec())];
                },
            .src = {b.vector(in.src[0].code, 'b', in.literal)},
            .sdst = scalar_destination(b, in)});
  });
  repertoire.add("v_readlane_b32", [](Builder& b, const Instruction& in) {
    b.emit({.run =
                [](Wave& wave, const Step& step) {
                  wave.sgprs[step.sdst] = wave.rows[step.src[0]].lane[chosen_lane(wave, step)];
                },
            .src = {b.vector_registers(in.src[0].code)},
            .sdst = scalar_destination(b, in),
            .scalar = {Scalar{}, b.scalar(in.src[1].code, 'b', in.literal)}});
  });
  repertoire.add("v_writelane_b32", [](Builder& b, const Instruction& in) {
    b.emit({.run =
                [](Wave& wave, const Step& step) {
                  wave.rows[step.dst].lane[chosen_lane(wave, step)] = wave.read(step.scalar[0]);
                },
            .dst = b.vector_registers(in.dst.code),
            .scalar = {b.scalar(in.src[0].code, 'b', in.literal),
                       b.scalar(in.src[1].code, 'b', in.literal)}});
  });
}

}  // namespace

unsigned emit_dpp(Builder& b, const Dpp& dpp, unsigned source, unsigned rows) {
  u64 enabled = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane)
    enabled |= u64{has_lane(dpp.row_mask, lane / 16) && has_lane(dpp.bank_mask, lane / 4 % 4)}
               << lane;
  const u32 parameter = dpp.control | (dpp.eight_lanes ? kEightLanes : 0) |
                        (dpp.reads_inactive ? kReadsInactive : 0) | (dpp.zero_fill ? kZeroFill : 0);

  const unsigned moved = b.temporary(rows);
  const unsigned written = b.scalar_temporary();
  const unsigned saved = b.scalar_temporary();
  for (unsigned i = 0; i < rows; ++i) {
    b.emit({.run = move_lanes,
            .dst = moved + i,
            .src = {source + i},
            .sdst = written,
            .parameter = parameter,
            .scalar = {Scalar{.constant = enabled}}});
  }
  b.emit({.run = move_scalar<u64>, .sdst = saved, .scalar = {Scalar{code::kExec}}});
  b.emit({.run = move_scalar<u64>, .sdst = code::kExec, .scalar = {Scalar{written}}});
  b.defer({.run = move_scalar<u64>, .sdst = code::kExec, .scalar = {Scalar{saved}}});
  return moved;
}

unsigned emit_indexed_read(Builder& b, unsigned slot, unsigned first, unsigned rows) {
  const unsigned copy = b.temporary(rows);
  for (unsigned i = 0; i < rows; ++i)
    b.emit({.run = indexed_read, .dst = copy + i, .src = {first + i}, .parameter = slot});
  return copy;
}

void emit_indexed_write(Builder& b, unsigned slot, unsigned first, unsigned from, unsigned rows) {
  for (unsigned i = 0; i < rows; ++i)
    b.emit({.run = indexed_write, .dst = first + i, .src = {from + i}, .parameter = slot});
}

void add_cross_lane(Repertoire& repertoire) {
  add_single_lanes(repertoire);
  repertoire.add("ds_bpermute_b32", permute(pull));
  repertoire.add("ds_permute_b32", permute(push));
  repertoire.add("ds_swizzle_b32", lower_swizzle);
  repertoire.add("v_permlane16_b32", lower_permute_rows<0>);
  repertoire.add("v_permlanex16_b32", lower_permute_rows<16>);
  repertoire.add("v_movrels_b32", relative_move(true, false));
  repertoire.add("v_movreld_b32", relative_move(false, true));
  repertoire.add("v_movrelsd_b32", relative_move(true, true));
  repertoire.add("v_swap_b32", [](Builder& b, const Instruction& in) {
    refuse_modifiers(in);
    const unsigned first = b.vector_registers(in.dst.code);
    const unsigned second = b.vector_registers(in.src[0].code);
    const unsigned kept = b.compute({.run = b.alu().copy, .src = {first}});
    b.copy(first, second);
    b.copy(second, kept);
  });
}

}  // namespace kfdkit::isa
