// SPDX-License-Identifier: MIT
#pragma once

#include <array>

#include "libhsakmt/base/address.h"
#include "libhsakmt/base/sync.h"

namespace hsakmt {

// A 64-bit sum for each page below 2^48. One thread at a time may add an amount to a range of
// pages, while any thread reads without a lock.
//
// The structure is a four-level radix tree, like a page table. A slot holds what was added to all
// the pages below it, so a range of any size changes few slots, and a page's sum is the sum of the
// slots on its path. A reader sees each addition entirely or not at all, because a range has at
// most one slot on any path. Tables are never freed, which costs 8 KiB for each 2 MiB of addresses
// in which a range ever began or ended.
class PageSums {
 public:
  static constexpr uint64_t kEnd = 1ULL << 48;

  // Adds modulo 2^64. Only the first addition to a range allocates tables and can throw, so adding
  // 0 first makes later additions infallible.
  void add(Range pages, uint64_t amount) { root_.add(kTopShift, pages.start, pages.end(), amount); }

  uint64_t at(uint64_t address) const {
    if (address >= kEnd)
      return 0;
    uint64_t sum = 0;
    const Table* table = &root_;
#pragma GCC unroll 4
    for (int shift = kTopShift; shift >= kPageShift; shift -= kBits) {
      const Slot& slot = table->slots[(address >> shift) % kSlots];
      sum += slot.sum;
      table = slot.below;
      if (!table)
        break;
    }
    return sum;
  }

 private:
  static constexpr int kBits = 9;
  static constexpr int kPageShift = 12;
  static constexpr int kTopShift = kPageShift + 3 * kBits;
  static constexpr uint64_t kSlots = 1 << kBits;

  struct Table;
  struct Slot {
    Published<uint64_t> sum;
    Published<Table*> below;
  };
  struct Table {
    ~Table() {
      for (const Slot& slot : slots)
        delete static_cast<Table*>(slot.below);
    }

    void add(int shift, uint64_t start, uint64_t end, uint64_t amount) {
      const uint64_t span = 1ULL << shift;
      while (start < end) {
        Slot& slot = slots[(start >> shift) % kSlots];
        const uint64_t stop = std::min(align_down(start, span) + span, end);
        if (stop - start == span) {
          slot.sum = slot.sum + amount;
        } else {
          if (!slot.below)
            slot.below = new Table;
          slot.below->add(shift - kBits, start, stop, amount);
        }
        start = stop;
      }
    }

    std::array<Slot, kSlots> slots;
  };

  Table root_;
};

}  // namespace hsakmt
