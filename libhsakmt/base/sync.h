// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <cassert>
#include <mutex>

namespace hsakmt {

// The lock order. A thread may take only a lock that is listed below all those it holds.
enum class Rank {
  kLifecycle,     // opening, closing and snapshots
  kCounters,      // counter tables and traces
  kEventPage,     // handing the event page to the driver
  kDoorbells,     // mapping doorbell pages
  kQueue,         // one queue's CU mask
  kScratch,       // the scratch ranges
  kSharedStarts,  // deregistrations of user pointers that start together
  kAllocation,    // one allocation
  // These are held across no call to the driver, and no other lock is taken under them.
  kQueueTable,
  kIndex,
  kAddresses,
  kGpuSets,
};

// The unit tests define HSAKMT_CHECK_LOCKS, and then every lock asserts the order.
#ifdef HSAKMT_CHECK_LOCKS
inline thread_local unsigned held_ranks = 0;

template <Rank rank>
class Mutex {
 public:
  void lock() {
    assert(held_ranks < kBit && "a lock was taken out of order");
    mutex_.lock();
    held_ranks |= kBit;
  }
  void unlock() {
    held_ranks &= ~kBit;
    mutex_.unlock();
  }

 private:
  static constexpr unsigned kBit = 1U << static_cast<unsigned>(rank);
  std::mutex mutex_;
};

inline void assert_may_block() {
  assert(held_ranks < 1U << static_cast<unsigned>(Rank::kQueueTable));
}
#else
template <Rank>
using Mutex = std::mutex;

inline void assert_may_block() {}
#endif

// A value that is written under a lock and read without it. On x86 both are plain moves.
template <class T>
class Shared {
 public:
  constexpr Shared() = default;
  operator T() const { return value_.load(std::memory_order_acquire); }
  T operator->() const { return *this; }
  Shared& operator=(T value) {
    value_.store(value, std::memory_order_release);
    return *this;
  }

 private:
  std::atomic<T> value_{};
};

}  // namespace hsakmt
