// SPDX-License-Identifier: MIT
// What a snapshot says about the nodes, and what the driver says about one GPU.
#pragma once

#include <span>

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void get_version(Context& context, HsaVersionInfo* version);
void acquire_system_properties(Context& context, HsaSystemProperties* system);
const HsaNodeProperties& get_node_properties(Context& context, uint32_t node);
void get_node_banks(Context& context, uint32_t node, uint32_t count, HsaMemoryProperties* banks);
void get_node_caches(Context& context, uint32_t node, uint32_t count, HsaCacheProperties* caches);
std::span<const HsaIoLinkProperties> get_node_links(Context& context, uint32_t node,
                                                    uint32_t count);
void get_tile_config(Context& context, uint32_t node, HsaGpuTileConfig* config);
void get_amdgpu_device(Context& context, uint32_t node, HsaAMDGPUDeviceHandle* handle);

// This one is inline, because each library's layer exports it from a file of its own.
inline void get_clock_counters(Context& context, uint32_t node, HsaClockCounters* counters) {
  kfd_ioctl_get_clock_counters_args args{.gpu_id = context.gpu_id_at(node)};
  context.driver.call(AMDKFD_IOC_GET_CLOCK_COUNTERS, args);
  required(counters, "counters") = {args.gpu_clock_counter, args.cpu_clock_counter,
                                    args.system_clock_counter, args.system_clock_freq};
}

}  // namespace hsakmt::api
