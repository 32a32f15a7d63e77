// SPDX-License-Identifier: MIT
// A map from ranges to values, ordered by start and then by size, in which each range also has a
// weight. A search skips all ranges below a given weight in logarithmic time, because each node of
// the tree records the greatest weight in its subtree.
//
// With a range's size as its weight, a search finds the first hole that is large enough. With a
// range's end as its weight, a search finds a range that contains an address.
#pragma once

#include <algorithm>
#include <ext/pb_ds/assoc_container.hpp>
#include <functional>
#include <variant>

#include "libhsakmt/base/address.h"

namespace hsakmt {

// `kWeight` is &Range::size or &Range::end.
template <auto kWeight, class Value = std::monostate>
class RangeTree {
  static uint64_t weight_of(Range range) { return std::invoke(kWeight, range); }

  // libstdc++'s red-black tree calls this for each node whose subtree has changed.
  template <class ConstNode, class TreeNode, class Compare, class Allocator>
  struct KeepGreatestWeight {
    using metadata_type = uint64_t;

    void operator()(TreeNode node, ConstNode none) const {
      uint64_t greatest = weight_of((*node)->first);
      for (const TreeNode& child : {node.get_l_child(), node.get_r_child()}) {
        if (child != none)
          greatest = std::max(greatest, child.get_metadata());
      }
      // The tree hands out its metadata only as const, even to the policy that maintains it.
      const_cast<uint64_t&>(node.get_metadata()) = greatest;
    }
  };
  using Tree =
      __gnu_pbds::tree<Range, Value, std::less<>, __gnu_pbds::rb_tree_tag, KeepGreatestWeight>;

 public:
  using Entry = typename Tree::value_type;  // a pair of the range and its value

  void insert(Range range, Value value = {}) { tree_.insert({range, value}); }
  void erase(Range range) { tree_.erase(range); }

  // The first entry at or after `key` that weighs at least `weight`, or null.
  const Entry* first_from(Range key, uint64_t weight = 0) const {
    return search<true>(tree_.node_begin(), key, weight);
  }
  // The last entry at or before `key` that weighs at least `weight`, or null.
  const Entry* last_up_to(Range key, uint64_t weight = 0) const {
    return search<false>(tree_.node_begin(), key, weight);
  }

 private:
  template <bool kForwards>
  const Entry* search(typename Tree::node_const_iterator node, Range key, uint64_t weight) const {
    for (; node != tree_.node_end() && node.get_metadata() >= weight;
         node = kForwards ? node.get_r_child() : node.get_l_child()) {
      const Entry& entry = **node;
      if (kForwards ? entry.first < key : entry.first > key)
        continue;
      const auto towards_key = kForwards ? node.get_l_child() : node.get_r_child();
      if (const Entry* nearer = search<kForwards>(towards_key, key, weight))
        return nearer;
      if (weight_of(entry.first) >= weight)
        return &entry;
    }
    return nullptr;
  }

  Tree tree_;
};

}  // namespace hsakmt
