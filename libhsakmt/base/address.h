// SPDX-License-Identifier: MIT
// Addresses are integers in this library, because most of them are GPU addresses that the CPU never
// dereferences. The "end" of a range is the first address after it.
#pragma once

#include <compare>
#include <cstdint>

namespace hsakmt {

constexpr uint64_t kPageSize = 4096;
constexpr uint64_t kHugePageSize = 2 << 20;
constexpr uint64_t kUserAddressEnd = 1ULL << 47;

constexpr uint64_t align_down(uint64_t value, uint64_t alignment) {
  return value & ~(alignment - 1);
}
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return align_down(value + alignment - 1, alignment);
}

inline uint64_t address_of(const volatile void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

template <class T = void>
T* pointer_to(uint64_t address) {
  return reinterpret_cast<T*>(address);
}

struct Range {
  uint64_t start = 0;
  uint64_t size = 0;

  uint64_t end() const { return start + size; }
  bool contains(uint64_t address) const { return address - start < size; }
  bool contains(Range other) const {
    return contains(other.start) && other.size <= end() - other.start;
  }
  // The whole pages that the range touches.
  Range pages() const {
    const uint64_t first = align_down(start, kPageSize);
    return {first, align_up(end(), kPageSize) - first};
  }
  auto operator<=>(const Range&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

}  // namespace hsakmt
