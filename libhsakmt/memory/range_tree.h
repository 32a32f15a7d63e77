// SPDX-License-Identifier: MIT
// A map from ranges to values, ordered by start and then by size, in which each range also has a
// weight. A search skips all ranges below a given weight in logarithmic time, because each node of
// the tree records the greatest weight in its subtree.
//
// With a range's size as its weight, a search finds the first hole that is large enough. With a
// range's end as its weight, a search finds a range that contains an address.
#pragma once

#include <algorithm>
#include <array>
#include <ext/pb_ds/assoc_container.hpp>
#include <functional>
#include <variant>

#include "libhsakmt/base/address.h"

namespace hsakmt {

enum class RangeWeight { kSize, kEnd };

template <RangeWeight kWeight, class Value = std::monostate>
class RangeTree {
  static uint64_t weight_of(Range range) {
    return kWeight == RangeWeight::kSize ? range.size : range.end();
  }

 public:
  struct Entry {
    Range range;
    Value value = {};

    bool operator<(const Entry& other) const { return range < other.range; }
  };

  // The library spreads each of these over many small functions, which are worth inlining.
  [[gnu::flatten]] void insert(Range range, Value value = {}) { tree_.insert({range, value}); }
  [[gnu::flatten]] void erase(Range range) { tree_.erase({range}); }
  // Changes a range that is in the tree to one that sorts into the same place. Unlike erasing and
  // inserting, this neither allocates nor rebalances.
  void replace(Range range, Range by) noexcept {
    std::array<NodeIterator, kMaxDepth> path;
    size_t depth = 0;
    NodeIterator node = tree_.node_begin();
    while ((*node)->range != range) {
      path[depth++] = node;
      node = range < (*node)->range ? node.get_l_child() : node.get_r_child();
    }
    const_cast<Entry&>(**node).range = by;  // It is const only to protect the tree's order.
    update_greatest_weight<NodeIterator>(node, tree_.node_end());
    while (depth != 0)
      update_greatest_weight<NodeIterator>(path[--depth], tree_.node_end());
  }

  // The first entry at or after `key` that weighs at least `weight`, or null.
  const Entry* first_from(Range key, uint64_t weight = 0) const {
    return search<true>(tree_.node_begin(), key, weight);
  }
  // The last entry at or before `key` that weighs at least `weight`, or null.
  const Entry* last_up_to(Range key, uint64_t weight = 0) const {
    return search<false>(tree_.node_begin(), key, weight);
  }

 private:
  template <class Node>
  static void update_greatest_weight(Node node, Node none) {
    uint64_t greatest = weight_of((*node)->range);
    if (const Node left = node.get_l_child(); left != none)
      greatest = std::max(greatest, left.get_metadata());
    if (const Node right = node.get_r_child(); right != none)
      greatest = std::max(greatest, right.get_metadata());
    // The tree hands out its metadata only as const, even to the policy that maintains it.
    const_cast<uint64_t&>(node.get_metadata()) = greatest;
  }

  // libstdc++'s red-black tree calls this for each node whose subtree has changed.
  template <class ConstNode, class TreeNode, class Compare, class Allocator>
  struct KeepGreatestWeight {
    using metadata_type = uint64_t;

    void operator()(ConstNode node, ConstNode none) const { update_greatest_weight(node, none); }
  };
  using Tree = __gnu_pbds::tree<Entry, __gnu_pbds::null_type, std::less<>, __gnu_pbds::rb_tree_tag,
                                KeepGreatestWeight>;
  using NodeIterator = typename Tree::node_const_iterator;

  // A red-black tree of n entries is at most 2 log2(n + 1) deep, and n is less than 2^48.
  static constexpr size_t kMaxDepth = 96;

  template <bool kForwards>
  const Entry* search(NodeIterator node, Range key, uint64_t weight) const {
    const auto has_enough = [&](NodeIterator subtree) {
      return subtree != tree_.node_end() && subtree.get_metadata() >= weight;
    };
    for (; has_enough(node); node = kForwards ? node.get_r_child() : node.get_l_child()) {
      const Entry& entry = **node;
      if (kForwards ? entry.range < key : entry.range > key)
        continue;
      const auto towards_key = kForwards ? node.get_l_child() : node.get_r_child();
      if (const Entry* nearer =
              has_enough(towards_key) ? search<kForwards>(towards_key, key, weight) : nullptr)
        return nearer;
      if (weight_of(entry.range) >= weight)
        return &entry;
    }
    return nullptr;
  }

  Tree tree_;
};

}  // namespace hsakmt
