// SPDX-License-Identifier: MIT
#pragma once

#include "engine/queue/queue.h"
#include "engine/schedule/crew.h"

namespace kfdkit::engine {

// Copies GPU memory for one SDMA queue, and shares each large copy with a helper thread.
class Copier {
 public:
  Copier(Queue& queue, bool may_use_helper) : queue_(queue), may_use_helper_(may_use_helper) {}

  // `size` is at most AddressSpace::kContiguous. Whatever it throws, the helper has stopped.
  void copy(uint64_t target, uint64_t source, size_t size);

 private:
  Queue& queue_;
  const bool may_use_helper_;
  Crew crew_;
};

}  // namespace kfdkit::engine
