// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <mutex>

#include "engine/isa/core.h"

namespace kfdkit::isa {

// Global wave sync: counters that serve the waves of a queue as barriers or semaphores.
class WaveSync {
 public:
  enum class Request { kInitialize, kBarrier, kAcquire, kRelease, kReleaseMany, kReleaseAll };

  // Returns false if the wave has to wait. It then repeats the call until that returns true.
  // `ticket` is the wave's own, and zero between requests. Thread-safe.
  bool serve(Request request, uint32_t resource, uint32_t value, uint64_t& ticket);

  GwsState save();
  void load(const GwsState& state);

 private:
  std::mutex mutex_;  // Guards resources_. No other lock is taken under it.
  GwsState resources_;
};

}  // namespace kfdkit::isa
