// SPDX-License-Identifier: MIT
#include "engine/schedule/occupancy.h"

#include <algorithm>

#include "engine/base/bits.h"
#include "engine/driver/target.h"
#include "engine/isa/register_counts.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

uint32_t lds_bytes_per_cu(const kfdkit_target& target) { return target.cu->lds_kib * 1024; }

uint32_t waves_per_simd(const isa::Dispatch& dispatch, const kfdkit_target& target) {
  const kfdkit_compute_unit& cu = *target.cu;
  const isa::RegisterCounts registers = isa::count_registers(dispatch, target);
  const uint32_t wave_bytes = registers.vgprs * wave_lanes(dispatch) * sizeof(uint32_t);
  const uint32_t waves = std::min(cu.waves_per_simd, cu.vgpr_kib * 1024 / (cu.simds * wave_bytes));
  const uint32_t sgprs = target.emulation->sgprs_per_simd;
  return sgprs == 0 ? waves : std::min(waves, sgprs / registers.declared_sgprs);
}

}  // namespace

uint32_t check_workgroup(const isa::Dispatch& dispatch, const kfdkit_target& target) {
  const auto [x, y, z] = dispatch.workgroup_size;
  const uint32_t items = std::max({x, y, z}) <= isa::kMaxWorkItems ? x * y * z : 0;
  if (items == 0 || items > isa::kMaxWorkItems)
    throw QueueError(cause::kWorkgroupSize, "a workgroup of {}x{}x{} is not 1 to {} work-items", x,
                     y, z, isa::kMaxWorkItems);
  if (dispatch.lds_bytes > lds_bytes_per_cu(target))
    throw QueueError(cause::kLdsSize, "a workgroup asks for {} bytes of LDS, and there are {}",
                     dispatch.lds_bytes, lds_bytes_per_cu(target));
  return (items + wave_lanes(dispatch) - 1) / wave_lanes(dispatch);
}

uint32_t count_resident_workgroups(const isa::Dispatch& dispatch, const kfdkit_target& target,
                                   uint32_t cus) {
  constexpr unsigned kWorkgroupProcessorMode = 29;

  const uint32_t waves = check_workgroup(dispatch, target);
  // The number of compute units that one workgroup may spread over.
  const uint32_t units = kfdkit_target_has(&target, KFDKIT_WORKGROUP_PROCESSORS) &&
                                 bit(dispatch.rsrc1, kWorkgroupProcessorMode)
                             ? 2
                             : 1;
  const uint32_t room = units * target.cu->simds * waves_per_simd(dispatch, target);
  if (room < waves)
    throw QueueError(cause::kRegisters,
                     "a workgroup has {} waves of {} vector registers, and only {} of them fit",
                     waves, isa::count_registers(dispatch, target).vgprs, room);

  uint32_t workgroups = room / waves;
  if (dispatch.lds_bytes != 0) {
    const uint32_t lds = kfdkit_round_up(dispatch.lds_bytes, target.emulation->lds_granule_bytes);
    workgroups = std::min(workgroups, units * lds_bytes_per_cu(target) / lds);
  }
  return workgroups * std::max(cus / units, 1U);
}

}  // namespace kfdkit::engine
