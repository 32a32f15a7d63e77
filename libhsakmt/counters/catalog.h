// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "libhsakmt/topology/topology.h"

namespace hsakmt {

// The values of HsaCounter::BlockIndex.
// clang-format off
enum Block : uint32_t {
  kCb, kCpc, kCpf, kCpg, kDb, kGds, kGrbm, kGrbmSe, kIa, kMc, kPaSc, kPaSu, kSpi, kSrbm, kSq, kSx,
  kTa, kTca, kTcc, kTcp, kTcs, kTd, kVgt, kWd, kIommu, kBlockCount
};
// clang-format on

struct CounterBlock {
  Block index;
  HSA_UUID id;
  uint32_t slots;  // how many of its counters can run at once
  std::vector<uint32_t> counters;
};

// The blocks of a GPU, and that of an APU's IOMMU. The kernel can read only the IOMMU's counters; a
// program reads the others with packets on a queue.
std::vector<CounterBlock> counter_blocks(const Node& node);

// The value of perf_event_attr::type that selects the IOMMU's counters.
uint32_t iommu_event_type();

}  // namespace hsakmt
