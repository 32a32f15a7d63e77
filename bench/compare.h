// SPDX-License-Identifier: MIT
//
// Times a GPU's work beside a peer. The two take turns, so that both meet the same machine, and
// each figure is the median of the turns.
#pragma once

#include <thread>

#include "bench/timing.h"
#include "tests/kfdtest/support/kfd.h"

namespace kfdkit::test {

using Work = std::function<void()>;

struct Pair {
  double ours;
  double peer;
};

// Seconds for one call of each. A turn is `calls` calls, each after `rest`.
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
  turn(ours);  // Pays for the page faults.
  turn(peer);
  std::vector<double> our_times, peer_times;
  for (int index = 0; index < turns; ++index) {
    our_times.push_back(turn(ours));
    peer_times.push_back(turn(peer));
  }
  return {median(our_times), median(peer_times)};
}

inline void require(bool done) {
  if (!done)
    throw std::runtime_error("the GPU did not do the work");
}

}  // namespace kfdkit::test
