// SPDX-License-Identifier: MIT
#include "engine/queue/queue.h"

#include <sys/resource.h>
#include <unistd.h>

#include "engine/queue/gpu_clock.h"

namespace kfdkit::engine {
namespace {

// One for all of a client's queues on a GPU, so that no wave reads an earlier time than another
// has.
constinit GpuClock gpu_clock;

uint64_t to_ticks(uint64_t nanoseconds, uint64_t mhz) {
  return nanoseconds / 1000 * mhz + nanoseconds % 1000 * mhz / 1000;
}

}  // namespace

Queue::Queue(Link& link)
    : link_(link),
      info_(link.info()),
      memory_([&link](uint64_t base, size_t size) { return link.map_window(base, size); }, &link) {
  apply_priority();
}

bool Queue::needs_checkpoint() const {
  const vgpu_queue_status status = link_.status();
  return status.state != VGPU_QUEUE_ACTIVE || status.generation != info_.generation;
}

void Queue::apply_priority() const {
  constexpr int kNormalPriority = 7;
  constexpr int kLargestBoost = 4;

  // The worker's main thread has the client's nice value, and its RLIMIT_NICE stops a larger boost
  // than the client could give itself.
  const int client = getpriority(PRIO_PROCESS, getpid());
  int boost = std::min(static_cast<int>(info_.priority) - kNormalPriority, kLargestBoost);
  while (setpriority(PRIO_PROCESS, 0, client - boost) < 0 && boost > 0)
    --boost;
}

uint64_t Queue::timestamp() const { return gpu_clock.exact() / VGPU_CLOCK_PERIOD_NS; }

uint64_t Queue::clock() const { return gpu_clock.recent() / VGPU_CLOCK_PERIOD_NS; }

uint64_t Queue::shader_clock() const {
  return to_ticks(gpu_clock.recent(), info_.shader_clock_mhz);
}

void Queue::checkpoint(const std::function<Residents()>& residents) {
  for (;;) {
    const vgpu_queue_status status = link_.status();
    if (status.state == VGPU_QUEUE_GONE)
      throw QueueGone();
    if (status.generation != info_.generation) {
      info_ = link_.info();
      apply_priority();
      if ((info_.flags & VGPU_QUEUE_INFO_STALE_WINDOWS) != 0)
        memory_.unmap_windows();
    } else if ((info_.flags & VGPU_QUEUE_INFO_SAVE_WAVES) != 0 &&
               saved_generation_ != info_.generation) {
      saved_generation_ = info_.generation;
      link_.report_saved(save_waves(residents ? residents() : Residents(), info_, memory_));
    } else if (status.state == VGPU_QUEUE_ACTIVE) {
      return;
    } else {
      link_.wait(link_.doorbell(), status.generation);
    }
  }
}

uint64_t Queue::doorbell() {
  const uint64_t value = link_.doorbell();
  checkpoint();
  return value;
}

// With one CPU the client cannot ring while this thread looks. The looks of a few idle queues would
// take nearly all of the CPU from it, so there the driver does the watching from the start.
void Queue::wait_for_doorbell(uint64_t seen) {
  for (Backoff backoff; !has_one_cpu() && backoff.spinning(); backoff.pause()) {
    if (link_.doorbell() != seen || needs_checkpoint())
      return;
  }
  link_.wait(seen, info_.generation);
}

void Queue::wait_until_gone() {
  for (;;)
    link_.wait(doorbell(), info_.generation);
}

}  // namespace kfdkit::engine
