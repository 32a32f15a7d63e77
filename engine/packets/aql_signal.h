// SPDX-License-Identifier: MIT
#pragma once

#include "engine/queue/queue.h"

namespace kfdkit::engine {

// An HSA signal in the client's memory. A change wakes the threads that sleep on it.
class AqlSignal {
 public:
  // Throws QueueError for a handle that cannot be a signal's.
  AqlSignal(Queue& queue, uint64_t handle);

  int64_t load();
  void store(int64_t value);
  void decrement();
  void set_times(uint64_t start, uint64_t end);

 private:
  template <class Change>
  void change(Change change);

  Queue& queue_;
  uint64_t address_;
};

}  // namespace kfdkit::engine
