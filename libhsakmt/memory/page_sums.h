// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <array>
#include <forward_list>

#include "libhsakmt/base/address.h"
#include "libhsakmt/base/sync.h"

namespace hsakmt {

// A 64-bit sum for each page below 2^48. One thread at a time may add an amount to a range of
// pages, while any thread reads without a lock.
//
// The structure is a four-level radix tree, like a page table. A slot holds what was added to all
// the pages below it, so a range of any size changes few slots, and a page's sum is the sum of the
// slots on its path. A reader sees each addition entirely or not at all, because a range has at
// most one slot on any path. But it may see a later addition and miss an earlier one at a higher
// level. Tables are never freed, which costs 8 KiB for each 2 MiB of addresses in which a range
// ever began or ended.
class PageSums {
 public:
  static constexpr uint64_t kEnd = 1ULL << 48;

  PageSums() = default;
  PageSums(PageSums&&) = delete;

  // Adds modulo 2^64. Only the first addition to a range allocates tables and can throw, so adding
  // 0 first makes later additions infallible.
  void add(Range pages, uint64_t amount) {
    add<kTopShift>(root_, pages.start, pages.end(), amount);
  }

  uint64_t at(uint64_t address) const {
    if (address >= kEnd) [[unlikely]]
      return 0;
    uint64_t sum = 0;
    const Table* table = &root_;
#pragma GCC unroll 4
    for (int shift = kTopShift; shift >= kPageShift; shift -= kBits) {
      const size_t slot = (address >> shift) % kSlots;
      sum += table->sums[slot];
      if (shift != kPageShift)
        table = table->below[slot];
    }
    return sum;
  }

 private:
  static constexpr int kBits = 9;
  static constexpr int kPageShift = 12;
  static constexpr int kTopShift = kPageShift + 3 * kBits;
  static constexpr uint64_t kSlots = 1 << kBits;

  struct Table {
    explicit Table(Table* empty) {
      for (Published<Table*>& table : below)
        table = empty;
    }

    std::array<Published<uint64_t>, kSlots> sums;
    std::array<Published<Table*>, kSlots> below;
  };

  template <int kShift>
  void add(Table& table, uint64_t start, uint64_t end, uint64_t amount) {
    constexpr uint64_t kSpan = 1ULL << kShift;
    while (start < end) {
      const size_t slot = (start >> kShift) % kSlots;
      const uint64_t stop = std::min(align_down(start, kSpan) + kSpan, end);
      if (stop - start == kSpan) {
        table.sums[slot] = table.sums[slot] + amount;
      } else if constexpr (kShift != kPageShift) {
        if (table.below[slot] == &empty_)
          table.below[slot] = &tables_.emplace_front(&empty_);
        add<kShift - kBits>(*table.below[slot], start, stop, amount);
      }
      start = stop;
    }
  }

  // Stands for every missing table, so that a reader goes down without testing for one.
  Table empty_{&empty_};
  Table root_{&empty_};
  std::forward_list<Table> tables_;  // all the others
};

}  // namespace hsakmt
