// SPDX-License-Identifier: MIT
// User space chooses every GPU address, and chooses one that it also holds on the CPU.
//
// From gfx9 on a GPU reaches all of a process's addresses, so each allocation is its own mmap().
// We suggest the address, from a window that Linux is unlikely to use: that gives alignment and
// guard pages in one system call, and takes neither address space nor mappings in advance.
//
// Older GPUs reach 40 bits at most, and the address decides whether they cache an access. For them
// (and with HSA_RESERVE_SVM) we reserve a range at the start, whose first quarter is coherent.
#pragma once

#include <sys/mman.h>

#include <utility>

#include "libhsakmt/base/settings.h"
#include "libhsakmt/memory/range_allocator.h"

namespace hsakmt {

// Owns a range of addresses, its guard pages, and whatever the CPU has mapped there.
class Addresses {
 public:
  enum class Source { kOwnMapping, kReservation, kHandle };

  Addresses() = default;
  Addresses(Source source, Range range, RangeAllocator* lender = nullptr, uint64_t guard = 0)
      : source_(source), range_(range), lender_(lender), guard_(guard) {}
  Addresses(Addresses&& other) noexcept { swap(other); }
  Addresses& operator=(Addresses other) noexcept {
    swap(other);
    return *this;
  }
  ~Addresses();

  Range range() const { return range_; }
  uint64_t start() const { return range_.start; }
  bool is_handle() const { return source_ == Source::kHandle; }
  // What to tell the driver.
  uint64_t gpu_address() const { return is_handle() ? 0 : start(); }

 private:
  void swap(Addresses& other) noexcept {
    std::swap(source_, other.source_);
    std::swap(range_, other.range_);
    std::swap(lender_, other.lender_);
    std::swap(guard_, other.guard_);
  }

  Source source_ = Source::kOwnMapping;
  Range range_;
  RangeAllocator* lender_ = nullptr;
  uint64_t guard_ = 0;
};

struct Placement {
  uint64_t size = 0;
  uint64_t alignment = 0;  // 0 leaves it to the size
  uint64_t fixed = 0;      // the address, if the caller chooses it
  bool coherent = false;
  int protection = PROT_NONE;  // anything else fills the range with fresh pages
};

class AddressSpace {
 public:
  // `reach` is what every GPU can address, and `alignment` what all of them need.
  AddressSpace(Range reach, uint64_t alignment, const Settings& settings);

  Range range() const { return range_; }
  Range coherent_range() const { return reserved_ ? coherent_.range() : range_; }
  bool is_reserved() const { return reserved_; }

  // These fail with HSAKMT_STATUS_NO_MEMORY.
  Addresses take(const Placement& placement);
  // A number that names a buffer without an address, and can be no pointer.
  Addresses take_handle(uint64_t size);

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
  RangeAllocator handles_;
};

// These replace what the CPU has at addresses that the caller owns.
void map_fresh_pages(Range range, int protection);
void map_device_pages(Range range, int protection, int fd, uint64_t offset);
// Leaves the addresses held but inaccessible. False if they could not be held.
bool clear_pages(Range range) noexcept;

}  // namespace hsakmt
