// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "common/mutex.h"

namespace kfdkit::engine {

// Helper threads that run one job at a time for the thread that owns the pool. They are created
// when first needed, and sleep between jobs. Only the owner may call the pool.
class ThreadPool {
 public:
  using Job = std::function<void(size_t helper)>;  // Must not throw.

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();

  // Tries to have `wanted` threads, and returns how many of them exist. The client's cgroup may
  // allow fewer.
  size_t reserve(size_t wanted);
  // Runs `job` once on each of the first `helpers` threads. The previous job must have been joined.
  void start(size_t helpers, Job job) EXCLUDES(mutex_);
  void join() EXCLUDES(mutex_);

 private:
  void grow_to(size_t helpers) EXCLUDES(mutex_);
  void run_jobs(size_t helper, uint64_t last_job) EXCLUDES(mutex_);

  Mutex mutex_;  // No other lock is taken, and no job runs, while it is held.
  ConditionVariable started_;
  ConditionVariable finished_;
  Job job_ GUARDED_BY(mutex_);
  uint64_t job_number_ GUARDED_BY(mutex_) = 0;
  size_t wanted_ GUARDED_BY(mutex_) = 0;
  size_t busy_ GUARDED_BY(mutex_) = 0;
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest is destroyed.
};

}  // namespace kfdkit::engine
