// SPDX-License-Identifier: MIT
// The layer for ROCm 5.2 to 6.2, in libhsakmt.so.1 and libhsakmt.a. In libdtif.so, dtif/exports.cpp
// takes its place.
#include <hsakmt/hsakmt.h>

#include "libhsakmt/abi/call.h"
#include "libhsakmt/abi/layouts.h"
#include "libhsakmt/api/topology.h"

using namespace hsakmt;

HSAKMT_STATUS plain_node_properties(HSAuint32 node, void* properties) {
  return write_node<602>(node, properties);
}

HSAKMT_STATUS plain_link_properties(HSAuint32 node, HSAuint32 count, void* links) {
  return write_links(602, node, count, links);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32 node, HsaClockCounters* counters) {
  return Call().run<api::get_clock_counters>(node, counters);
}
