// SPDX-License-Identifier: MIT
// Chooses the addresses of allocations. With KFD, user space picks every GPU address. We always
// pick one that we also hold in the CPU's address space, so that one pointer is valid on both.
// There are two modes.
//
// From gfx9 on, a GPU reaches all of a process's addresses, so each allocation is an mmap() of its
// own. We give mmap() a hint from a "window" of addresses that Linux is unlikely to use. That gets
// us alignment and guard pages with one system call, and reserves nothing in advance.
//
// Older GPUs have 40 address bits at most, and the address decides whether they cache an access.
// For them, and with HSA_RESERVE_SVM, we reserve one large range when the first snapshot is taken.
// Its first quarter is for coherent (uncached) memory.
#pragma once

#include <sys/mman.h>

#include <utility>

#include "libhsakmt/base/settings.h"
#include "libhsakmt/memory/range_allocator.h"

namespace hsakmt {

// Owns a range of addresses, its guard pages, and whatever the CPU has mapped there.
class Addresses {
 public:
  enum class Source {
    kOwnMapping,   // an mmap() of its own
    kReservation,  // a part of the reserved range
    kPlaceholder,  // no real addresses: see AddressSpace::take_placeholder()
  };

  Addresses() = default;
  Addresses(Source source, Range range, RangeAllocator* allocator = nullptr, uint64_t guard = 0)
      : source_(source), range_(range), allocator_(allocator), guard_(guard) {}
  Addresses(Addresses&& other) noexcept { swap(other); }
  Addresses& operator=(Addresses other) noexcept {
    swap(other);
    return *this;
  }
  ~Addresses();

  Range range() const { return range_; }
  uint64_t start() const { return range_.start; }
  bool is_placeholder() const { return source_ == Source::kPlaceholder; }
  // The address to give the driver, which takes 0 for a buffer without an address.
  uint64_t gpu_address() const { return is_placeholder() ? 0 : start(); }

 private:
  void swap(Addresses& other) noexcept {
    std::swap(source_, other.source_);
    std::swap(range_, other.range_);
    std::swap(allocator_, other.allocator_);
    std::swap(guard_, other.guard_);
  }

  Source source_ = Source::kOwnMapping;
  Range range_;
  RangeAllocator* allocator_ = nullptr;
  uint64_t guard_ = 0;
};

struct Placement {
  uint64_t size = 0;
  uint64_t alignment = 0;  // 0 chooses an alignment that suits the size
  uint64_t fixed = 0;      // the address, if the caller chooses it
  bool coherent = false;
  int protection = PROT_NONE;  // with any other value, the range gets zeroed anonymous pages
};

class AddressSpace {
 public:
  // `reach` is the range that every GPU can address, and `alignment` the strictest that any needs.
  AddressSpace(Range reach, uint64_t alignment, const Settings& settings);

  Range range() const { return range_; }
  Range coherent_range() const { return reserved_ ? coherent_.range() : range_; }
  bool is_reserved() const { return reserved_; }

  // These fail with HSAKMT_STATUS_NO_MEMORY.
  Addresses take(const Placement& placement);
  // A stand-in for the address of a buffer that has none (NoAddress). It lies above the addresses
  // of user space, so it cannot be mistaken for a pointer.
  Addresses take_placeholder(uint64_t size);

 private:
  Addresses take_reserved(const Placement& placement);
  Addresses take_suggested(const Placement& placement, uint64_t alignment);
  Addresses take_anywhere(const Placement& placement, uint64_t alignment) const;

  const uint64_t alignment_;
  const uint64_t max_alignment_;
  const uint64_t guard_;
  const bool reserved_;
  const Range range_;
  RangeAllocator coherent_;  // empty unless reserved
  RangeAllocator general_;   // the rest of the reservation, or the window
  RangeAllocator placeholders_;
};

// These replace the CPU's mapping of addresses that the caller owns: with zeroed anonymous pages,
// or with a buffer that is mapped through a device file.
void map_fresh_pages(Range range, int protection);
void map_device_pages(Range range, int protection, int fd, uint64_t offset);
// Makes the range inaccessible, but keeps its addresses reserved. Returns false if they were lost.
bool clear_pages(Range range) noexcept;

// Reads a byte of each page. That makes the pages present, and makes a bad pointer crash here,
// where it is easier to debug than as a GPU fault.
void touch_pages(Range range);

}  // namespace hsakmt
