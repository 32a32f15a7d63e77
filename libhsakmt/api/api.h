// SPDX-License-Identifier: MIT
// The files of this folder are the exported functions. Each checks its arguments in the order in
// which AMD's library does, so that a call with several faults gets the same status.
#pragma once

#include <hsakmt/hsakmt.h>

#include "libhsakmt/process.h"

namespace hsakmt {

// Some calls have always blamed the node when the driver is not open.
inline Process& opened_for_node() { return Process::opened(HSAKMT_STATUS_INVALID_NODE_UNIT); }

// The driver's id for a node. A CPU's is 0, and the driver judges whether the call suits one.
inline uint32_t driver_id(const Process& process, uint32_t node) {
  return process.snapshot().node(node).gpu_id();
}

}  // namespace hsakmt
