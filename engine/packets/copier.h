// SPDX-License-Identifier: MIT
#pragma once

#include "engine/base/thread_pool.h"
#include "engine/queue/queue.h"

namespace kfdkit::engine {

// Copies GPU memory for one SDMA queue, and shares each large copy with a helper thread.
class Copier {
 public:
  Copier(Queue& queue, bool may_use_helper) : queue_(queue), may_use_helper_(may_use_helper) {}

  // `size` is at most AddressSpace::kContiguous. If this throws, the helper thread has stopped.
  void copy(uint64_t target, uint64_t source, size_t size);

 private:
  Queue& queue_;
  const bool may_use_helper_;
  ThreadPool pool_;
};

}  // namespace kfdkit::engine
