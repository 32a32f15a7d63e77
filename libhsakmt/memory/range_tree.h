// SPDX-License-Identifier: MIT
#pragma once

#include <memory>

#include "libhsakmt/base/address.h"

namespace hsakmt {

// A set of ranges, ordered by start and then by size. Each has a weight, and a search can pass over
// all lighter ones in logarithmic time. With ends as weights this finds overlapping intervals, and
// with sizes it finds the first hole that is large enough.
class RangeTree {
 public:
  struct Entry {
    Range range;
    uint64_t weight = 0;
    void* value = nullptr;
  };

  // The range must be new.
  void insert(const Entry& entry);
  // The range must be present.
  void erase(Range range);
  // The same, and `entry` must sort into the same place. This cannot fail.
  void replace(Range range, const Entry& entry);

  // The nearest entry at or after, or at or before, `key` that weighs at least `weight`.
  const Entry* first_from(Range key, uint64_t weight = 0) const;
  const Entry* last_up_to(Range key, uint64_t weight = 0) const;

  // It is a treap: a search tree by range, and a heap by a random priority.
  struct Node;
  using Link = std::unique_ptr<Node>;
  struct Node {
    Entry entry;
    uint64_t heaviest = 0;  // in this subtree
    uint64_t priority = 0;
    Link children[2];
  };

 private:
  Link root_;
  uint64_t random_ = 1;
};

}  // namespace hsakmt
