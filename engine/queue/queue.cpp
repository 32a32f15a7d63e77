// SPDX-License-Identifier: MIT
#include "engine/queue/queue.h"

#include <sys/resource.h>
#include <unistd.h>

#include "engine/queue/gpu_clock.h"

namespace kfdkit::engine {
namespace {

// All of a client's queues on a GPU share this clock, so that no wave reads an earlier time than
// another wave has already read.
constinit GpuClock gpu_clock;

uint64_t to_ticks(uint64_t nanoseconds, uint64_t mhz) {
  return nanoseconds / 1000 * mhz + nanoseconds % 1000 * mhz / 1000;
}

}  // namespace

Queue::Queue(QueueHandle& handle)
    : handle_(handle),
      info_(handle.info()),
      target_(&target_of(info_)),
      memory_([&handle](uint64_t base, size_t size) { return handle.map_window(base, size); },
              &handle) {
  apply_settings();
}

bool Queue::needs_preemption_point() const {
  const vgpu_queue_status status = handle_.status();
  return status.state != VGPU_QUEUE_ACTIVE || status.generation != info_.generation;
}

void Queue::apply_settings() {
  apply_priority();
  if ((info_.flags & VGPU_QUEUE_INFO_STALE_WINDOWS) != 0)
    memory_.unmap_windows();
  if ((info_.flags & VGPU_QUEUE_INFO_STORE_WINDOWS) != 0)
    memory_.use_store_windows();
}

void Queue::apply_priority() const {
  constexpr int kNormalPriority = 7;
  constexpr int kLargestBoost = 4;

  // The worker's main thread has the client's nice value. The worker's RLIMIT_NICE refuses a larger
  // boost than the client could give itself, so smaller ones are tried in turn.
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

void Queue::preemption_point() {
  for (;;) {
    const vgpu_queue_status status = handle_.status();
    if (status.state == VGPU_QUEUE_GONE)
      throw QueueGone();
    if (status.generation != info_.generation) {
      info_ = handle_.info();
      target_ = &target_of(info_);
      apply_settings();
    } else if ((info_.flags & VGPU_QUEUE_INFO_UNLOAD) != 0) {
      throw QueueUnloaded();
    } else if (status.state == VGPU_QUEUE_ACTIVE) {
      return;
    } else {
      handle_.wait(handle_.doorbell(), status.generation);
    }
  }
}

uint64_t Queue::doorbell() {
  const uint64_t value = handle_.doorbell();
  preemption_point();
  return value;
}

// With one CPU the client cannot ring the doorbell while this thread polls it, and a few idle
// queues would take nearly all of the CPU time. So in that case the thread sleeps in the driver at
// once.
void Queue::wait_for_doorbell(uint64_t seen) {
  for (Backoff backoff; !has_one_cpu() && backoff.spinning(); backoff.pause()) {
    if (handle_.doorbell() != seen || needs_preemption_point())
      return;
  }
  handle_.wait(seen, info_.generation);
}

void Queue::idle() {
  for (;;)
    handle_.wait(doorbell(), info_.generation);
}

}  // namespace kfdkit::engine
