// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>

#include "common/mutex.h"
#include "engine/isa/core.h"
#include "engine/isa/ir/node.h"

namespace kfdkit::isa {

// Global wave sync: counters that serve the waves of a queue as barriers or semaphores.
class WaveSync {
 public:
  using Request = ir::GlobalSync::Request;

  // Returns false if the wave has to wait. It then repeats the call until that returns true.
  // `ticket` is the wave's own, and zero between requests. Thread-safe.
  bool serve(Request request, uint32_t resource, uint32_t value, uint64_t& ticket);

  GwsState save();
  void load(const GwsState& state);

 private:
  Mutex mutex_;  // No other lock is taken under it.
  GwsState resources_ GUARDED_BY(mutex_);
};

}  // namespace kfdkit::isa
