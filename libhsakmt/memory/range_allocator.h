// SPDX-License-Identifier: MIT
#pragma once

#include <optional>

#include "libhsakmt/base/sync.h"
#include "libhsakmt/memory/range_tree.h"

namespace hsakmt {

// Hands out whole pages from a range, lowest first, in logarithmic time. It only keeps the books.
class RangeAllocator {
 public:
  explicit RangeAllocator(Range range);

  Range range() const { return range_; }

  // The result plus `lead` is a multiple of `alignment`.
  std::optional<uint64_t> take(uint64_t size, uint64_t alignment, uint64_t lead = 0);
  bool take_exactly(Range range);
  void give_back(Range range) noexcept;

 private:
  void cut(Range hole, Range part);

  const Range range_;
  Mutex<Rank::kAddresses> mutex_;
  RangeTree holes_;  // weighed by size; no two touch
};

}  // namespace hsakmt
