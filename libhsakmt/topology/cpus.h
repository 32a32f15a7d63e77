// SPDX-License-Identifier: MIT
#pragma once

#include <hsakmt/hsakmttypes.h>

#include <map>
#include <string>
#include <vector>

namespace hsakmt {

// What Linux knows about the CPUs, and KFD does not say. None of it has to be there.
class Cpus {
 public:
  struct NumaNode {
    int id = -1;                 // -1 on a kernel without NUMA
    std::vector<uint32_t> cpus;  // online ones, in sysfs order
  };

  Cpus();

  // KFD leaves out NUMA nodes without CPUs and renumbers the rest. It names a node's first CPU;
  // should that one be offline by now, the node's place among KFD's CPU nodes decides.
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
  std::vector<NumaNode> nodes_;  // those with CPUs
  bool several_nodes_ = false;
};

}  // namespace hsakmt
