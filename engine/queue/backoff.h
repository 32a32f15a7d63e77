// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace kfdkit::engine {

// Paces a loop that waits for memory to change, and times the wait from its first use.
class Backoff {
 public:
  // Whether the wait is still so young that sleeping would cost more than it saves.
  bool spinning() { return waited() < kSpinTime; }

  // Spins by yielding, because the thread that ends the wait may need this CPU. Later it sleeps for
  // a fixed share of the time already waited, which bounds both the added delay and the CPU time.
  void pause() {
    const Clock::duration time = waited();
    if (time < kSpinTime)
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(std::min<Clock::duration>(time / 8, kLongestSleep));
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::microseconds kSpinTime{300};
  static constexpr std::chrono::milliseconds kLongestSleep{10};

  Clock::duration waited() {
    const Clock::time_point now = Clock::now();
    start_ = std::min(start_, now);
    return now - start_;
  }

  Clock::time_point start_ = Clock::time_point::max();
};

}  // namespace kfdkit::engine
