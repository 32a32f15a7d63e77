// SPDX-License-Identifier: MIT
#pragma once

#include <optional>

#include "libhsakmt/base/sync.h"
#include "libhsakmt/memory/range_tree.h"

namespace hsakmt {

// Hands out page-aligned parts of a range of addresses, lowest first, in logarithmic time. It only
// tracks which addresses are free, and maps nothing.
class RangeAllocator {
 public:
  explicit RangeAllocator(Range range);

  Range range() const { return range_; }

  // Returns the start of `size` free bytes, chosen so that start + `lead` is a multiple of
  // `alignment`.
  std::optional<uint64_t> take(uint64_t size, uint64_t alignment, uint64_t lead = 0);
  bool take_exactly(Range range);
  void give_back(Range range) noexcept;

 private:
  void cut(Range hole, Range part) REQUIRES(mutex_);

  const Range range_;
  RankedMutex<Rank::kAddresses> mutex_;
  RangeTree<RangeWeight::kSize> holes_ GUARDED_BY(mutex_);  // the free ranges; no two are adjacent
};

}  // namespace hsakmt
