// SPDX-License-Identifier: MIT
#pragma once

#include <optional>

#include "libhsakmt/topology/topology.h"

namespace hsakmt {

// The CPU node that a GPU is plugged into.
std::optional<uint32_t> host_of(const Topology& topology, uint32_t gpu_node);

// Adds links between nodes that reach each other through CPU nodes. From 6.0 on, Linux lists those
// links itself.
void add_indirect_links(Topology& topology);

}  // namespace hsakmt
