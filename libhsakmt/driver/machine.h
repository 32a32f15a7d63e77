// SPDX-License-Identifier: MIT
#pragma once

#include "libhsakmt/base/error.h"
#include "libhsakmt/driver/gpu_set.h"
#include "libhsakmt/driver/render_node.h"
#include "libhsakmt/topology/topology.h"

namespace hsakmt {

struct Gpu {
  uint32_t id = 0;  // the driver's id for the GPU
  uint32_t node = 0;
  const RenderNode* render = nullptr;
  const GpuSet* alone = nullptr;  // the set of this GPU only
  const GpuSet* peers = nullptr;  // the GPUs that can map its VRAM, itself included
};

// One snapshot of the topology, with its GPUs ready for use. A Machine never changes and is never
// freed once Snapshots has handed it out, so calls read it without a lock.
struct Machine {
  Topology topology;
  std::vector<Gpu> gpus;
  const GpuSet* all = nullptr;
  // Whether the GPUs have page tables of their own. That is false if there is no GPU, and for an
  // APU that uses the CPU's page tables through an IOMMU.
  bool discrete = false;
  bool svm = false;  // every GPU has shared virtual memory

  const Node& node(uint32_t id) const {
    if (id >= topology.nodes.size()) {
      fail(HSAKMT_STATUS_INVALID_NODE_UNIT, "there is no node %u, only %zu nodes", id,
           topology.nodes.size());
    }
    return topology.nodes[id];
  }

  const Gpu* find_gpu(uint32_t gpu_id) const {
    for (const Gpu& gpu : gpus) {
      if (gpu.id == gpu_id)
        return &gpu;
    }
    return nullptr;
  }

  // Null for a CPU node.
  const Gpu* gpu_at(uint32_t node_id) const { return find_gpu(node(node_id).gpu_id()); }

  const Gpu& gpu(uint32_t node_id, HSAKMT_STATUS if_cpu) const {
    const Gpu* found = gpu_at(node_id);
    if (!found)
      fail(if_cpu, "node %u is no GPU", node_id);
    return *found;
  }

  // The GPU with an id that the driver has reported. Fails if that GPU is hidden.
  const Gpu& known_gpu(uint32_t gpu_id, HSAKMT_STATUS if_hidden) const {
    const Gpu* found = find_gpu(gpu_id);
    if (!found)
      fail(if_hidden, "the driver names GPU %#x, which this process cannot use", gpu_id);
    return *found;
  }
};

}  // namespace hsakmt
