// SPDX-License-Identifier: MIT
//
// Runs a queue's grids, one at a time. The queue's own thread starts on each, and calls in helpers
// only when the grid proves long enough to repay waking them. Helpers serve this queue alone, since
// a client's page fault can hold a thread for any length of time.
//
// The work is done in shifts. A shift ends on all threads when the grid is done, when one of them
// fails, or when the queue needs a checkpoint. Residents stay where they are from shift to shift.
#pragma once

#include <deque>
#include <exception>

#include "engine/queue/queue.h"
#include "engine/schedule/crew.h"
#include "engine/schedule/worker.h"

namespace kfdkit::engine {

// The host's means of running shader code.
struct Shaders {
  std::function<std::unique_ptr<isa::Core>(uint32_t gfx_target_version, AddressSpace&, isa::Chip&)>
      make_core;
  size_t max_threads = 1;  // For one queue, its own included.
};

class Scheduler {
 public:
  Scheduler(Queue& queue, const Shaders& shaders) : queue_(queue), shaders_(shaders) {}

  // Returns when every workgroup has finished. Whatever it throws, no helper is still running.
  void run(const Grid& grid);

  // The first instruction of the grid that run() threw for, or 0.
  uint64_t unfinished_entry() const { return unfinished_entry_; }

 private:
  Residents residents(const Grid& grid) const;
  template <class BetweenSlices>
  void work(Worker& worker, Launch& launch, BetweenSlices between_slices) noexcept;
  void run_shift(Launch& launch);
  void call_helpers(Launch& launch);

  Queue& queue_;
  const Shaders& shaders_;
  std::unique_ptr<isa::Core> core_;  // Made for the first grid.
  std::deque<Worker> workers_;       // The queue's own, then one for each helper.
  uint64_t unfinished_entry_ = 0;

  size_t helpers_ = 0;  // How many have worked on this grid.
  std::atomic<bool> unfinished_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;  // Written by the thread that sets failed_, read after the shift.
  Crew crew_;
};

}  // namespace kfdkit::engine
