// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/kfd/processes.h"
#include "tools/kfdctl/kfd/topology.h"

namespace kfdctl {

void print_processes(const std::vector<ProcessInfo>& processes, bool json);
void print_topology(const Topology& topology);
void print_topology_json(const Topology& topology);
void print_topology_dot(const Topology& topology);

}  // namespace kfdctl
