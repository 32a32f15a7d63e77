// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <cstdint>

namespace kfdkit::engine {

// The time behind a GPU's clocks, in nanoseconds of CLOCK_BOOTTIME. It never goes back, whichever
// function and thread reads it.
class GpuClock {
 public:
  uint64_t exact();
  // For waves, which may read it in a loop. The system's clock costs a system call under User-Mode
  // Linux, so a reading is reused for a few times as long as it took to get. Each reuse adds 1 ns.
  uint64_t recent();

 private:
  std::atomic<uint64_t> latest_ = 0;
  std::atomic<uint64_t> stale_at_ = 0;  // In ticks of the CPU's time stamp counter.
};

}  // namespace kfdkit::engine
