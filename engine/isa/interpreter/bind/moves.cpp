// SPDX-License-Identifier: MIT
//
// Binds the moves between lanes, and between registers that are chosen at run time.
#include "engine/isa/interpreter/bind/nodes.h"
#include "engine/isa/interpreter/machine/wave.h"

namespace kfdkit::isa {
namespace {

void copy_active_lanes(const Wave& wave, const Row& from, Row& to) {
  for_each_lane(wave.exec(), [&](unsigned lane) { to.lane[lane] = from.lane[lane]; });
}

// The next three copy their source first, because it may also be the destination.

void shuffle_lanes(Wave& wave, const Step& step) {
  const auto& node = step.node<ir::Shuffle>();
  const Row values = wave.rows[step.src[0]];
  const u64 readable = node.reads_inactive ? kAllLanes : wave.exec();
  u64 served = 0;
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const int8_t source = node.source_lanes[lane];
    const bool found = source != ir::Shuffle::kNoLane && has_lane(readable, source);
    wave.rows[step.dst].lane[lane] = found ? values.lane[source] : 0;
    served |= u64{found} << lane;
  });
  if (node.served.exists())
    wave.write_mask(step, served);
}

template <ir::Gather::IfInactive kIfInactive>
void gather_lanes(Wave& wave, const Step& step) {
  using enum ir::Gather::IfInactive;
  const Row values = wave.rows[step.src[0]];
  const u64 readable = kIfInactive == kReadAnyway ? kAllLanes : wave.exec();
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const unsigned source = wave.rows[step.src[1]].lane[lane] & (step.lanes - 1);
    if (has_lane(readable, source))
      wave.rows[step.dst].lane[lane] = values.lane[source];
    else if (kIfInactive == kGetZero)
      wave.rows[step.dst].lane[lane] = 0;
  });
}

void scatter_lanes(Wave& wave, const Step& step) {
  Row received = {};
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const unsigned target = wave.rows[step.src[1]].lane[lane] & (step.lanes - 1);
    received.lane[target] = wave.rows[step.src[0]].lane[lane];
  });
  copy_active_lanes(wave, received, wave.rows[step.dst]);
}

unsigned chosen_lane(const Wave& wave, const Step& step) {
  return wave.read(step.scalar[1]) & (step.lanes - 1);
}

void read_chosen_lane(Wave& wave, const Step& step) {
  wave.sgprs[step.sdst] = wave.rows[step.src[0]].lane[chosen_lane(wave, step)];
}

void read_first_active_lane(Wave& wave, const Step& step) {
  wave.sgprs[step.sdst] = wave.rows[step.src[0]].lane[first_lane(wave.exec())];
}

void write_chosen_lane(Wave& wave, const Step& step) {
  wave.rows[step.dst].lane[chosen_lane(wave, step)] = wave.read(step.scalar[0]);
}

// An indexed move reaches the operand code scalar[1] + displacement. These two return that
// register's place in the wave, or nothing if the wave does not have it.

std::optional<unsigned> indexed_row(const Wave& wave, const Step& step) {
  const u64 code = u64{step.displacement} + wave.read(step.scalar[1]);
  const bool same_file = code / kRegistersPerFile == step.displacement / kRegistersPerFile;
  if (!same_file || !wave.unit->registers.has(code))
    return std::nullopt;
  return code - code::kFirstVgpr;
}

template <class T>
std::optional<unsigned> indexed_sgpr(const Wave& wave, const Step& step) {
  const u64 code = u64{step.displacement} + wave.read(step.scalar[1]);
  if (!wave.unit->registers.has_general_sgpr(code + sizeof(T) / 4 - 1))
    return std::nullopt;
  return code;
}

void read_indexed_vgpr(Wave& wave, const Step& step) {
  wave.rows[step.dst] = wave.rows[indexed_row(wave, step).value_or(0)];
}

void write_indexed_vgpr(Wave& wave, const Step& step) {
  if (const std::optional<unsigned> row = indexed_row(wave, step))
    copy_active_lanes(wave, wave.rows[step.src[0]], wave.rows[*row]);
}

template <class T>
void read_indexed_sgpr(Wave& wave, const Step& step) {
  wave.write(step.sdst, wave.read<T>(indexed_sgpr<T>(wave, step).value_or(0)));
}

template <class T>
void write_indexed_sgpr(Wave& wave, const Step& step) {
  if (const std::optional<unsigned> index = indexed_sgpr<T>(wave, step))
    wave.write(*index, wave.read<T>(step.scalar[0]));
}

}  // namespace

void bind(StepWriter& out, const ir::Shuffle& node) {
  out.emit({.run = shuffle_lanes,
            .dst = out.row(node.result),
            .src = {out.row(node.source)},
            .sdst = out.sgpr(node.served),
            .kept_node = out.keep(node)});
}

void bind(StepWriter& out, const ir::Gather& node) {
  using enum ir::Gather::IfInactive;
  out.emit({.run = node.if_inactive == kGetZero      ? gather_lanes<kGetZero>
                   : node.if_inactive == kKeepResult ? gather_lanes<kKeepResult>
                                                     : gather_lanes<kReadAnyway>,
            .dst = out.row(node.result),
            .src = {out.row(node.source), out.row(node.lane)}});
}

void bind(StepWriter& out, const ir::Scatter& node) {
  out.emit({.run = scatter_lanes,
            .dst = out.row(node.result),
            .src = {out.row(node.source), out.row(node.lane)}});
}

void bind(StepWriter& out, const ir::ReadLane& node) {
  out.emit({.run = node.lane.exists() ? read_chosen_lane : read_first_active_lane,
            .src = {out.source_rows(node.source)},
            .sdst = out.sgpr(node.result),
            .scalar = {Scalar{}, out.scalar(node.lane)}});
}

void bind(StepWriter& out, const ir::WriteLane& node) {
  out.emit({.run = write_chosen_lane,
            .dst = out.row(node.result),
            .scalar = {out.scalar(node.source), out.scalar(node.lane)}});
}

void bind(StepWriter& out, const ir::ReadIndexed& node) {
  Step step = {.displacement = node.first, .scalar = {Scalar{}, out.scalar(node.offset)}};
  if (node.result.is_vector()) {
    step.run = read_indexed_vgpr;
    step.dst = out.row(node.result);
  } else {
    step.run = node.result.dwords == 2 ? read_indexed_sgpr<u64> : read_indexed_sgpr<u32>;
    step.sdst = out.sgpr(node.result);
  }
  out.emit(step);
}

void bind(StepWriter& out, const ir::WriteIndexed& node) {
  Step step = {.displacement = node.first, .scalar = {Scalar{}, out.scalar(node.offset)}};
  if (node.first >= code::kFirstVgpr) {
    step.run = write_indexed_vgpr;
    step.src[0] = out.source_rows(node.source);
  } else {
    step.run = node.source.dwords == 2 ? write_indexed_sgpr<u64> : write_indexed_sgpr<u32>;
    step.scalar[0] = out.scalar(node.source);
  }
  out.emit(step);
}

void bind(StepWriter& out, const ir::CopyAllLanes& node) {
  out.emit(
      {.run = [](Wave& wave, const Step& step) { wave.rows[step.dst] = wave.rows[step.src[0]]; },
       .dst = out.row(node.result),
       .src = {out.row(node.source)}});
}

}  // namespace kfdkit::isa
