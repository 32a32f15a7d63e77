// SPDX-License-Identifier: MIT
#pragma once

#include <kfdkit/gpu_targets.h>

#include <atomic>
#include <optional>
#include <set>
#include <vector>

#include "engine/queue/progress.h"
#include "engine/schedule/grid.h"

namespace kfdkit::engine {

// Hands out a running grid's workgroups in order, and the slots in which they can be resident.
// A slot stands for the registers, LDS and scratch memory of one workgroup, and there are as many
// slots as a real GPU would have room for.
class WorkgroupDispatcher {
 public:
  // Throws QueueError if the grid cannot run on `cus` compute units. `grid` must outlive this.
  WorkgroupDispatcher(const Grid& grid, const kfdkit_target& target, uint32_t cus);

  // These are thread-safe.
  const Grid& grid() const { return grid_; }
  // A lower bound on the workgroups that no thread has claimed. Zero only if there are none.
  uint64_t unclaimed() const;
  // A thread keeps a slot until the grid ends.
  std::optional<uint32_t> claim_slot();
  // About `wanted` consecutive workgroups. Empty once none is left.
  WorkgroupRange claim_workgroups(uint64_t wanted);
  isa::Placement place(uint64_t index, uint32_t slot) const;

  // The rest is for preemption, while no other thread runs.
  // Fills all of `progress` but the sizes. `unstarted` has what threads claimed and did not start.
  void save(std::vector<WorkgroupRange> unstarted, GridProgress& progress) const;
  // Continues from what save() wrote. Throws QueueError if that does not fit the grid.
  void restore(const GridProgress& progress);
  // Accounts for a workgroup from the save area, and returns its slot. Fills in its size, which the
  // save area lacks. Throws QueueError unless the workgroup and the slot can have been in use.
  uint32_t adopt(isa::Placement& placement);

 private:
  const Grid& grid_;
  const uint32_t cus_;
  const uint32_t waves_per_workgroup_;
  const uint32_t slots_;
  std::array<uint64_t, 3> extent_ = {};  // In workgroups.
  uint64_t workgroups_ = 1;

  // These are empty unless the grid was restored.
  std::vector<WorkgroupRange> unstarted_;  // Handed out first, each range as a whole.
  std::set<uint64_t> adopted_workgroups_;
  std::set<uint32_t> adopted_slots_;

  alignas(64) std::atomic<uint64_t> next_workgroup_ = 0;
  std::atomic<size_t> next_unstarted_ = 0;
  std::atomic<uint32_t> next_slot_ = 0;
};

}  // namespace kfdkit::engine
