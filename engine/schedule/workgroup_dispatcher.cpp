// SPDX-License-Identifier: MIT
#include "engine/schedule/workgroup_dispatcher.h"

#include <algorithm>
#include <cassert>

#include "engine/queue/queue_error.h"
#include "engine/schedule/occupancy.h"

namespace kfdkit::engine {
namespace {

// A larger grid is cut to this size, which it could never finish anyway. The limit leaves the
// counter of claimed workgroups room to overshoot.
constexpr uint64_t kMaxWorkgroups = uint64_t{1} << 62;

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

uint32_t count_slots(const Grid& grid, uint32_t waves_per_workgroup, const kfdkit_target& target,
                     uint32_t cus) {
  const uint32_t slots = count_resident_workgroups(grid.dispatch, target, cus);
  if (grid.dispatch.scratch_bytes_per_wave == 0)
    return slots;
  if (grid.scratch_waves < waves_per_workgroup)
    throw QueueError(cause::kRegisters, "a workgroup has {} waves, but there is scratch for {}",
                     waves_per_workgroup, grid.scratch_waves);
  return std::min(slots, grid.scratch_waves / waves_per_workgroup);
}

}  // namespace

WorkgroupDispatcher::WorkgroupDispatcher(const Grid& grid, const kfdkit_target& target,
                                         uint32_t cus)
    : grid_(grid),
      cus_(cus),
      waves_per_workgroup_(check_workgroup(grid.dispatch, target)),
      slots_(count_slots(grid, waves_per_workgroup_, target, cus)) {
  for (size_t axis = 0; axis < extent_.size(); ++axis) {
    const uint64_t end = divide_up(grid.size[axis], grid.dispatch.workgroup_size[axis]);
    extent_[axis] = end - std::min<uint64_t>(end, grid.first_workgroup[axis]);
    if (__builtin_mul_overflow(workgroups_, extent_[axis], &workgroups_) ||
        workgroups_ > kMaxWorkgroups)
      workgroups_ = kMaxWorkgroups;
  }
}

uint64_t WorkgroupDispatcher::unclaimed() const {
  const size_t ranges = unstarted_.size();
  return workgroups_ - std::min(workgroups_, next_workgroup_.load(std::memory_order_relaxed)) +
         ranges - std::min(ranges, next_unstarted_.load(std::memory_order_relaxed));
}

std::optional<uint32_t> WorkgroupDispatcher::claim_slot() {
  uint32_t slot = next_slot_.load(std::memory_order_relaxed);
  while (slot < slots_) {
    if (next_slot_.compare_exchange_weak(slot, slot + 1, std::memory_order_relaxed) &&
        !adopted_slots_.contains(slot))
      return slot;
  }
  return std::nullopt;
}

WorkgroupRange WorkgroupDispatcher::claim_workgroups(uint64_t wanted) {
  if (next_unstarted_.load(std::memory_order_relaxed) < unstarted_.size()) {
    const size_t index = next_unstarted_.fetch_add(1, std::memory_order_relaxed);
    if (index < unstarted_.size())
      return unstarted_[index];
  }
  // The range is kept short in two cases. Near the end of the grid, a long one would leave other
  // threads idle. On a small GPU, it might hold back a workgroup that the resident ones wait for.
  const uint64_t count = std::max<uint64_t>(std::min({wanted, unclaimed() / 64, slots_ / 8UL}), 1);
  const uint64_t first = next_workgroup_.fetch_add(count, std::memory_order_relaxed);
  return {std::min(first, workgroups_), std::min(first + count, workgroups_)};
}

isa::Placement WorkgroupDispatcher::place(uint64_t index, uint32_t slot) const {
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

void WorkgroupDispatcher::save(std::vector<WorkgroupRange> unstarted,
                               GridProgress& progress) const {
  for (size_t index = next_unstarted_; index < unstarted_.size(); ++index)
    unstarted.push_back(unstarted_[index]);
  std::erase_if(unstarted, std::mem_fn(&WorkgroupRange::empty));
  std::ranges::sort(unstarted, {}, &WorkgroupRange::next);
  // The array has an entry for each thread. That is enough, because a thread holds one range at a
  // time, and threads take all the restored ranges before they claim new workgroups.
  assert(unstarted.size() <= progress.unstarted.size());

  progress = {
      1,  cus_, grid_.dispatch.entry, workgroups_, std::min(workgroups_, next_workgroup_.load()),
      {}, {}};
  std::ranges::copy(unstarted, progress.unstarted.begin());
}

void WorkgroupDispatcher::restore(const GridProgress& progress) {
  if (progress.entry != grid_.dispatch.entry || progress.workgroups != workgroups_)
    throw QueueError(cause::kSavedState, "the dispatch has changed since it was preempted");
  bool valid = progress.next_workgroup <= workgroups_;
  for (const WorkgroupRange& range : progress.unstarted) {
    valid &= range.next <= range.end && range.end <= progress.next_workgroup;
    if (!range.empty())
      unstarted_.push_back(range);
  }
  if (!valid)
    throw QueueError(cause::kSavedState, "the progress of the preempted dispatch is damaged");
  next_workgroup_ = progress.next_workgroup;
}

uint32_t WorkgroupDispatcher::adopt(isa::Placement& placement) {
  const auto require = [&](bool holds, const char* complaint) {
    const auto [x, y, z] = placement.id;
    if (!holds)
      throw QueueError(cause::kSavedState, "the saved workgroup {},{},{} {}", x, y, z, complaint);
  };
  uint64_t index = 0;
  for (size_t axis = extent_.size(); axis-- != 0;) {
    const uint64_t offset = uint64_t{placement.id[axis]} - grid_.first_workgroup[axis];
    require(offset < extent_[axis] && !__builtin_mul_overflow(index, extent_[axis], &index) &&
                !__builtin_add_overflow(index, offset, &index),
            "is outside the grid");
  }
  const auto has_it = [&](const WorkgroupRange& range) {
    return range.next <= index && index < range.end;
  };
  require(index < next_workgroup_ && std::ranges::none_of(unstarted_, has_it), "was never started");
  require(adopted_workgroups_.insert(index).second, "is in the save area twice");

  const uint32_t slot = placement.first_scratch_wave / waves_per_workgroup_;
  require(placement.first_scratch_wave % waves_per_workgroup_ == 0 && slot < slots_ &&
              adopted_slots_.insert(slot).second,
          "has a scratch slot that does not exist, or that another workgroup has");
  placement = place(index, slot);
  return slot;
}

}  // namespace kfdkit::engine
