// SPDX-License-Identifier: MIT
// The standard mutex, lock and condition variable, with the thread-safety attributes that
// libstdc++'s own lack.
//
//   Mutex mutex_;
//   ConditionVariable job_added_;
//   std::deque<Job> jobs_ GUARDED_BY(mutex_);
//
//   const MutexLock lock(mutex_);
//   while (jobs_.empty())
//     job_added_.wait(mutex_);
#pragma once

#include <condition_variable>
#include <mutex>

#include "common/thread_annotations.h"

namespace kfdkit {

class CAPABILITY("mutex") Mutex {
 public:
  void lock() ACQUIRE() { mutex_.lock(); }
  void unlock() RELEASE() { mutex_.unlock(); }

 private:
  friend class ConditionVariable;
  std::mutex mutex_;
};

// Holds a mutex until the end of the scope. `M` is Mutex, or another class marked CAPABILITY.
template <class M>
class SCOPED_CAPABILITY MutexLock {
 public:
  explicit MutexLock(M& mutex) ACQUIRE(mutex) : mutex_(mutex) { mutex.lock(); }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() RELEASE() { mutex_.unlock(); }

 private:
  M& mutex_;
};

class ConditionVariable {
 public:
  // Releases the mutex while it sleeps, and may wake spuriously: call it in a loop. There is no
  // form with a predicate, because the analysis cannot tell that a lambda runs under the mutex.
  void wait(Mutex& mutex) REQUIRES(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    condition_.wait(lock);
    lock.release();  // The caller still owns the mutex.
  }
  void notify_one() { condition_.notify_one(); }
  void notify_all() { condition_.notify_all(); }

 private:
  std::condition_variable condition_;
};

}  // namespace kfdkit
