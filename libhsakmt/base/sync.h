// SPDX-License-Identifier: MIT
// The library's mutexes, and the order in which they nest.
//
// Two checks keep the locking right. Clang's analysis (`make lint`) checks that data marked
// GUARDED_BY is only used under its mutex. The ThreadSanitizer build of the unit tests defines
// HSAKMT_CHECK_LOCKS, and then every lock() asserts the order.
#pragma once

#include <atomic>
#include <cassert>
#include <mutex>

#include "common/mutex.h"

namespace hsakmt {

using kfdkit::MutexLock;

// The lock order. A thread may take only a mutex that is listed below all those it holds.
enum class Rank {
  kProcess,     // opening, closing and forking
  kSnapshots,   // taking a topology snapshot, and setting up its GPUs
  kCounters,    // counter tables and traces
  kEventPage,   // handing the event page to the driver
  kDoorbells,   // mapping doorbell pages
  kQueue,       // one queue's CU mask
  kScratch,     // the scratch ranges
  kSameStart,   // deregistering user pointers that start at the same address
  kAllocation,  // one allocation
  // The rest are leaves: no ioctl or mmap() is made under them, and no other mutex is taken.
  kQueueTable,
  kIndex,
  kAddresses,
  kGpuSets,
};

#ifdef HSAKMT_CHECK_LOCKS
// A bit for the rank of each mutex that this thread holds.
inline thread_local unsigned held_ranks = 0;

inline void note_lock(Rank rank) {
  const unsigned bit = 1U << static_cast<unsigned>(rank);
  assert(held_ranks < bit && "a mutex was taken out of order");
  held_ranks |= bit;
}
inline void note_unlock(Rank rank) { held_ranks &= ~(1U << static_cast<unsigned>(rank)); }

// Called before each ioctl or mmap(), to assert that no leaf mutex is held.
inline void assert_may_block() {
  assert(held_ranks < 1U << static_cast<unsigned>(Rank::kQueueTable));
}
#else
inline void note_lock(Rank) {}
inline void note_unlock(Rank) {}
inline void assert_may_block() {}
#endif

template <Rank rank>
class CAPABILITY("mutex") RankedMutex {
 public:
  void lock() ACQUIRE() {
    note_lock(rank);
    mutex_.lock();
  }
  void unlock() RELEASE() {
    note_unlock(rank);
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
};

// An atomic value that is read without a lock. Stores release and loads acquire, so a reader also
// sees whatever the writer did before the store. On x86 both are plain moves. There is no atomic
// read-modify-write: `x = x + 1` is only correct if a mutex keeps the writers apart.
template <class T>
class Published {
 public:
  constexpr Published() = default;
  operator T() const { return value_.load(std::memory_order_acquire); }
  T operator->() const { return *this; }
  Published& operator=(T value) {
    value_.store(value, std::memory_order_release);
    return *this;
  }

 private:
  std::atomic<T> value_{};
};

}  // namespace hsakmt
