// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "libhsakmt/base/sync.h"

namespace hsakmt {

// A set of GPUs, sorted by node id. Sets are interned: they never change and are never freed, and
// equal sets are the same object. So sets are compared by pointer, and a pointer query can hand out
// a set's array of nodes without copying it.
struct GpuSet {
  std::vector<uint32_t> nodes;
  std::vector<uint32_t> ids;  // the driver's ids of the same GPUs

  bool empty() const { return ids.empty(); }
  bool operator<(const GpuSet& other) const {
    return nodes != other.nodes ? nodes < other.nodes : ids < other.ids;
  }
};

// Interns the sets, and computes with them.
class GpuSets {
 public:
  struct Member {
    uint32_t node;
    uint32_t id;
  };

  const GpuSet* none() const { return &none_; }
  [[gnu::noinline]] const GpuSet* of(std::vector<Member> members);
  // The first `count` members of a set, the union of two sets, and their difference.
  const GpuSet* first(const GpuSet* set, size_t count);
  const GpuSet* joined(const GpuSet* a, const GpuSet* b);
  const GpuSet* without(const GpuSet* a, const GpuSet* b);

 private:
  const GpuSet none_{};
  RankedMutex<Rank::kGpuSets> mutex_;
  std::set<GpuSet> sets_ GUARDED_BY(mutex_);
};

}  // namespace hsakmt
