// SPDX-License-Identifier: MIT
// The machine as KFD's tree in sysfs describes it: a list of nodes, each a CPU socket, a GPU, or an
// APU that is both. GPUs that the process cannot use are hidden, and the remaining nodes are
// numbered without gaps. "Node id" always means that number, and "number in sysfs" the driver's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libhsakmt/topology/chips.h"

namespace hsakmt {

struct Node {
  HsaNodeProperties properties{};
  std::vector<HsaMemoryProperties> banks;
  std::vector<HsaCacheProperties> caches;
  std::vector<HsaIoLinkProperties> links;
  Gfx gfx;  // the real version, even under an override
  // Null only for a CPU. For an unknown version, this is the target that an override names.
  const kfdkit_target* target = nullptr;
  SaveAreaLayout save_area;
  std::optional<SaveAreaLayout> undersized_save_area;  // to try if the driver refuses `save_area`
  int numa_node = -1;  // Linux's id of the nearest NUMA node; -1 if there is only one

  uint32_t gpu_id() const { return properties.KFDGpuID; }  // the driver's id; 0 for a CPU
  bool has(kfdkit_target_trait trait) const { return target && kfdkit_target_has(target, trait); }
  bool operator==(const Node& other) const;
};

struct Topology {
  HsaSystemProperties system{};
  std::vector<Node> nodes;                 // by node id
  std::map<uint32_t, std::string> hidden;  // why each hidden GPU is hidden, by its number in sysfs

  bool operator==(const Topology& other) const;
};

}  // namespace hsakmt
