// SPDX-License-Identifier: MIT
#include "engine/schedule/occupancy.h"

#include <algorithm>

#include "engine/packets/fields.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

constexpr uint32_t kMaxWorkgroupSize = 1024;
constexpr uint32_t kLdsBytesPerUnit = 64 << 10;

constexpr uint32_t round_up(uint32_t value, uint32_t granule) {
  return (value + granule - 1) / granule * granule;
}

uint32_t lanes(const isa::Dispatch& dispatch) { return dispatch.wave32 ? 32 : 64; }

// From gfx10 on every wave has its own SGPRs, and two compute units can share a workgroup.
bool is_rdna(const vgpu_queue_info& queue) { return queue.gfx_target_version >= 100000; }

// The vector registers that the hardware sets aside for one wave, AGPRs included.
uint32_t allocated_vgprs(const isa::Dispatch& dispatch, const vgpu_queue_info& queue) {
  constexpr uint32_t kGfx90a = 90010;

  const uint32_t blocks = bits(dispatch.rsrc1, 5, 0) + 1;
  if (queue.gfx_target_version == kGfx90a)  // ACCUM_OFFSET may lie beyond what is declared.
    return std::max(blocks * 8, round_up((bits(dispatch.rsrc3, 5, 0) + 1) * 4, 8));
  const uint32_t block = dispatch.wave32 ? 8 : 4;
  return is_rdna(queue) ? round_up(blocks, 2) * block : blocks * block;
}

uint32_t waves_per_simd(const isa::Dispatch& dispatch, const vgpu_queue_info& queue) {
  constexpr uint32_t kSgprsPerSimd = 800;

  const uint32_t vgpr_bytes = allocated_vgprs(dispatch, queue) * lanes(dispatch) * sizeof(uint32_t);
  const uint32_t waves = std::min(queue.waves_per_simd, queue.vgpr_bytes_per_simd / vgpr_bytes);
  if (is_rdna(queue))
    return waves;
  return std::min(waves, kSgprsPerSimd / ((bits(dispatch.rsrc1, 9, 6) + 1) * 8));
}

}  // namespace

uint32_t check_workgroup(const isa::Dispatch& dispatch) {
  const auto [x, y, z] = dispatch.workgroup_size;
  const uint32_t items = std::max({x, y, z}) <= kMaxWorkgroupSize ? x * y * z : 0;
  if (items == 0 || items > kMaxWorkgroupSize)
    throw QueueError(cause::kWorkgroupSize, "a workgroup of {}x{}x{} is not 1 to {} work-items", x,
                     y, z, kMaxWorkgroupSize);
  if (dispatch.lds_bytes > kLdsBytesPerUnit)
    throw QueueError(cause::kLdsSize, "a workgroup asks for {} bytes of LDS, and there are {}",
                     dispatch.lds_bytes, kLdsBytesPerUnit);
  return round_up(items, lanes(dispatch)) / lanes(dispatch);
}

uint32_t count_resident_workgroups(const isa::Dispatch& dispatch, const vgpu_queue_info& queue) {
  constexpr unsigned kWorkgroupProcessorMode = 29;
  constexpr uint32_t kLdsGranule = 512;

  const uint32_t waves = check_workgroup(dispatch);
  // The compute units that one workgroup may spread over.
  const uint32_t units = is_rdna(queue) && bit(dispatch.rsrc1, kWorkgroupProcessorMode) ? 2 : 1;
  const uint32_t room = units * queue.simds_per_cu * waves_per_simd(dispatch, queue);
  if (room < waves)
    throw QueueError(cause::kRegisters,
                     "a workgroup has {} waves of {} vector registers, and only {} of them fit",
                     waves, allocated_vgprs(dispatch, queue), room);

  uint32_t workgroups = room / waves;
  if (dispatch.lds_bytes != 0)
    workgroups =
        std::min(workgroups, units * kLdsBytesPerUnit / round_up(dispatch.lds_bytes, kLdsGranule));
  return workgroups * std::max(queue.enabled_cus / units, 1U);
}

}  // namespace kfdkit::engine
