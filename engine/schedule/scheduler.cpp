// SPDX-License-Identifier: MIT
#include "engine/schedule/scheduler.h"

#include "engine/queue/queue_error.h"
#include "engine/schedule/save_area.h"

namespace kfdkit::engine {
namespace {

using Clock = std::chrono::steady_clock;

// How long the queue's thread runs a grid alone: a few times the cost of waking and joining a
// helper.
constexpr std::chrono::microseconds kSoloTime{100};

// Reading the clock is a system call under User-Mode Linux.
constexpr unsigned kSlicesPerLookAtClock = 16;

}  // namespace

void Scheduler::run(const Grid& grid) {
  const GridProgress& saved = queue_.progress().grid;
  WorkgroupDispatcher dispatcher(
      grid, queue_.target(), saved.preempted != 0 ? saved.enabled_cus : queue_.info().enabled_cus);
  if (!core_)
    make_core();

  unfinished_entry_ = grid.dispatch.entry;
  core_->begin_dispatch();
  helpers_ = 0;
  reported_.store(false, std::memory_order_relaxed);
  if (saved.preempted != 0)
    restore(dispatcher);
  try {
    do {
      queue_.preemption_point();
      run_until_stopped(dispatcher);
    } while (unfinished_);
  } catch (const QueueUnloaded&) {
    save(dispatcher);
    throw;
  }

  for (size_t index = 0; index <= helpers_; ++index)
    sets_[index].reset();
  unfinished_entry_ = 0;
  queue_.monitor().clear_report();
}

void Scheduler::unload() {
  QueueProgress& progress = queue_.progress();
  if (core_)
    progress.gws = core_->save_gws();
  if (queue_.info().save_area_address != 0)
    write_save_area_header(progress.grid.preempted != 0 ? progress.grid.sizes : SavedSizes(),
                           queue_.info(), queue_.memory());
}

void Scheduler::make_core() {
  try {
    core_ = config_.make_core(queue_.info().gfx_target_version, queue_.memory(), queue_);
  } catch (const std::invalid_argument& error) {
    throw QueueError(cause::kCode, "{}", error.what());
  }
  core_->load_gws(queue_.progress().gws);
  sets_.emplace_back(*core_);
}

void Scheduler::save(const WorkgroupDispatcher& dispatcher) {
  std::vector<isa::WorkgroupState> workgroups;
  std::vector<WorkgroupRange> unstarted;
  unstarted.reserve(sets_.size());
  for (ResidentSet& residents : sets_)
    unstarted.push_back(residents.save(workgroups));

  GridProgress& progress = queue_.progress().grid;
  dispatcher.save(std::move(unstarted), progress);
  progress.sizes = write_waves(workgroups, dispatcher.grid(), queue_.info(), queue_.memory());
}

// The saved workgroups are dealt out to the threads in turn.
void Scheduler::restore(WorkgroupDispatcher& dispatcher) {
  GridProgress& progress = queue_.progress().grid;
  dispatcher.restore(progress);
  size_t count = 0;
  read_waves(progress.sizes, dispatcher.grid(), queue_.info(), queue_.memory(),
             [&](const isa::WorkgroupState& workgroup) {
               add_helpers(count);
               sets_[count++ % (helpers_ + 1)].adopt(dispatcher, workgroup);
             });
  progress.preempted = 0;
}

template <class BetweenSlices>
void Scheduler::work(ResidentSet& residents, WorkgroupDispatcher& dispatcher,
                     BetweenSlices between_slices) noexcept {
  try {
    Backoff blocked = Backoff::for_waves();
    SpinSharing sharing;
    ReportTimer timer;
    unsigned slices = 0;
    do {
      between_slices();
      // Any thread may be the last one that runs, so the first to notice reports the kernel.
      if (++slices % kSlicesPerLookAtClock == 0 && !reported_.load(std::memory_order_relaxed) &&
          timer.is_due() && !reported_.exchange(true))
        queue_.report({VGPU_ACTIVITY_KERNEL, unfinished_entry_, 0,
                       fmt::format("the kernel at {:#x} is running", unfinished_entry_)});
      switch (residents.run_slice(dispatcher)) {
        case ResidentSet::SliceResult::kWorked:
          blocked.restart();
          sharing.restart();
          break;
        case ResidentSet::SliceResult::kWatched:
          blocked.restart();
          sharing.pause(SpinSharing::kWhileWorking);
          break;
        case ResidentSet::SliceResult::kWaited:
          break;
        case ResidentSet::SliceResult::kBlocked:
          blocked.pause();
          break;
        case ResidentSet::SliceResult::kPolling:
          blocked.restart();
          sharing.pause(SpinSharing::kWhilePolling);
          break;
        case ResidentSet::SliceResult::kDone:
          return;
      }
    } while (!failed_.load(std::memory_order_relaxed) && !queue_.needs_preemption_point());
    unfinished_ = true;
  } catch (...) {
    if (!failed_.exchange(true))
      failure_ = std::current_exception();
  }
}

void Scheduler::run_until_stopped(WorkgroupDispatcher& dispatcher) {
  unfinished_ = false;
  bool started = false;
  const bool divisible = dispatcher.unclaimed() > 1;
  const Clock::time_point start = divisible ? Clock::now() : Clock::time_point();
  // Helpers that already have resident workgroups are needed at once.
  const auto needs_helpers = [&] {
    return helpers_ != 0 ||
           (divisible && dispatcher.unclaimed() != 0 && Clock::now() - start > kSoloTime);
  };
  work(sets_.front(), dispatcher, [&] {
    if (started || !needs_helpers())
      return;
    started = true;
    add_helpers(dispatcher.unclaimed());
    pool_.start(helpers_, [this, &dispatcher](size_t helper) {
      queue_.apply_priority();
      work(sets_[helper + 1], dispatcher, [] {});
    });
  });

  if (started)
    pool_.join();
  if (failed_)
    std::rethrow_exception(failure_);
}

// Raises helpers_ towards `wanted`, as far as the CU mask and the host allow.
void Scheduler::add_helpers(uint64_t wanted) {
  const size_t threads = std::clamp<size_t>(queue_.info().enabled_cus, 1,
                                            std::min(config_.max_threads, kMaxThreadsPerQueue));
  helpers_ = std::max(helpers_, pool_.reserve(std::min(threads - 1, wanted)));
  while (sets_.size() <= helpers_)
    sets_.emplace_back(*core_);
}

}  // namespace kfdkit::engine
