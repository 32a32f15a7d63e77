// SPDX-License-Identifier: MIT
#include "engine/queue/gpu_clock.h"

#include <x86intrin.h>

#include <algorithm>
#include <ctime>

namespace kfdkit::engine {

uint64_t GpuClock::exact() {
  timespec time = {};
  clock_gettime(CLOCK_BOOTTIME, &time);
  const uint64_t now = time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;

  uint64_t latest = latest_.load(std::memory_order_relaxed);
  while (latest < now && !latest_.compare_exchange_weak(latest, now, std::memory_order_relaxed)) {
  }
  return std::max(latest, now);
}

uint64_t GpuClock::recent() {
  constexpr uint64_t kReusesPerCost = 4;
  constexpr uint64_t kLongestReuse = 100'000;  // About 40 µs.

  const uint64_t before = __rdtsc();
  // The subtraction is unsigned, so the reading also counts as stale on a CPU whose time stamp
  // counter is far behind.
  if (stale_at_.load(std::memory_order_relaxed) - before <= kLongestReuse)
    return latest_.fetch_add(1, std::memory_order_relaxed) + 1;

  const uint64_t now = exact();
  const uint64_t after = __rdtsc();
  stale_at_.store(after + std::min(kReusesPerCost * (after - before), kLongestReuse),
                  std::memory_order_relaxed);
  return now;
}

}  // namespace kfdkit::engine
