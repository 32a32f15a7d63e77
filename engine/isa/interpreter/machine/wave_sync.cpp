// SPDX-License-Identifier: MIT
#include "engine/isa/interpreter/machine/wave_sync.h"

namespace kfdkit::isa {

bool WaveSync::serve(Request request, uint32_t resource, uint32_t value, uint64_t& ticket) {
  const MutexLock lock(mutex_);
  auto& [round, counter, padding] = resources_[resource % resources_.size()];
  const auto wait_unless = [&, current = round](bool passes) {
    ticket = passes ? 0 : current;
    return passes;
  };
  if (ticket != 0 && ticket != round)
    return wait_unless(true);

  switch (request) {
    case Request::kInitialize:
      counter = value;
      break;
    case Request::kBarrier:  // The counter says how many more waves wait. The last one refills it.
      if (ticket != 0)
        return false;
      if (counter != 0) {
        --counter;
        return wait_unless(false);
      }
      counter = value;
      ++round;
      break;
    case Request::kAcquire:
      if (counter == 0)
        return wait_unless(false);
      --counter;
      break;
    case Request::kRelease:
      ++counter;
      break;
    case Request::kReleaseMany:
      counter += value;
      break;
    case Request::kReleaseAll:
      ++round;
      break;
  }
  return wait_unless(true);
}

GwsState WaveSync::save() {
  const MutexLock lock(mutex_);
  return resources_;
}

void WaveSync::load(const GwsState& state) {
  const MutexLock lock(mutex_);
  resources_ = state;
}

}  // namespace kfdkit::isa
