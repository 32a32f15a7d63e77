// SPDX-License-Identifier: MIT
// Reads a Topology from KFD's tree in sysfs.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "libhsakmt/topology/topology.h"

namespace hsakmt {

enum class Detail {
  kNodes,  // without memory banks, caches, links and what Linux knows of the CPUs
  kEverything,
};

// The reason to hide a GPU, or nothing if the GPU is usable.
using WhyHidden = std::optional<std::string>;
// Called for each GPU node. It may add to the node's properties, or hide the node.
using AdmitGpu = std::function<WhyHidden(Node&)>;

// Why a GPU is hidden if its files give EPERM. A container's device rules cause that error, and
// kfdkit's driver also gives it for a GPU that was added after the process opened /dev/kfd.
inline constexpr char kNotInContainer[] =
    "not given to this container or cgroup, or added after the process started";

Topology read_topology(Detail detail, const AdmitGpu& admit);

}  // namespace hsakmt
