// SPDX-License-Identifier: MIT
#pragma once

#include <hsakmt/hsakmttypes.h>

#include <map>
#include <string>
#include <vector>

namespace hsakmt {

// The facts about CPUs that KFD's tree lacks: model names, caches and NUMA nodes. They come from
// /proc and /sys, and any of them may be missing.
class Cpus {
 public:
  struct NumaNode {
    int id = -1;                 // -1 on a kernel without NUMA
    std::vector<uint32_t> cpus;  // those that are online, in the order of the folder in sysfs
  };

  Cpus();

  // Finds the NUMA node for one of KFD's CPU nodes. The two are numbered differently, because KFD
  // leaves out NUMA nodes that have no CPUs. So we look for the node's first CPU, whose APIC id KFD
  // reports. If that CPU is offline, we fall back on `place`, the node's index among KFD's CPU
  // nodes.
  const NumaNode* find_node(uint32_t first_apic_id, size_t place) const;
  bool has_several_nodes() const { return several_nodes_; }
  std::string model(const NumaNode& node) const;
  // A shared cache appears once, under the first of its CPUs.
  std::vector<HsaCacheProperties> caches(const NumaNode& node) const;

 private:
  struct Cpu {
    uint32_t apic_id = 0;
    std::string model;
  };

  void read_cpuinfo();
  void read_numa_nodes();

  std::map<uint32_t, Cpu> online_;
  std::vector<NumaNode> nodes_;  // only the nodes that have CPUs
  bool several_nodes_ = false;
};

}  // namespace hsakmt
