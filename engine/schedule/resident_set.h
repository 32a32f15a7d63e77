// SPDX-License-Identifier: MIT
//
// The workgroups that are resident on one thread, which runs them in turn.
//
// For most kernels one resident workgroup is enough, and it makes the best use of the host's
// caches. But workgroups may wait for each other, and a workgroup that spins looks just like a slow
// one. So the set may grow in proportion to the time since a workgroup last finished, and every
// other time slice goes to the oldest workgroup. A slow kernel then has a bounded number resident,
// and a kernel that needs all its workgroups at once fills the GPU in linear time.
#pragma once

#include <memory>
#include <vector>

#include "engine/schedule/workgroup_dispatcher.h"

namespace kfdkit::engine {

class alignas(64) ResidentSet {
 public:
  // What happened in one time slice.
  enum class SliceResult {
    kWorked,
    kWatched,  // The workgroup did work, but may also be waiting for memory to change.
    kWaited,   // The workgroup is waiting.
    kBlocked,  // Every resident workgroup waits, and no other workgroup can be admitted.
    kPolling,  // Like kBlocked, but at least one workgroup waits by spinning on memory.
    kDone,     // Nothing is resident, and there is nothing to claim.
  };

  explicit ResidentSet(isa::Core& core) : core_(core) {}

  // Runs one time slice. Between calls of reset(), `dispatcher` must be the same.
  SliceResult run_slice(WorkgroupDispatcher& dispatcher);
  // Forgets the grid, and frees all but one workgroup's registers.
  void reset();

  // Appends the state of each resident workgroup. Returns the workgroups that this thread has
  // claimed and not started.
  WorkgroupRange save(std::vector<isa::WorkgroupState>& workgroups);
  // Makes a saved workgroup resident. Call it before the first run_slice().
  void adopt(WorkgroupDispatcher& dispatcher, isa::WorkgroupState state);

 private:
  struct Entry {
    std::unique_ptr<isa::Workgroup> workgroup;
    uint32_t slot = 0;
  };

  bool admit(WorkgroupDispatcher& dispatcher);
  void add_slot(uint32_t slot);
  size_t choose();

  isa::Core& core_;
  // Resident workgroups come first, the oldest at the front. Then come idle entries that own a
  // slot.
  std::vector<Entry> entries_;
  size_t residents_ = 0;
  size_t entries_with_slot_ = 0;

  // Short workgroups are claimed several at a time, to avoid contention on the shared counter.
  WorkgroupRange claimed_;
  uint64_t claim_size_ = 1;

  uint64_t stall_ = 0;    // Weighted time slices since a workgroup finished.
  uint64_t waiting_ = 0;  // Consecutive time slices that found their workgroup waiting.
  bool polled_ = false;   // In one of those slices the workgroup was polling.
  uint64_t turn_ = 0;
};

}  // namespace kfdkit::engine
