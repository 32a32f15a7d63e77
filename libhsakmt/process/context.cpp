// SPDX-License-Identifier: MIT
#include "libhsakmt/process/context.h"

#include <algorithm>
#include <span>

namespace hsakmt {

const GpuSet* Context::gpus_at(const uint32_t* nodes, uint64_t count) {
  require(nodes && count, "the list of nodes is empty");
  const Machine& machine = held_machine();
  // The two usual lists, one GPU and all GPUs, have ready-made sets that need no lock.
  const GpuSet* gpus = machine.gpu(nodes[0], HSAKMT_STATUS_ERROR).alone;
  if (count == 1)
    return gpus;
  if (std::ranges::equal(std::span(nodes, count), machine.all->nodes))
    return machine.all;
  std::vector<GpuSets::Member> members;
  for (const uint32_t node : std::span(nodes, count))
    members.push_back({node, machine.gpu(node, HSAKMT_STATUS_ERROR).id});
  return sets.of(std::move(members));
}

}  // namespace hsakmt
