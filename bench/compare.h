// SPDX-License-Identifier: MIT
//
// Times a GPU's work beside a peer. The two take turns, so that a change in the host's speed
// affects both alike, and each figure is the median of the turns.
#pragma once

#include <cstring>
#include <thread>

#include "bench/timing.h"
#include "tests/kfdtest/support/kfd.h"

namespace kfdkit::test {

using Work = std::function<void()>;

struct Pair {
  double ours;
  double peer;
};

// Returns the seconds that one call of each takes. A turn makes `calls` calls, and sleeps for
// `rest` before each.
inline Pair compare(const Work& ours, const Work& peer, int turns, int calls,
                    milliseconds rest = {}) {
  const auto turn = [&](const Work& work) {
    double total = 0;
    for (int call = 0; call < calls; ++call) {
      std::this_thread::sleep_for(rest);
      total += seconds(work);
    }
    return total / calls;
  };
  turn(ours);  // A warm-up turn takes the page faults.
  turn(peer);
  std::vector<double> our_times, peer_times;
  for (int index = 0; index < turns; ++index) {
    our_times.push_back(turn(ours));
    peer_times.push_back(turn(peer));
  }
  return {median(our_times), median(peer_times)};
}

// The peer of a large copy by the GPU, which the engine spreads over two threads. It copies 2 MiB
// at a time, as SdmaQueue does; on larger blocks memcpy() would switch to non-temporal stores.
inline void copy_on_two_threads(void* target, const void* source, size_t bytes) {
  constexpr size_t kStep = 2 * kMiB;
  const auto copy_every_other_step = [=](size_t first) {
    for (size_t at = first; at < bytes; at += 2 * kStep) {
      std::memcpy(static_cast<char*>(target) + at, static_cast<const char*>(source) + at,
                  std::min(kStep, bytes - at));
    }
  };
  const std::jthread second(copy_every_other_step, kStep);
  copy_every_other_step(0);
}

inline void require(bool done) {
  if (!done)
    throw std::runtime_error("the GPU did not do the work");
}

}  // namespace kfdkit::test
