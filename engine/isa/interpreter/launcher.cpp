// SPDX-License-Identifier: MIT
#include "engine/isa/interpreter/launcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/bits.h"

namespace kfdkit::isa {
namespace {

constexpr unsigned kIdBits = 10;

// The fields of COMPUTE_PGM_RSRC2.
struct Resources {
  explicit Resources(u32 rsrc2)
      : has_scratch_offset(bits(rsrc2, 0, 0)),
        user_sgprs(bits(rsrc2, 5, 1)),
        workgroup_ids(bits(rsrc2, 9, 7)),
        has_workgroup_info(bits(rsrc2, 10, 10)),
        work_item_axes(std::min(bits(rsrc2, 12, 11), 2U) + 1),
        arithmetic_traps(bits(rsrc2, 30, 24)) {}

  bool has_scratch_offset;
  u32 user_sgprs;
  u32 workgroup_ids;  // A bit for each axis.
  bool has_workgroup_info;
  u32 work_item_axes;
  u32 arithmetic_traps;
};

Mode initial_mode(u32 rsrc1) {
  return {bits(rsrc1, 19, 12) | bits(rsrc1, 21, 21) * Mode::kDx10Clamp |
          bits(rsrc1, 23, 23) * Mode::kIeee | bits(rsrc1, 26, 26) * Mode::kHalfSaturates};
}

void set_scalar_registers(Wave& wave, const Dispatch& dispatch, const Placement& placement,
                          unsigned waves) {
  const Resources resources(dispatch.rsrc2);
  std::memcpy(wave.sgprs, dispatch.user_sgprs.data(), sizeof dispatch.user_sgprs);
  u32* next = wave.sgprs + resources.user_sgprs;
  for (unsigned axis = 0; axis < placement.id.size(); ++axis) {
    if ((resources.workgroup_ids >> axis & 1) != 0)
      *next++ = placement.id[axis];
  }
  if (resources.has_workgroup_info)
    *next++ = (wave.index == 0 ? 1U << 31 : 0) | wave.index << 6 | waves;
  if (resources.has_scratch_offset)
    *next = (placement.first_scratch_wave + wave.index) * dispatch.scratch_bytes_per_wave;

  std::fill(&wave.sgprs[sgpr::kTtmp0], &wave.sgprs[sgpr::kM0], 0);
  wave.sgprs[ttmp::kPacketSlot] = dispatch.packet_slot;
  wave.write(ttmp::kWorkgroupId, placement.id);
  wave.sgprs[ttmp::kWaveIndex] = wave.index;
}

// Sets what the interpreter keeps beside a wave's state.
void attach(Wave& wave, const Dispatch& dispatch, ComputeUnit& unit) {
  wave.unit = &unit;
  wave.pending = {};
  unsigned index = sgpr::kApertures;
  for (const u64 base : {dispatch.lds_aperture, dispatch.scratch_aperture}) {
    wave.write(index, base);
    wave.write(index + 2, base | 0xffffffff);
    index += 4;
  }
}

void check_state(const Dispatch& dispatch, const WorkgroupState& state, const ComputeUnit& unit,
                 unsigned waves) {
  const auto require = [&](bool holds, const char* complaint) {
    const auto [x, y, z] = state.placement.id;
    if (!holds)
      throw ShaderError(ShaderError::Kind::kBadState, dispatch.entry,
                        fmt::format("the saved workgroup {},{},{} {}", x, y, z, complaint));
  };
  require(state.lds.size() == unit.lds_bytes, "has another amount of LDS than its dispatch");
  require(!state.waves.empty(), "has no wave");
  unsigned next_index = 0;
  for (const WaveState* wave : state.waves) {
    require(wave->index < waves, "has a wave whose index is beyond the last");
    require(wave->index >= next_index, "has a wave twice, or its waves out of order");
    require(wave->state != Wave::State::kEnded && wave->state <= Wave::State::kAtBarrier,
            "has a wave that neither runs nor waits");
    require(wave->pc % sizeof(u32) == 0, "has a wave with a misaligned PC");
    require(!wave->mode.has(Mode::kTrapsOnArithmetic),
            "has a wave that traps on arithmetic exceptions, which is not supported");
    next_index = wave->index + 1U;
  }
}

void copy_state(const WaveState& from, Wave& to) {
  const ComputeUnit& unit = *to.unit;
  std::copy_n(from.sgprs, sgpr::kArchitected, to.sgprs);
  to.write(sgpr::kHiddenFlatScratch, from.read<u64>(sgpr::kHiddenFlatScratch));
  to.write(sgpr::kExec, from.exec() & kAllLanes >> (kLanes - unit.lanes));
  to.pc = from.pc;
  to.mode = from.mode;
  to.trap_status = from.trap_status;
  to.scc = from.scc;
  to.state = from.state;
  to.halted = from.halted;
  to.index = from.index;
  to.sync_ticket = from.sync_ticket;
  for (unsigned index = 0; index < row::kFirstTemporary; ++index) {
    if (unit.registers.has(code::kFirstVgpr + index))
      to.rows[index] = from.rows[index];
  }
  // The kernel may go on to use either name of these registers.
  std::copy_n(&from.rows[row::kFirstAgpr], unit.registers.aliased_agprs(),
              &to.rows[unit.registers.first_agpr()]);
}

}  // namespace

unsigned Launcher::launch(const Dispatch& dispatch, const Placement& placement, ComputeUnit& unit,
                          Wave* waves) {
  const unsigned count = configure(dispatch, placement, unit);
  const Shape shape = {placement.size, unit.lanes, Resources(dispatch.rsrc2).work_item_axes};
  if (shape != shape_)
    number_work_items(shape);

  const unsigned items = shape.size[0] * shape.size[1] * shape.size[2];
  for (unsigned index = 0; index < count; ++index) {
    Wave& wave = waves[index];
    attach(wave, dispatch, unit);
    wave.index = index;
    wave.pc = dispatch.entry & ~u64{3};
    wave.mode = initial_mode(dispatch.rsrc1);
    wave.state = Wave::State::kReady;
    wave.halted = false;
    wave.trap_status = 0;
    wave.sync_ticket = 0;
    wave.write(sgpr::kExec,
               kAllLanes >> (kLanes - std::min(shape.lanes, items - index * shape.lanes)));
    set_scalar_registers(wave, dispatch, placement, count);
    std::copy_n(&ids_[index * rows_per_wave_], rows_per_wave_, wave.rows);
  }
  return count;
}

unsigned Launcher::restore(const Dispatch& dispatch, const WorkgroupState& state, ComputeUnit& unit,
                           Wave* waves) const {
  const unsigned count = configure(dispatch, state.placement, unit);
  check_state(dispatch, state, unit, count);
  std::ranges::copy(state.lds, unit.lds);
  for (Wave& wave : std::span(waves, count))
    wave.state = Wave::State::kEnded;
  for (const WaveState* saved : state.waves) {
    attach(waves[saved->index], dispatch, unit);
    copy_state(*saved, waves[saved->index]);
  }
  return count;
}

unsigned Launcher::configure(const Dispatch& dispatch, const Placement& placement,
                             ComputeUnit& unit) const {
  check(dispatch, placement);
  unit.lds_bytes = kfdkit_round_up(dispatch.lds_bytes, target_.facts.emulation->lds_granule_bytes);
  unit.lanes = dispatch.wave32 ? 32 : 64;
  unit.scratch_base = dispatch.scratch_base;
  unit.registers = {target_, dispatch};
  const auto [x, y, z] = placement.size;
  return (x * y * z + unit.lanes - 1) / unit.lanes;
}

void Launcher::check(const Dispatch& dispatch, const Placement& placement) const {
  const auto require = [&](bool holds, std::string_view complaint, auto... values) {
    if (!holds)
      throw ShaderError(ShaderError::Kind::kBadDispatch, dispatch.entry,
                        fmt::format(fmt::runtime(complaint), values...));
  };
  const auto [x, y, z] = placement.size;
  const Resources resources(dispatch.rsrc2);
  require(std::max({x, y, z}) <= kMaxWorkItems && x * y * z - 1 < kMaxWorkItems,
          "a workgroup must have 1 to 1024 work-items");
  require(dispatch.lds_bytes <= max_lds_bytes(), "a workgroup can have at most {} KiB of LDS",
          max_lds_bytes() >> 10);
  require(resources.user_sgprs <= dispatch.user_sgprs.size(),
          "a kernel can have at most 16 user SGPRs");
  require(resources.arithmetic_traps == 0, "traps on arithmetic exceptions are not supported");
  require(!dispatch.wave32 || target_.has(KFDKIT_ISA_WAVE32), "this target has no waves of 32");
}

void Launcher::number_work_items(const Shape& shape) {
  const auto [size, lanes, axes] = shape;
  const bool packed = target_.has(KFDKIT_ISA_PACKED_WORK_ITEM_IDS);
  const unsigned items = size[0] * size[1] * size[2];
  rows_per_wave_ = packed ? 1 : axes;
  ids_.assign((items + lanes - 1) / lanes * rows_per_wave_, Row{});
  for (unsigned item = 0; item < items; ++item) {
    const Dim3 id = {item % size[0], item / size[0] % size[1], item / size[0] / size[1]};
    Row* rows = &ids_[item / lanes * rows_per_wave_];
    for (unsigned axis = 0; axis < axes; ++axis)
      rows[packed ? 0 : axis].lane[item % lanes] |= id[axis] << (packed ? kIdBits * axis : 0);
  }
  shape_ = shape;
}

}  // namespace kfdkit::isa
