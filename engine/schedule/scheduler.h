// SPDX-License-Identifier: MIT
//
// Runs a queue's grids, one at a time. The queue's own thread starts on each grid, and wakes helper
// threads only once the grid has run long enough to make that worthwhile. The helpers serve this
// queue alone, because a page fault in a client's memory can block a thread for any length of time.
//
// All threads stop when the grid is done, when one of them fails, or when the queue needs a
// preemption point. After a short hold they go on with the same resident workgroups. If the queue
// is unloaded instead, the workgroups go to the save area, and run() takes them from there when the
// same packet is executed again.
#pragma once

#include <deque>
#include <exception>

#include "engine/base/thread_pool.h"
#include "engine/queue/queue.h"
#include "engine/schedule/resident_set.h"

namespace kfdkit::engine {

// How this host runs shader code.
struct ShaderConfig {
  std::function<std::unique_ptr<isa::Core>(uint32_t gfx_target_version, AddressSpace&, isa::Chip&)>
      make_core;
  size_t max_threads = 1;  // For one queue, its own thread included.
};

class Scheduler {
 public:
  Scheduler(Queue& queue, const ShaderConfig& config) : queue_(queue), config_(config) {}

  // Returns when every workgroup has finished. If it throws, no helper thread is still running.
  void run(const Grid& grid);
  // Call it when the queue is unloaded. Saves the state that lasts from one grid to the next.
  void unload();

  // The address of the first instruction of the grid for which run() threw, or 0.
  uint64_t unfinished_entry() const { return unfinished_entry_; }

 private:
  void make_core();
  void save(const WorkgroupDispatcher& dispatcher);
  void restore(WorkgroupDispatcher& dispatcher);
  template <class BetweenSlices>
  void work(ResidentSet& residents, WorkgroupDispatcher& dispatcher,
            BetweenSlices between_slices) noexcept;
  void run_until_stopped(WorkgroupDispatcher& dispatcher);
  void add_helpers(uint64_t wanted);

  Queue& queue_;
  const ShaderConfig& config_;
  std::unique_ptr<isa::Core> core_;  // Made for the first grid.
  std::deque<ResidentSet> sets_;     // That of the queue's own thread, then one for each helper.
  uint64_t unfinished_entry_ = 0;

  size_t helpers_ = 0;  // How many helper threads take part in this grid.
  std::atomic<bool> unfinished_ = false;
  std::atomic<bool> reported_ = false;  // The monitor has been told that the grid runs.
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;  // Written by the thread that sets failed_, and read after the join.
  ThreadPool pool_;
};

}  // namespace kfdkit::engine
