// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/range_tree.h"

#include <algorithm>

namespace hsakmt {
namespace {

using TreeNode = RangeTree::Node;
using Link = RangeTree::Link;
using Entry = RangeTree::Entry;

constexpr int kLeft = 0;
constexpr int kRight = 1;

int side_of(Range key, const TreeNode& node) { return key > node.entry.range ? kRight : kLeft; }

void reweigh(TreeNode& node) {
  node.heaviest = node.entry.weight;
  for (const Link& child : node.children) {
    if (child)
      node.heaviest = std::max(node.heaviest, child->heaviest);
  }
}

// Puts the child on that side in its parent's place.
void lift(Link& link, int side) {
  Link child = std::move(link->children[side]);
  link->children[side] = std::move(child->children[1 - side]);
  reweigh(*link);
  child->children[1 - side] = std::move(link);
  link = std::move(child);
}

void insert_below(Link& link, Link& node) {
  if (link) {
    const int side = side_of(node->entry.range, *link);
    insert_below(link->children[side], node);
    if (link->children[side]->priority > link->priority)
      lift(link, side);
  } else {
    link = std::move(node);
  }
  reweigh(*link);
}

void erase_below(Link& link, Range key) {
  if (link->entry.range != key) {
    erase_below(link->children[side_of(key, *link)], key);
  } else if (link->children[kLeft] && link->children[kRight]) {
    const int side =
        link->children[kRight]->priority > link->children[kLeft]->priority ? kRight : kLeft;
    lift(link, side);
    erase_below(link->children[1 - side], key);
  } else {
    Link heir = std::move(link->children[link->children[kLeft] ? kLeft : kRight]);
    link = std::move(heir);
    return;
  }
  reweigh(*link);
}

void replace_below(TreeNode& node, Range key, const Entry& entry) {
  if (node.entry.range == key)
    node.entry = entry;
  else
    replace_below(*node.children[side_of(key, node)], key, entry);
  reweigh(node);
}

template <int kOnward>
const Entry* search(const TreeNode* node, Range key, uint64_t weight) {
  for (; node && node->heaviest >= weight; node = node->children[kOnward].get()) {
    const Range range = node->entry.range;
    if (kOnward == kRight ? range < key : range > key)
      continue;
    if (const Entry* nearer = search<kOnward>(node->children[1 - kOnward].get(), key, weight))
      return nearer;
    if (node->entry.weight >= weight)
      return &node->entry;
  }
  return nullptr;
}

}  // namespace

void RangeTree::insert(const Entry& entry) {
  Link node = std::make_unique<TreeNode>();
  random_ ^= random_ << 13;
  random_ ^= random_ >> 7;
  random_ ^= random_ << 17;
  node->entry = entry;
  node->priority = random_;
  insert_below(root_, node);
}

void RangeTree::erase(Range range) { erase_below(root_, range); }

void RangeTree::replace(Range range, const Entry& entry) { replace_below(*root_, range, entry); }

const Entry* RangeTree::first_from(Range key, uint64_t weight) const {
  return search<kRight>(root_.get(), key, weight);
}

const Entry* RangeTree::last_up_to(Range key, uint64_t weight) const {
  return search<kLeft>(root_.get(), key, weight);
}

}  // namespace hsakmt
