// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

namespace kfdkit::isa {

// Global wave sync: counters that serve the waves of a queue as barriers or semaphores.
class WaveSync {
 public:
  enum class Request { kInitialize, kBarrier, kAcquire, kRelease, kReleaseMany, kReleaseAll };

  // Returns false if the wave has to wait. It then repeats the call until that returns true.
  // `ticket` is the wave's own, and zero between requests. Thread-safe.
  bool serve(Request request, uint32_t resource, uint32_t value, uint64_t& ticket);

 private:
  struct Resource {
    uint32_t counter = 0;
    uint64_t round = 1;  // Waves that wait hold the number of the round in which they came.
  };

  std::mutex mutex_;  // Guards resources_. No other lock is taken under it.
  std::array<Resource, 64> resources_;
};

}  // namespace kfdkit::isa
