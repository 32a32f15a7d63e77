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

Queue::Queue(QueueHandle& handle, Monitor& monitor)
    : handle_(handle),
      monitor_(monitor),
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
      handle_.wait(handle_.doorbell(), status.generation, 0);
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
//
// A store to the write pointer wakes nobody, so the thread has to look for a forgotten doorbell by
// itself. It does so at intervals that double, which costs an idle queue next to nothing.
void Queue::wait_for_doorbell(uint64_t seen, bool for_rest_of_packet) {
  constexpr uint32_t kFirstLookMs = 250;
  constexpr uint32_t kSecondLookMs = 500;  // A suspicious state that lasts this long is a mistake.

  for (Backoff backoff; !has_one_cpu() && backoff.spinning(); backoff.pause()) {
    if (handle_.doorbell() != seen || needs_preemption_point())
      return;
  }
  uint32_t timeout =
      monitor_.has_warned() || info_.format == VGPU_QUEUE_SDMA_JOBS ? 0 : kFirstLookMs;
  for (std::optional<QueuePointers> earlier; handle_.wait(seen, info_.generation, timeout);) {
    std::optional<QueuePointers> now = read_pointers(seen, true);
    if (now)
      now->awaits_rest = for_rest_of_packet;
    const DoorbellMistake mistake = now ? find_mistake(*now) : DoorbellMistake::kNone;
    if (mistake == DoorbellMistake::kNone) {
      timeout = std::min(timeout, UINT32_MAX / 2) * 2;
    } else if (now != earlier) {
      timeout = kSecondLookMs;
    } else {
      monitor_.warn(info_, explain(mistake, *now));
      timeout = 0;
    }
    earlier = now;
  }
}

void Queue::check_doorbell(uint64_t doorbell) {
  if (monitor_.has_warned())
    return;
  if (const std::optional<QueuePointers> now = read_pointers(doorbell, false)) {
    if (const DoorbellMistake mistake = find_mistake(*now); is_certain(mistake))
      monitor_.warn(info_, explain(mistake, *now));
  }
}

// Returns nothing after a fault: a check must not stop a queue that would otherwise have run.
std::optional<QueuePointers> Queue::read_pointers(uint64_t doorbell, bool asleep) try {
  using enum QueuePointers::Format;
  constexpr uint64_t kAqlPacketBytes = 64;
  constexpr uint8_t kInvalidAqlType = 1;

  QueuePointers now = {.format = info_.format == VGPU_QUEUE_AQL   ? kAql
                                 : info_.format == VGPU_QUEUE_PM4 ? kPm4
                                                                  : kSdma,
                       .ring_bytes = info_.ring_bytes,
                       .narrow = !kfdkit_target_has(target_, KFDKIT_WIDE_DOORBELLS)};
  if (doorbell != VGPU_DOORBELL_UNRUNG)
    now.doorbell = doorbell;
  const auto load = [&](uint64_t address) -> uint64_t {
    return now.narrow && now.format != kAql ? memory_.load_acquire<uint32_t>(address)
                                            : memory_.load_acquire<uint64_t>(address);
  };
  if (now.narrow || now.format == kAql)
    now.read = load(info_.read_pointer_address);
  now.write = load(info_.write_pointer_address);
  if (asleep && now.format == kAql && now.write > now.read) {
    const uint64_t slot = info_.ring_address + now.read * kAqlPacketBytes % info_.ring_bytes;
    now.ignores_valid_packet = memory_.load_acquire<uint8_t>(slot) != kInvalidAqlType;
  }
  return now;
} catch (const MemoryFault&) {
  return std::nullopt;
}

void Queue::idle() {
  for (;;)
    handle_.wait(doorbell(), info_.generation, 0);
}

}  // namespace kfdkit::engine
