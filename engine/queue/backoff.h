// SPDX-License-Identifier: MIT
//
// How the engine waits for memory to change. A store raises no event, so the engine has to poll.
//
// With a single CPU, the thread that ends the wait can run only while the engine does not. Yielding
// does not help: a client that answers and then spins keeps the CPU for its whole time slice. So
// the engine takes short sleeps instead, and the timer interrupt gives it the CPU back.
#pragma once

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

namespace kfdkit::engine {

inline bool has_one_cpu() {
  static const bool one = [] {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1;
  }();
  return one;
}

// Linux adds its timer slack, 50 us by default.
inline constexpr std::chrono::microseconds kShortestSleep{10};

// Paces a loop that waits for memory to change, and times the wait from its first use.
class Backoff {
 public:
  // For waves that execute s_sleep. They may exchange data with the client between two sleeps
  // without the engine noticing, so a long wait does not mean that they are idle. On one CPU each
  // sleep delays their next answer, so the sleeps stay short there.
  static Backoff for_waves() {
    Backoff backoff;
    if (has_one_cpu())
      backoff.longest_sleep_ = kSpinTime;
    return backoff;
  }

  void restart() { start_ = Clock::time_point::max(); }

  // Whether the wait is still so short that sleeping would cost more than it saves.
  bool spinning() { return waited() < kSpinTime; }

  // Spins by yielding, because the thread that ends the wait may need this CPU. Later it sleeps for
  // a fixed share of the time already waited, which bounds both the added delay and the CPU time.
  void pause() {
    const Clock::duration time = waited();
    if (time < kSpinTime && !has_one_cpu())
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(
          std::clamp<Clock::duration>(time / 8, kShortestSleep, longest_sleep_));
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::microseconds kSpinTime{300};

  Clock::duration waited() {
    const Clock::time_point now = Clock::now();
    start_ = std::min(start_, now);
    return now - start_;
  }

  Clock::time_point start_ = Clock::time_point::max();
  Clock::duration longest_sleep_ = std::chrono::milliseconds(10);
};

// Shares a single CPU between waves that seem to spin and the client that they may be waiting for.
// The waves keep part of the CPU time, because the shader core can only guess that they do no work.
//
// The client runs only while all of the engine's threads sleep, including those of other queues and
// workers. So every thread wakes at a multiple of the period on the system's clock, which makes
// their sleeps coincide.
class SpinSharing {
 public:
  struct DutyCycle {
    std::chrono::microseconds period;
    std::chrono::microseconds turn;  // The part of each period in which the waves run.
  };
  static constexpr DutyCycle kWhilePolling{std::chrono::microseconds(400),
                                           std::chrono::microseconds(180)};
  static constexpr DutyCycle kWhileWorking{2 * kWhilePolling.period,
                                           std::chrono::microseconds(550)};

  void restart() { turn_start_.reset(); }

  // Sleeps if the waves have used up their part of the period.
  void pause(DutyCycle cycle) {
    if (!has_one_cpu())
      return;
    const Clock::time_point now = Clock::now();
    turn_start_ = turn_start_.value_or(now);
    if (now - *turn_start_ < cycle.turn)
      return;
    const auto periods = (now.time_since_epoch() + kShortestRest) / cycle.period + 1;
    turn_start_ = Clock::time_point(periods * cycle.period);
    std::this_thread::sleep_until(*turn_start_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::microseconds kShortestRest{40};

  std::optional<Clock::time_point> turn_start_;
};

}  // namespace kfdkit::engine
