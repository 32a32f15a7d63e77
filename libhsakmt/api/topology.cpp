// SPDX-License-Identifier: MIT
#include <algorithm>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

const Node& node_at(uint32_t node) { return Process::opened().snapshot().node(node); }

template <class T>
void copy_out(const std::vector<T>& items, uint32_t count, T& first) {
  require(count <= items.size(), "the count exceeds the node's");
  std::copy_n(items.begin(), count, &first);
}

}  // namespace

HSAKMT_STATUS hsaKmtOpenKFD() {
  return guarded(
      [] { return Process::open() ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_KERNEL_ALREADY_OPENED; });
}

HSAKMT_STATUS hsaKmtCloseKFD() { return guarded(Process::close); }

HSAKMT_STATUS hsaKmtGetVersion(HsaVersionInfo* version) {
  return guarded([&] { required(version, "version") = Process::opened().driver.version(); });
}

HSAKMT_STATUS hsaKmtAcquireSystemProperties(HsaSystemProperties* system) {
  return guarded([&] {
    Process& process = Process::opened();
    HsaSystemProperties& out = required(system, "system");
    out = process.acquire_snapshot().topology.system;
  });
}

HSAKMT_STATUS hsaKmtReleaseSystemProperties() { return guarded(Process::release_snapshot); }

HSAKMT_STATUS hsaKmtGetNodeProperties(HSAuint32 node, HsaNodeProperties* properties) {
  return guarded([&] {
    HsaNodeProperties& out = required(properties, "properties");
    out = node_at(node).properties;
  });
}

HSAKMT_STATUS hsaKmtGetNodeMemoryProperties(HSAuint32 node, HSAuint32 count,
                                            HsaMemoryProperties* banks) {
  return guarded([&] {
    HsaMemoryProperties& first = required(banks, "banks");
    const std::vector<HsaMemoryProperties>& all = node_at(node).banks;
    const uint32_t filled = std::min<size_t>(count, all.size());
    copy_out(all, filled, first);
    std::fill_n(banks + filled, count - filled, HsaMemoryProperties{});
  });
}

HSAKMT_STATUS hsaKmtGetNodeCacheProperties(HSAuint32 node, HSAuint32, HSAuint32 count,
                                           HsaCacheProperties* caches) {
  return guarded([&] {
    HsaCacheProperties& first = required(caches, "caches");
    copy_out(node_at(node).caches, count, first);
  });
}

HSAKMT_STATUS hsaKmtGetNodeIoLinkProperties(HSAuint32 node, HSAuint32 count,
                                            HsaIoLinkProperties* links) {
  return guarded([&] {
    HsaIoLinkProperties& first = required(links, "links");
    copy_out(node_at(node).links, count, first);
  });
}

HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32 node, HsaClockCounters* counters) {
  return guarded([&] {
    const Process& process = Process::opened();
    kfd_ioctl_get_clock_counters_args args{.gpu_id = driver_id(process, node)};
    process.driver.call(AMDKFD_IOC_GET_CLOCK_COUNTERS, args);
    required(counters, "counters") = {args.gpu_clock_counter, args.cpu_clock_counter,
                                      args.system_clock_counter, args.system_clock_freq};
  });
}

HSAKMT_STATUS hsaKmtGetTileConfig(HSAuint32 node, HsaGpuTileConfig* config) {
  return guarded([&] {
    const Process& process = opened_for_node();
    const uint32_t gpu_id = driver_id(process, node);
    HsaGpuTileConfig& out = required(config, "config");
    require((out.TileConfig || !out.NumTileConfigs) &&
                (out.MacroTileConfig || !out.NumMacroTileConfigs),
            "an array of the configuration is NULL");
    std::fill_n(out.TileConfig, out.NumTileConfigs, 0);
    std::fill_n(out.MacroTileConfig, out.NumMacroTileConfigs, 0);
    kfd_ioctl_get_tile_config_args args{.tile_config_ptr = address_of(out.TileConfig),
                                        .macro_tile_config_ptr = address_of(out.MacroTileConfig),
                                        .num_tile_configs = out.NumTileConfigs,
                                        .num_macro_tile_configs = out.NumMacroTileConfigs,
                                        .gpu_id = gpu_id};
    process.driver.call(AMDKFD_IOC_GET_TILE_CONFIG, args);
    out.NumTileConfigs = args.num_tile_configs;
    out.NumMacroTileConfigs = args.num_macro_tile_configs;
    out.GbAddrConfig = args.gb_addr_config;
    out.NumBanks = args.num_banks;
    out.NumRanks = args.num_ranks;
  });
}

HSAKMT_STATUS hsaKmtGetAMDGPUDeviceHandle(HSAuint32 node, HsaAMDGPUDeviceHandle* handle) {
  return guarded([&] {
    const Gpu& gpu = Process::opened().snapshot().gpu(node, HSAKMT_STATUS_INVALID_NODE_UNIT);
    if (!gpu.render->device())
      fail(HSAKMT_STATUS_INVALID_HANDLE, "libdrm does not accept node %u's render node", node);
    required(handle, "handle") = gpu.render->device();
  });
}
