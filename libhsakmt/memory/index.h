// SPDX-License-Identifier: MIT
// Finds the allocation that an address belongs to.
//
// Every allocation has an "own" range: the addresses that we chose for it, which overlap no other
// own range. A user pointer also has a "user" range: the bytes that the program registered, which
// may overlap anything. If an address is in ranges of both kinds, the user range wins. Shared
// virtual memory is not in the index.
//
// A pointer query takes no lock and writes nothing. Each page has a 64-bit sum (page_sums.h), and
// each range adds its "mark" to the sums of its pages. A mark holds the address of the allocation's
// record and a count of 1. So if the count in a page's sum is 1, the sum is a single mark and leads
// to the record. Only if several user ranges share a page does a query search a tree, under a mutex
// that is never held across a system call.
//
// Records are reused but never freed, so a stale pointer to one is safe to read. A record's
// generation works like a sequence lock: it is odd while the record is in the index, and a reader
// that sees the same odd number before and after reading has seen one single allocation.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "libhsakmt/memory/address_space.h"
#include "libhsakmt/memory/buffer.h"
#include "libhsakmt/memory/page_sums.h"
#include "libhsakmt/memory/range_tree.h"

namespace hsakmt {

// What an allocation owns. The order of the members makes the buffer be freed before the addresses:
// unmapping the pages under a live user pointer would make the driver stop the process's queues.
struct Backing {
  Addresses addresses;
  Buffer buffer;
  int device_fd = -1;  // the device file through which the CPU maps the buffer, if any
  int protection = PROT_NONE;
  bool withhold_at_fork = false;    // the child of the next fork must not inherit the pages
  std::vector<std::byte> metadata;  // of an imported dma-buf
};

// The record of one allocation: what a pointer query reports, in one cache line. Anyone may read
// it, but only the holder of a LockedAllocation may write it.
struct alignas(64) Allocation {
  Published<uint32_t> generation;
  Published<HSA_POINTER_TYPE> type;
  Published<uint32_t> node;
  Published<uint32_t> flags;
  Published<uint64_t> cpu_address;
  Published<uint64_t> gpu_address;
  Published<uint64_t> size;
  Published<const GpuSet*> registered;
  Published<const GpuSet*> mapped;
  Published<void*> user_data;

  bool is_user() const { return type == HSA_POINTER_REGISTERED_USER; }
  Range user_range() const { return {cpu_address, is_user() ? size : uint64_t{0}}; }
};

// The rest of a record, which pointer queries do not read.
struct AllocationState {
  RankedMutex<Rank::kAllocation> mutex;
  Backing backing GUARDED_BY(mutex);
  uint64_t registrations GUARDED_BY(mutex) = 0;
  uint64_t mappings GUARDED_BY(mutex) = 0;
  Allocation* next_spare = nullptr;  // the index's list of unused records, under the index's mutex
};

// Records fill a page of their own, and their states follow it. Queries thereby touch a quarter as
// many pages, and miss the TLB less often.
struct alignas(kPageSize) RecordBlock {
  static constexpr size_t kRecords = kPageSize / sizeof(Allocation);

  std::array<Allocation, kRecords> records;
  std::array<AllocationState, kRecords> states;
};

inline AllocationState& state_of(const Allocation& record) {
  auto* block = pointer_to<RecordBlock>(align_down(address_of(&record), kPageSize));
  return block->states[&record - block->records.data()];
}

// Holds an allocation's mutex, or is empty. Clang's analysis cannot follow a lock that functions
// return and move, so the type does that job: it is the only way to the guarded members.
class LockedAllocation {
 public:
  LockedAllocation() = default;
  explicit LockedAllocation(Allocation& allocation) NO_THREAD_SAFETY_ANALYSIS
      : allocation_(&allocation) {
    state().mutex.lock();
  }
  LockedAllocation(LockedAllocation&& other) noexcept
      : allocation_(std::exchange(other.allocation_, nullptr)) {}
  ~LockedAllocation() NO_THREAD_SAFETY_ANALYSIS {
    if (allocation_)
      state().mutex.unlock();
  }

  explicit operator bool() const { return allocation_ != nullptr; }
  Allocation& operator*() const { return *allocation_; }
  Allocation* operator->() const { return allocation_; }

  Backing& backing() const NO_THREAD_SAFETY_ANALYSIS { return state().backing; }
  // How many callers have registered, and have mapped, a user pointer. Other kinds of allocation
  // always have 1 and 0.
  uint64_t& registrations() const NO_THREAD_SAFETY_ANALYSIS { return state().registrations; }
  uint64_t& mappings() const NO_THREAD_SAFETY_ANALYSIS { return state().mappings; }

 private:
  AllocationState& state() const { return state_of(*allocation_); }

  Allocation* allocation_ = nullptr;
};

class Index {
 public:
  struct Description {
    HSA_POINTER_TYPE type = HSA_POINTER_ALLOCATED;
    uint32_t node = 0;
    HsaMemFlags flags{};
    Range user;
    const GpuSet* registered = nullptr;
  };

  explicit Index(const GpuSet* none) : none_(none) {}

  // Moves the backing into a new record. If an equal user range is registered already, returns
  // false and leaves the backing with the caller.
  bool insert(const Description& description, Backing& backing);
  // Returns the backing, so that the caller frees it outside the index's mutex.
  Backing remove(LockedAllocation allocation) noexcept;

  // Answers a pointer query. Returns false if the address belongs to no allocation.
  bool describe(uint64_t address, HsaPointerInfo& info) const;

  // The allocation whose own range contains the address.
  LockedAllocation containing(uint64_t address) const;
  // The allocation that begins at this CPU or GPU address. If several user ranges begin there,
  // `size` chooses among them; without a size, none of them is found.
  LockedAllocation starting_at(uint64_t address, uint64_t size = 0) const;
  [[gnu::noinline]] LockedAllocation user_range(Range range) const;
  // All user ranges that begin at this CPU address.
  [[gnu::noinline]] std::vector<Range> user_ranges_at(uint64_t address) const;
  bool any_user_range_at(uint64_t address) const {
    return user_sum(address) != 0 && !user_ranges_at(address).empty();
  }
  // Visits each allocation with its mutex held. Allocations that other threads make during the walk
  // may be missed.
  void for_each(const std::function<void(const LockedAllocation&)>& visit);

 private:
  uint64_t user_sum(uint64_t address) const { return user_count_ ? users_.at(address) : 0; }
  std::optional<bool> try_describe(uint64_t address, HsaPointerInfo& info) const;
  [[gnu::noinline]] bool describe_slowly(uint64_t address, HsaPointerInfo& info) const;
  Allocation* find_own(uint64_t address) const;
  Allocation* find_user(uint64_t address) const;
  Allocation* find_user(Range range) const;
  [[gnu::noinline]] LockedAllocation only_user_range_at(uint64_t address) const;
  RecordBlock* block_at(size_t number);
  Allocation& take_spare() REQUIRES(mutex_);
  void add_spare(Allocation& record) REQUIRES(mutex_);

  const GpuSet* const none_;
  mutable RankedMutex<Rank::kIndex> mutex_;

  // These three are written under mutex_, and read without it.
  PageSums own_;    // the marks of own ranges
  PageSums users_;  // the marks of user ranges
  Published<uint32_t> user_count_;

  RangeTree<RangeWeight::kEnd, Allocation*> user_ranges_ GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<RecordBlock>> blocks_ GUARDED_BY(mutex_);
  Allocation* spare_ GUARDED_BY(mutex_) = nullptr;  // the first unused record
};

}  // namespace hsakmt
