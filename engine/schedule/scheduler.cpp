// SPDX-License-Identifier: MIT
#include "engine/schedule/scheduler.h"

#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

using Clock = std::chrono::steady_clock;

// A few times what it costs to wake a thread and to wait for it.
constexpr std::chrono::microseconds kSoloTime{100};

}  // namespace

void Scheduler::run(const Grid& grid) {
  Launch launch(grid, queue_.info());
  if (!core_) {
    try {
      core_ = shaders_.make_core(queue_.info().gfx_target_version, queue_.memory(), queue_);
    } catch (const std::invalid_argument& error) {
      throw QueueError(cause::kCode, "{}", error.what());
    }
    workers_.emplace_back(*core_);
  }

  unfinished_entry_ = grid.dispatch.entry;
  core_->begin_dispatch();
  helpers_ = 0;
  do {
    queue_.checkpoint([&] { return residents(grid); });
    run_shift(launch);
  } while (unfinished_);

  for (size_t index = 0; index <= helpers_; ++index)
    workers_[index].reset();
  unfinished_entry_ = 0;
}

Residents Scheduler::residents(const Grid& grid) const {
  Residents all = {grid.dispatch, {}};
  for (const Worker& worker : workers_)
    worker.save(all.workgroups);
  return all;
}

template <class BetweenSlices>
void Scheduler::work(Worker& worker, Launch& launch, BetweenSlices between_slices) noexcept {
  try {
    Backoff blocked = Backoff::for_waves();
    SpinSharing sharing;
    do {
      between_slices();
      switch (worker.step(launch)) {
        case Worker::Step::kWorked:
          blocked.restart();
          sharing.restart();
          break;
        case Worker::Step::kWatched:
          blocked.restart();
          sharing.pause(SpinSharing::kWhileWorking);
          break;
        case Worker::Step::kWaited:
          break;
        case Worker::Step::kBlocked:
          blocked.pause();
          break;
        case Worker::Step::kPolling:
          blocked.restart();
          sharing.pause(SpinSharing::kWhilePolling);
          break;
        case Worker::Step::kDone:
          return;
      }
    } while (!failed_.load(std::memory_order_relaxed) && !queue_.needs_checkpoint());
    unfinished_ = true;
  } catch (...) {
    if (!failed_.exchange(true))
      failure_ = std::current_exception();
  }
}

void Scheduler::run_shift(Launch& launch) {
  unfinished_ = false;
  bool called = false;
  const bool divisible = launch.unclaimed() > 1;
  const Clock::time_point start = divisible ? Clock::now() : Clock::time_point();
  // Helpers that hold residents from an earlier shift are needed at once.
  const auto needs_helpers = [&] {
    return helpers_ != 0 ||
           (divisible && launch.unclaimed() != 0 && Clock::now() - start > kSoloTime);
  };
  work(workers_.front(), launch, [&] {
    if (called || !needs_helpers())
      return;
    called = true;
    call_helpers(launch);
  });

  if (called)
    crew_.join();
  if (failed_)
    std::rethrow_exception(failure_);
}

void Scheduler::call_helpers(Launch& launch) {
  const size_t threads = std::clamp<size_t>(queue_.info().enabled_cus, 1, shaders_.max_threads);
  helpers_ = std::max(helpers_, crew_.hire(std::min(threads - 1, launch.unclaimed())));
  while (workers_.size() <= helpers_)
    workers_.emplace_back(*core_);

  crew_.start(helpers_, [this, &launch](size_t helper) {
    queue_.apply_priority();
    work(workers_[helper + 1], launch, [] {});
  });
}

}  // namespace kfdkit::engine
