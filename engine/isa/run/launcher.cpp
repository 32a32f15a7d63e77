// SPDX-License-Identifier: MIT
#include "engine/isa/run/launcher.h"

#include <algorithm>

namespace kfdkit::isa {
namespace {

constexpr u32 kLdsGranule = 512;
constexpr unsigned kIdBits = 10;

constexpr u32 field(u32 value, unsigned last, unsigned first) {
  return value << (31 - last) >> (31 - last + first);
}

// The fields of COMPUTE_PGM_RSRC2.
struct Resources {
  explicit Resources(u32 rsrc2)
      : has_scratch_offset(field(rsrc2, 0, 0)),
        user_sgprs(field(rsrc2, 5, 1)),
        workgroup_ids(field(rsrc2, 9, 7)),
        has_workgroup_info(field(rsrc2, 10, 10)),
        work_item_axes(std::min(field(rsrc2, 12, 11), 2U) + 1),
        arithmetic_traps(field(rsrc2, 30, 24)) {}

  bool has_scratch_offset;
  u32 user_sgprs;
  u32 workgroup_ids;  // A bit for each axis.
  bool has_workgroup_info;
  u32 work_item_axes;
  u32 arithmetic_traps;
};

Mode initial_mode(u32 rsrc1) {
  return {field(rsrc1, 19, 12) | field(rsrc1, 21, 21) * Mode::kDx10Clamp |
          field(rsrc1, 23, 23) * Mode::kIeee | field(rsrc1, 26, 26) * Mode::kHalfSaturates};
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

  unsigned index = sgpr::kApertures;
  for (const u64 base : {dispatch.lds_aperture, dispatch.scratch_aperture}) {
    wave.write(index, base);
    wave.write(index + 2, base | 0xffffffff);
    index += 4;
  }
}

}  // namespace

unsigned Launcher::launch(const Dispatch& dispatch, const Placement& placement, ComputeUnit& unit,
                          Wave* waves) {
  check(dispatch, placement);
  unit.lds_bytes = (dispatch.lds_bytes + kLdsGranule - 1) / kLdsGranule * kLdsGranule;
  unit.lanes = dispatch.wave32 ? 32 : 64;
  unit.scratch_base = dispatch.scratch_base;
  unit.registers = {target_, dispatch};
  const Shape shape = {placement.size, unit.lanes, Resources(dispatch.rsrc2).work_item_axes};
  if (shape != shape_)
    number_work_items(shape);

  const unsigned items = shape.size[0] * shape.size[1] * shape.size[2];
  const unsigned count = (items + shape.lanes - 1) / shape.lanes;
  for (unsigned index = 0; index < count; ++index) {
    Wave& wave = waves[index];
    wave.unit = &unit;
    wave.index = index;
    wave.pc = dispatch.entry & ~u64{3};
    wave.mode = initial_mode(dispatch.rsrc1);
    wave.state = Wave::State::kReady;
    wave.sync_ticket = 0;
    wave.pending = {};
    wave.write(code::kExec,
               kAllLanes >> (kLanes - std::min(shape.lanes, items - index * shape.lanes)));
    set_scalar_registers(wave, dispatch, placement, count);
    std::copy_n(&ids_[index * rows_per_wave_], rows_per_wave_, wave.rows);
  }
  return count;
}

void Launcher::check(const Dispatch& dispatch, const Placement& placement) const {
  const auto require = [&](bool holds, const char* complaint) {
    if (!holds)
      throw ShaderError(ShaderError::Kind::kBadDispatch, dispatch.entry, complaint);
  };
  const auto [x, y, z] = placement.size;
  const Resources resources(dispatch.rsrc2);
  require(std::max({x, y, z}) <= kMaxWorkItems && x * y * z - 1 < kMaxWorkItems,
          "a workgroup must have 1 to 1024 work-items");
  require(dispatch.lds_bytes <= kMaxLdsBytes, "a workgroup can have at most 64 KiB of LDS");
  require(resources.user_sgprs <= dispatch.user_sgprs.size(),
          "a kernel can have at most 16 user SGPRs");
  require(resources.arithmetic_traps == 0, "traps on arithmetic exceptions are not supported");
  require(!dispatch.wave32 || target_.has(kWavesOf32), "this target has no waves of 32");
}

void Launcher::number_work_items(const Shape& shape) {
  const auto [size, lanes, axes] = shape;
  const bool packed = target_.has(kCdna2);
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
