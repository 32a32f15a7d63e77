// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/address_space.h"

#include <algorithm>
#include <bit>
#include <cerrno>

#include "libhsakmt/base/error.h"

namespace hsakmt {
namespace {

constexpr uint64_t kGiB = 1ULL << 30;
constexpr uint64_t kReservationEnd = 1024 * kGiB;
constexpr uint64_t kWindowSize = 256 * kGiB;

void* map_anonymous(Range range, int protection, int flags) {
  assert_may_block();
  flags |= MAP_PRIVATE | MAP_ANONYMOUS | (protection == PROT_NONE ? MAP_NORESERVE : 0);
  return mmap(pointer_to(range.start), range.size, protection, flags, -1, 0);
}

uint64_t mapped_address(void* result, uint64_t size) {
  if (result != MAP_FAILED)
    return address_of(result);
  const int error = errno;
  const char* advice = "";
  if (error == ENOMEM)
    advice = " (check `ulimit -v`, vm.max_map_count and vm.overcommit_memory)";
  else if (error == EEXIST)
    advice = " (the fixed address is in use)";
  fail_errno(HSAKMT_STATUS_NO_MEMORY, error, "cannot map %lu bytes%s", size, advice);
}

void unmap_pages(Range range) {
  if (range.size)
    munmap(pointer_to(range.start), range.size);
}

// Maps the range if its addresses are free. It uses a hint and not MAP_FIXED_NOREPLACE, because
// sanitizers reject some fixed addresses.
bool map_if_free(Range range, int protection) {
  const uint64_t start = mapped_address(map_anonymous(range, protection, 0), range.size);
  if (start != range.start)
    unmap_pages({start, range.size});
  return start == range.start;
}

// Reserves the largest range that it can get, by halving the size until an attempt succeeds.
Range reserve(Range reach) {
  const uint64_t end = std::min(reach.end(), kReservationEnd);
  // Leave the lowest addresses free: a program that is not position-independent has its code and
  // its heap there.
  const uint64_t start = std::max(reach.start, align_down(std::min(4 * kGiB, end / 4), kGiB));
  for (uint64_t size = end - std::min(start, end); size >= kGiB;
       size = align_down(size / 2, kHugePageSize)) {
    try {
      for (Range range{start, size}; range.end() <= end; range.start += size) {
        if (map_if_free(range, PROT_NONE))
          return range;
      }
    } catch (const Error& error) {
      log(Level::kInfo, "%s; trying half of that", error.what());
    }
  }
  fail(HSAKMT_STATUS_ERROR, "cannot reserve 1 GiB of addresses below %#lx: check `ulimit -v`", end);
}

// Linux places new mappings downwards from near the shared libraries, so the window lies well below
// this library.
Range choose_window(Range reach) {
  const uint64_t here = align_down(address_of(&kWindowSize), kHugePageSize);
  const Range window{here - 3 * kWindowSize, kWindowSize};
  return reach.contains(window) ? window : Range{};
}

Range whole_huge_pages(Range range) {
  const uint64_t start = align_up(range.start, kHugePageSize);
  return {start, std::max(start, align_down(range.end(), kHugePageSize)) - start};
}

// Aligns a buffer to its size, within limits. A GPU covers an aligned block with fewer TLB entries.
uint64_t natural_alignment(uint64_t size, uint64_t least, uint64_t most) {
  return std::max(least, std::min(std::bit_floor(size), most));
}

void check_size(uint64_t size, uint64_t alignment) {
  if (size == 0 || size >= kUserAddressEnd || alignment >= kUserAddressEnd)
    fail(HSAKMT_STATUS_NO_MEMORY, "no address space holds %lu bytes at that alignment", size);
}

}  // namespace

Addresses::~Addresses() {
  if (!range_.size)
    return;
  if (source_ == Source::kOwnMapping)
    unmap_pages(range_);
  if (source_ == Source::kReservation && !clear_pages(range_))
    return;
  if (allocator_)
    allocator_->give_back({range_.start, range_.size + guard_});
}

AddressSpace::AddressSpace(Range reach, uint64_t alignment, const Settings& settings)
    : alignment_(alignment),
      max_alignment_(settings.max_alignment),
      guard_(settings.guard_size),
      reserved_(settings.reserve_addresses || reach.end() < kUserAddressEnd ||
                alignment > kPageSize),
      range_(reserved_ ? reserve(whole_huge_pages(reach)) : whole_huge_pages(reach)),
      coherent_({range_.start, reserved_ ? range_.size / 4 : 0}),
      general_(reserved_ ? Range{coherent_.range().end(), range_.size - coherent_.range().size}
                         : choose_window(range_)),
      placeholders_({kUserAddressEnd, kUserAddressEnd}) {}

Addresses AddressSpace::take(const Placement& placement) {
  check_size(placement.size, placement.alignment);
  const Range fixed{placement.fixed, placement.size};
  if (fixed.start && (fixed.start % alignment_ || !range_.contains(fixed)))
    fail(HSAKMT_STATUS_NO_MEMORY, "GPUs cannot use the fixed address %#lx", fixed.start);
  if (reserved_)
    return take_reserved(placement);
  if (fixed.start) {
    mapped_address(map_anonymous(fixed, placement.protection, MAP_FIXED_NOREPLACE), fixed.size);
    return {Addresses::Source::kOwnMapping, fixed};
  }
  const uint64_t least = std::max(placement.alignment, kPageSize);
  return take_suggested(placement, natural_alignment(placement.size, least, max_alignment_));
}

Addresses AddressSpace::take_reserved(const Placement& placement) {
  RangeAllocator& allocator = placement.coherent ? coherent_ : general_;
  const uint64_t size = placement.size;
  std::optional<uint64_t> start;
  if (!placement.fixed) {
    const uint64_t least = std::max(placement.alignment, alignment_);
    // gfx8's TLB works best if the end of a buffer is aligned. So align the end, unless the caller
    // or the GPU requires an alignment of the start.
    start = allocator.take(size + guard_, natural_alignment(size, least, kHugePageSize),
                           least == kPageSize ? size : 0);
  } else if (allocator.take_exactly({placement.fixed, size + guard_})) {
    start = placement.fixed;
  }
  if (!start) {
    fail(HSAKMT_STATUS_NO_MEMORY, "the %lu MiB of reserved addresses have no room for %lu bytes",
         allocator.range().size >> 20, size);
  }
  Addresses addresses(Addresses::Source::kReservation, {*start, size}, &allocator, guard_);
  if (placement.protection != PROT_NONE)
    map_fresh_pages(addresses.range(), placement.protection);
  return addresses;
}

Addresses AddressSpace::take_suggested(const Placement& placement, uint64_t alignment) {
  const auto start = general_.take(placement.size + guard_, alignment);
  if (!start)
    return take_anywhere(placement, alignment);
  const Range range{*start, placement.size};
  try {
    if (map_if_free(range, placement.protection))
      return {Addresses::Source::kOwnMapping, range, &general_, guard_};
  } catch (const Error&) {
    general_.give_back({range.start, range.size + guard_});
    throw;
  }
  // Another mapping is in the way. That part of the window stays taken, so that it is not suggested
  // again.
  return take_anywhere(placement, alignment);
}

// Lets Linux choose the place of a larger mapping, and trims that to an aligned range.
Addresses AddressSpace::take_anywhere(const Placement& placement, uint64_t alignment) const {
  Range padded{0, placement.size + 2 * guard_ + alignment - kPageSize};
  padded.start = mapped_address(map_anonymous(padded, PROT_NONE, 0), placement.size);
  const Range range{align_up(padded.start + guard_, alignment), placement.size};
  unmap_pages({padded.start, range.start - padded.start});
  unmap_pages({range.end(), padded.end() - range.end()});
  Addresses addresses(Addresses::Source::kOwnMapping, range);
  if (placement.protection != PROT_NONE)
    map_fresh_pages(range, placement.protection);
  return addresses;
}

Addresses AddressSpace::take_placeholder(uint64_t size) {
  check_size(size, 0);
  const auto start = placeholders_.take(size, kPageSize);
  if (!start)
    fail(HSAKMT_STATUS_NO_MEMORY, "no handle is left for %lu bytes", size);
  return {Addresses::Source::kPlaceholder, {*start, size}, &placeholders_};
}

void map_fresh_pages(Range range, int protection) {
  mapped_address(map_anonymous(range, protection, MAP_FIXED), range.size);
}

void map_device_pages(Range range, int protection, int fd, uint64_t offset) {
  void* start = pointer_to(range.start);
  mapped_address(
      mmap(start, range.size, protection, MAP_SHARED | MAP_FIXED, fd, static_cast<off_t>(offset)),
      range.size);
  // A child's copy of the mapping would keep the buffer alive after we have freed it.
  madvise(start, range.size, MADV_DONTFORK);
}

bool clear_pages(Range range) noexcept {
  if (map_anonymous(range, PROT_NONE, MAP_FIXED) != MAP_FAILED)
    return true;
  // At the limit vm.max_map_count, Linux refuses even a mapping that replaces another. Unmapping
  // first makes room.
  unmap_pages(range);
  return map_anonymous(range, PROT_NONE, MAP_FIXED_NOREPLACE) != MAP_FAILED;
}

void touch_pages(Range range) {
  for (uint64_t at = range.start; at < range.end(); at = align_up(at + 1, kPageSize))
    static_cast<void>(*pointer_to<const volatile char>(at));
}

}  // namespace hsakmt
