// SPDX-License-Identifier: MIT
#include "engine/base/thread_pool.h"

#include <cassert>
#include <system_error>

namespace kfdkit::engine {

ThreadPool::~ThreadPool() {
  const MutexLock lock(mutex_);
  stopping_ = true;
  started_.notify_all();
}

void ThreadPool::grow_to(size_t helpers) {
  while (threads_.size() < helpers) {
    const MutexLock lock(mutex_);
    threads_.emplace_back(&ThreadPool::run_jobs, this, threads_.size(), job_number_);
  }
}

size_t ThreadPool::reserve(size_t wanted) {
  try {
    grow_to(wanted);
    return wanted;
  } catch (const std::system_error&) {
    return threads_.size();
  }
}

void ThreadPool::start(size_t helpers, Job job) {
  grow_to(helpers);

  const MutexLock lock(mutex_);
  assert(busy_ == 0);
  job_ = std::move(job);
  ++job_number_;
  wanted_ = busy_ = helpers;
  started_.notify_all();
}

void ThreadPool::join() {
  const MutexLock lock(mutex_);
  while (busy_ != 0)
    finished_.wait(mutex_);
}

void ThreadPool::run_jobs(size_t helper, uint64_t last_job) {
  for (;;) {
    const Job* job = nullptr;
    {
      const MutexLock lock(mutex_);
      while (!stopping_ && (job_number_ == last_job || helper >= wanted_))
        started_.wait(mutex_);
      if (stopping_)
        return;
      last_job = job_number_;
      job = &job_;
    }
    (*job)(helper);  // Safe without the mutex: start() replaces the job only when busy_ is zero.

    const MutexLock lock(mutex_);
    if (--busy_ == 0)
      finished_.notify_one();
  }
}

}  // namespace kfdkit::engine
