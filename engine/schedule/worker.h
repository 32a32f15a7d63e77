// SPDX-License-Identifier: MIT
//
// The workgroups that are resident on one thread.
//
// One is enough for most kernels, and kindest to the host's caches. But workgroups may wait for
// each other, openly or by spinning, and a spinning one looks just like a slow one. So the number
// of residents may grow with the time since one last finished, and every other time slice goes to
// the oldest. A slow kernel then keeps a number in proportion to the length of one workgroup, and
// one that is stuck fills the GPU in linear time.
#pragma once

#include <memory>
#include <vector>

#include "engine/schedule/launch.h"

namespace kfdkit::engine {

class alignas(64) Worker {
 public:
  enum class Step {
    kWorked,
    kWatched,  // The workgroup whose turn it was worked, but may be waiting for memory to change.
    kWaited,   // The workgroup whose turn it was is waiting.
    kBlocked,  // Every resident waits, and no other workgroup can join them.
    kPolling,  // The same, but some resident waits by spinning on memory.
    kDone,     // Nothing is resident, and there is nothing to claim.
  };

  explicit Worker(isa::Core& core) : core_(core) {}

  // Runs one time slice. Between calls of reset(), `launch` must be the same.
  Step step(Launch& launch);
  // Forgets the launch, and frees all but one workgroup's registers.
  void reset();
  // Appends the residents.
  void save(std::vector<isa::WorkgroupState>& workgroups) const;

 private:
  struct Seat {
    std::unique_ptr<isa::Workgroup> workgroup;
    uint32_t slot = 0;
  };

  bool admit(Launch& launch);
  size_t choose();

  isa::Core& core_;
  // Residents come first, the oldest at the front. Then come empty seats that have a slot.
  std::vector<Seat> seats_;
  size_t residents_ = 0;
  size_t seats_with_slot_ = 0;

  // Short workgroups are claimed several at a time, or the threads would fight for the counter.
  Launch::Batch batch_;
  uint64_t batch_size_ = 1;

  uint64_t stall_ = 0;    // Weighted time slices since a workgroup finished.
  uint64_t waiting_ = 0;  // Time slices in a row that found their workgroup waiting.
  bool polled_ = false;   // One of those found it polling.
  uint64_t turn_ = 0;
};

}  // namespace kfdkit::engine
