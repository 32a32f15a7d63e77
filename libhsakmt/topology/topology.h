// SPDX-License-Identifier: MIT
// The machine as KFD's sysfs tree describes it. Nodes that the process may not use are left out,
// and the rest are numbered without gaps. "Node id" always means that dense number.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "libhsakmt/topology/chips.h"

namespace hsakmt {

struct Node {
  HsaNodeProperties properties{};
  std::vector<HsaMemoryProperties> banks;
  std::vector<HsaCacheProperties> caches;
  std::vector<HsaIoLinkProperties> links;
  Gfx gfx;  // the real version, whatever an override puts into `properties`
  SaveAreaLayout save_area;
  std::optional<SaveAreaLayout> undersized_save_area;  // to try if the driver refuses that one
  int numa_node = -1;  // Linux's, for memory near this node; -1 where there is no choice

  uint32_t gpu_id() const { return properties.KFDGpuID; }
  bool operator==(const Node& other) const;
};

// The reason for a GPU whose files give EPERM. kfdkit's driver also hides a later GPU in that way.
inline constexpr char kNotInContainer[] =
    "not given to this container or cgroup, or added after the process started";

struct Topology {
  HsaSystemProperties system{};
  std::vector<Node> nodes;
  std::map<uint32_t, std::string> hidden;  // why a node is left out, by its number in sysfs

  bool operator==(const Topology& other) const;
};

enum class Detail {
  kNodes,  // without banks, caches, links and what Linux knows of the CPUs
  kEverything,
};

// Is asked about each GPU node, may complete it, and hides it by returning a reason.
using WhyHidden = std::optional<std::string>;
using AdmitGpu = std::function<WhyHidden(Node&)>;

Topology read_topology(Detail detail, const AdmitGpu& admit);

// The CPU node that a GPU is plugged into.
std::optional<uint32_t> host_of(const Topology& topology, uint32_t gpu_node);

// Links nodes that reach each other through CPUs. Linux does so itself from 6.0 on.
void add_indirect_links(Topology& topology);

// HSA_OVERRIDE_GFX_VERSION and HSA_OVERRIDE_GFX_VERSION_<node id>.
void apply_gfx_overrides(Topology& topology);

}  // namespace hsakmt
