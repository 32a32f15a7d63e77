// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/base/file_set.h"
#include "tools/kfdctl/doctor/pci/pci.h"
#include "tools/kfdctl/gpu/chips.h"
#include "tools/kfdctl/kfd/topology.h"

namespace kfdctl {

enum class AtomicsVerdict { kWorks, kDegraded, kRejected, kUnknown };

struct Hop {
  const PciDevice* device;
  std::string fault{};  // why this device stops atomics, if it does
};

struct Atomics {
  AtomicsVerdict verdict = AtomicsVerdict::kUnknown;
  std::optional<PciAddress> blocked_by{};
  std::string reason{};
  std::string effect{};            // may be empty
  std::string advice{};            // empty only if atomics work
  bool needs_other_board = false;  // no root port in sight completes atomics
};

struct Gpu {
  const PciDevice* device;
  const Chip* chip;         // null if its id is unknown
  NodeList nodes{};         // one KFD node for each partition; none if KFD does not list the GPU
  std::vector<Hop> path{};  // from the root port, or the topmost bridge in sight, to the GPU
  Atomics atomics{};
  bool is_refused_anywhere = false;  // KFD refuses the chip, in whatever slot

  std::optional<Gfx> gfx() const;
  bool is_integrated() const { return chip && chip->integrated; }
  bool is_processor_graphics() const { return chip && chip->is_processor_graphics(); }
  bool is_virtual_function() const;
};

// Adds a device for each GPU that only KFD knows of, as in a container that hides the PCI bus.
void add_gpus_of_kfd(const Topology& topology, std::vector<PciDevice>& devices);

// Decides for each AMD GPU, by Linux's rules, whether it has PCIe atomics. The result points into
// `tree` and `topology`. If the capability bits are missing because only root can read them, our
// module's verdicts in `files` are used instead.
std::vector<Gpu> judge_gpus(const PciTree& tree, const Topology& topology, const FileSet& files);

}  // namespace kfdctl
