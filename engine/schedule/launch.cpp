// SPDX-License-Identifier: MIT
#include "engine/schedule/launch.h"

#include <algorithm>

#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

// Nobody lives to see this many finish, and it leaves the counter room to overshoot.
constexpr uint64_t kMaxWorkgroups = uint64_t{1} << 62;

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

uint32_t count_slots(const Grid& grid, uint32_t waves_per_workgroup, const vgpu_queue_info& queue) {
  const uint32_t slots = count_resident_workgroups(grid.dispatch, queue);
  if (grid.dispatch.scratch_bytes_per_wave == 0)
    return slots;
  if (grid.scratch_waves < waves_per_workgroup)
    throw QueueError(cause::kRegisters, "a workgroup has {} waves, but there is scratch for {}",
                     waves_per_workgroup, grid.scratch_waves);
  return std::min(slots, grid.scratch_waves / waves_per_workgroup);
}

}  // namespace

Launch::Launch(const Grid& grid, const vgpu_queue_info& queue)
    : grid_(grid),
      waves_per_workgroup_(check_workgroup(grid.dispatch)),
      slots_(count_slots(grid, waves_per_workgroup_, queue)) {
  for (size_t axis = 0; axis < extent_.size(); ++axis) {
    const uint64_t end = divide_up(grid.size[axis], grid.dispatch.workgroup_size[axis]);
    extent_[axis] = end - std::min<uint64_t>(end, grid.first_workgroup[axis]);
    if (__builtin_mul_overflow(workgroups_, extent_[axis], &workgroups_) ||
        workgroups_ > kMaxWorkgroups)
      workgroups_ = kMaxWorkgroups;
  }
}

uint64_t Launch::unclaimed() const {
  return workgroups_ - std::min(workgroups_, next_workgroup_.load(std::memory_order_relaxed));
}

std::optional<uint32_t> Launch::claim_slot() {
  uint32_t slot = next_slot_.load(std::memory_order_relaxed);
  while (slot < slots_) {
    if (next_slot_.compare_exchange_weak(slot, slot + 1, std::memory_order_relaxed))
      return slot;
  }
  return std::nullopt;
}

// Near the end of the grid a batch would leave other threads idle, and on a small GPU it might hold
// back a workgroup that the resident ones wait for.
Launch::Batch Launch::claim_workgroups(uint64_t wanted) {
  const uint64_t count = std::max<uint64_t>(std::min({wanted, unclaimed() / 64, slots_ / 8UL}), 1);
  const uint64_t first = next_workgroup_.fetch_add(count, std::memory_order_relaxed);
  return {std::min(first, workgroups_), std::min(first + count, workgroups_)};
}

isa::Placement Launch::place(uint64_t index, uint32_t slot) const {
  isa::Placement placement;
  placement.first_scratch_wave = slot * waves_per_workgroup_;
  for (size_t axis = 0; axis < extent_.size(); ++axis) {
    const uint64_t whole = grid_.dispatch.workgroup_size[axis];
    placement.id[axis] = grid_.first_workgroup[axis] + index % extent_[axis];
    placement.size[axis] = std::min(whole, grid_.size[axis] - placement.id[axis] * whole);
    index /= extent_[axis];
  }
  return placement;
}

}  // namespace kfdkit::engine
