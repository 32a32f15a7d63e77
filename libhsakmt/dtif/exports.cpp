// SPDX-License-Identifier: MIT
// The layer for ROCm 7, which makes the library a libdtif.so. With HSA_ENABLE_DTIF=1, ROCr opens
// that file, takes every call of the thunk from it, and calls DtifCreate() before any of them. It
// looks up libdrm's functions through the same handle, and finds them in our dependencies.
#include <hsakmt/hsakmt.h>

#include <optional>
#include <utility>

#include "libhsakmt/abi/call.h"
#include "libhsakmt/abi/layouts.h"
#include "libhsakmt/api/topology.h"
#include "libhsakmt/dtif/interrupt_switch.h"
#include "libhsakmt/dtif/rocr.h"

using namespace hsakmt;

namespace {

// The layout that ROCr 7.0 to 7.2 share. 7.2 appends two fields, which only AMD's thunk reads. They
// are left alone, because ROCr's version does not show for certain whether there is room for them.
constexpr unsigned kSharedLayout = 700;

// Exists from DtifCreate() to DtifDestroy(). ROCr starts and stops on one thread at a time.
InterruptSwitch* interrupt_switch = nullptr;
// The GPU whose properties this thread has read last, until it reads a clock.
thread_local constinit std::optional<uint32_t> gpu_being_added;

}  // namespace

// Returns null to make hsa_init() fail.
extern "C" void* DtifCreate(const char* /*client*/) {
  try {
    const auto variables = variables_of_supported_rocr(__builtin_return_address(0));
    delete std::exchange(interrupt_switch, new InterruptSwitch(variables));
    return interrupt_switch;
  } catch (const std::exception& failure) {
    log(Level::kNotice, "%s", failure.what());
    return nullptr;
  }
}

extern "C" void DtifDestroy() { delete std::exchange(interrupt_switch, nullptr); }

HSAKMT_STATUS plain_node_properties(HSAuint32 node, void* properties) {
  const HSAKMT_STATUS status = write_node<kSharedLayout>(node, properties);
  gpu_being_added.reset();
  if (status != HSAKMT_STATUS_SUCCESS || !interrupt_switch ||
      !static_cast<const HsaNodeProperties*>(properties)->NumFComputeCores)
    return status;
  gpu_being_added = node;
  return status_of([] { interrupt_switch->note_candidates(); }, "hsaKmtGetNodeProperties");
}

HSAKMT_STATUS plain_link_properties(HSAuint32 node, HSAuint32 count, void* links) {
  return write_links(kSharedLayout, node, count, links);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32 node, HsaClockCounters* counters) {
  if (std::exchange(gpu_being_added, std::nullopt) == node && interrupt_switch)
    interrupt_switch->turn_back_on();
  return Call().run<api::get_clock_counters>(node, counters);
}
