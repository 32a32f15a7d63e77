// SPDX-License-Identifier: MIT
// Finds the allocation that an address belongs to.
//
// Every allocation has "own" addresses, which overlap no others. A user pointer also has a "user"
// range: the program's bytes, which may overlap anything. Where both match an address, the user
// range wins. Shared virtual memory is not in the index.
//
// A lookup takes no lock and writes nothing. Each range adds a mark to its pages, made of its
// record's address and a count of 1, so a page whose count is 1 names its record. Only where user
// ranges share a page does a lookup ask a tree, under a lock that is held across no system call.
//
// Records are reused but never freed, so a stale pointer is safe to read. A record's generation is
// odd while it is in the index; a reader that sees the same odd number before and after has read
// one allocation.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "libhsakmt/memory/address_space.h"
#include "libhsakmt/memory/buffer.h"
#include "libhsakmt/memory/page_sums.h"

namespace hsakmt {

// What an allocation owns. The buffer goes first: unmapping the pages under a live user-pointer
// buffer would make the driver stop the process's queues.
struct Backing {
  Addresses addresses;
  Buffer buffer;
  int device_fd = -1;  // the file through which the CPU maps the buffer, if it does
  int protection = PROT_NONE;
  bool withhold_at_fork = false;    // the child of the next fork must not inherit the pages
  std::vector<std::byte> metadata;  // of an imported dma-buf
};

struct alignas(64) Allocation {
  // What a pointer query reports. It fills one cache line.
  Shared<uint32_t> generation;
  Shared<HSA_POINTER_TYPE> type;
  Shared<uint32_t> node;
  Shared<uint32_t> flags;
  Shared<uint64_t> cpu_address;
  Shared<uint64_t> gpu_address;
  Shared<uint64_t> size;
  Shared<const GpuSet*> registered;
  Shared<const GpuSet*> mapped;
  Shared<void*> user_data;

  Mutex<Rank::kAllocation> mutex;  // guards every write, and reads of what follows
  Backing backing;
  uint64_t registrations = 0;  // these two count only for user ranges
  uint64_t mappings = 0;
  Allocation* next_spare = nullptr;  // under the index's lock

  bool is_user() const { return type == HSA_POINTER_REGISTERED_USER; }
  Range user_range() const { return {cpu_address, is_user() ? size : uint64_t{0}}; }
};

// An allocation whose lock we hold, or nothing.
class Locked {
 public:
  Locked() = default;
  explicit Locked(Allocation& allocation) : allocation_(&allocation) { allocation.mutex.lock(); }
  Locked(Locked&& other) noexcept : allocation_(std::exchange(other.allocation_, nullptr)) {}
  ~Locked() {
    if (allocation_)
      allocation_->mutex.unlock();
  }

  explicit operator bool() const { return allocation_ != nullptr; }
  Allocation& operator*() const { return *allocation_; }
  Allocation* operator->() const { return allocation_; }

 private:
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

  // Takes the backing, unless an equal user range is there already: then it returns false.
  bool insert(const Description& description, Backing& backing);
  // Gives the backing back, to be released when no lock is held.
  Backing remove(Locked allocation) noexcept;

  bool describe(uint64_t address, HsaPointerInfo& info) const;

  // The allocation whose own addresses include this one.
  Locked around(uint64_t address) const;
  // The allocation that begins at this CPU or GPU address. `size` tells apart user ranges that
  // begin together; without it, they are ambiguous and not found.
  Locked named(uint64_t address, uint64_t size = 0) const;
  Locked user_range(Range range) const;
  // All user ranges that begin at this CPU address.
  std::vector<Range> user_ranges_at(uint64_t address) const;
  // Visits each allocation under its lock. One that is made meanwhile may be left out.
  void for_each(const std::function<void(Allocation&)>& visit);

 private:
  Allocation* find_user(uint64_t address) const;
  Locked only_user_range_at(uint64_t address) const;

  const GpuSet* const none_;
  PageSums own_;
  PageSums users_;
  Shared<uint32_t> user_count_;

  mutable Mutex<Rank::kIndex> mutex_;  // guards writes to the above, and all that follows
  RangeTree user_ranges_;              // weighed by end
  std::deque<Allocation> records_;
  Allocation* spare_ = nullptr;
};

}  // namespace hsakmt
