// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/topology.h"

#include <cstring>

namespace hsakmt {
namespace {

// Comparing bytes is safe, because the ABI's structures have no padding.
template <class T>
bool same_bytes(const T* a, const T* b, size_t count = 1) {
  return count == 0 || memcmp(static_cast<const void*>(a), b, count * sizeof(T)) == 0;
}

template <class T>
bool same_bytes(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && same_bytes(a.data(), b.data(), a.size());
}

}  // namespace

bool Node::operator==(const Node& other) const {
  return same_bytes(&properties, &other.properties) && same_bytes(banks, other.banks) &&
         same_bytes(caches, other.caches) && same_bytes(links, other.links) && gfx == other.gfx &&
         target == other.target && save_area == other.save_area && numa_node == other.numa_node;
}

bool Topology::operator==(const Topology& other) const {
  return same_bytes(&system, &other.system) && nodes == other.nodes;
}

}  // namespace hsakmt
