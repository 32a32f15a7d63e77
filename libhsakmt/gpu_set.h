// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "libhsakmt/base/sync.h"

namespace hsakmt {

// Some GPUs, in the order of their nodes. A set never changes and never goes away, so a pointer
// query can hand out its array, and two equal sets are the same object.
struct GpuSet {
  std::vector<uint32_t> nodes;
  std::vector<uint32_t> ids;  // the driver's names for the same GPUs

  bool empty() const { return ids.empty(); }
  bool operator<(const GpuSet& other) const {
    return nodes != other.nodes ? nodes < other.nodes : ids < other.ids;
  }
};

class GpuSets {
 public:
  struct Member {
    uint32_t node;
    uint32_t id;
  };

  const GpuSet* none() const { return &none_; }
  const GpuSet* of(std::vector<Member> members);
  const GpuSet* first(const GpuSet* set, size_t count);
  const GpuSet* joined(const GpuSet* a, const GpuSet* b);
  const GpuSet* without(const GpuSet* a, const GpuSet* b);

 private:
  const GpuSet none_{};
  Mutex<Rank::kGpuSets> mutex_;
  std::set<GpuSet> sets_;
};

}  // namespace hsakmt
