// SPDX-License-Identifier: MIT
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kfdkit::engine {

// Helper threads that belong to one other thread. They are created when first needed, and sleep
// between jobs.
class Crew {
 public:
  using Job = std::function<void(size_t helper)>;  // Must not throw.

  Crew() = default;
  Crew(const Crew&) = delete;
  ~Crew();

  // Returns how many of the `wanted` helpers there are. The client's cgroup may allow fewer
  // threads.
  size_t hire(size_t wanted);
  // Runs `job` once on each of the first `helpers` threads. The previous job must have been joined.
  void start(size_t helpers, Job job);
  void join();

 private:
  void grow_to(size_t helpers);
  void serve(size_t helper, uint64_t last_job);

  // Guards all below but threads_. A leaf: no other lock is taken, and no job runs, under it.
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  Job job_;
  uint64_t job_number_ = 0;
  size_t wanted_ = 0;
  size_t busy_ = 0;
  bool dismissed_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest is destroyed.
};

}  // namespace kfdkit::engine
