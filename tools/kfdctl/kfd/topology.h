// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/kfdctl/base/file_set.h"
#include "tools/kfdctl/gpu/pci_address.h"
#include "tools/kfdctl/gpu/target.h"

namespace kfdctl {

// Paths relative to a machine's root folder.
constexpr const char* kKfdSysfs = "sys/class/kfd/kfd";
constexpr const char* kKfdNodes = "sys/class/kfd/kfd/topology/nodes";
constexpr const char* kAtomicsSysfs = "sys/kernel/kfd_atomics";

struct NodeLink {
  uint64_t to = 0;
  bool direct = false;
  std::string type;
  uint64_t weight = 0;
  uint64_t max_megabytes_per_second = 0;  // 0 if unknown
  bool atomics = false;
};

// A CPU or a GPU in KFD's topology.
struct TopologyNode {
  uint64_t id = 0;
  bool hidden = false;  // by a device cgroup; nothing else is known then
  uint64_t gpu_id = 0;  // 0 for a CPU
  std::string name;
  uint64_t memory_bytes = 0;
  std::map<std::string, uint64_t> properties;
  std::vector<NodeLink> links;

  // The value of a property, or 0 if the driver is too old to report it.
  uint64_t property(const std::string& key) const;
  // The GPU's target. Linux before 5.15 does not report it, so it then comes from the PCI id. Its
  // version is 0 if it is unknown.
  Gfx gfx() const;
  std::string target_name() const;
  PciAddress address() const;
  uint64_t compute_units() const;
  std::string render_node() const;
};

using Topology = std::vector<TopologyNode>;
using NodeList = std::vector<const TopologyNode*>;

void require_kfd(const fs::path& root);
void copy_topology(const fs::path& root, FileSet& files);
Topology parse_topology(const FileSet& files);
// copy_topology() followed by parse_topology(). Empty if no KFD is loaded.
Topology read_topology(const fs::path& root);

}  // namespace kfdctl
