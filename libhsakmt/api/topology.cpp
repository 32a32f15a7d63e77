// SPDX-License-Identifier: MIT
#include "libhsakmt/api/topology.h"

#include <algorithm>

namespace hsakmt::api {
namespace {

template <class T>
std::span<const T> first_of(const std::vector<T>& items, uint32_t count) {
  require(count <= items.size(), "the count exceeds the node's");
  return {items.data(), count};
}

}  // namespace

void get_version(Context& context, HsaVersionInfo* version) {
  required(version, "version") = context.driver.version();
}

void acquire_system_properties(Context& context, HsaSystemProperties* system) {
  HsaSystemProperties& out = required(system, "system");
  out = context.snapshots.acquire().topology.system;
}

const HsaNodeProperties& get_node_properties(Context& context, uint32_t node) {
  return context.held_machine().node(node).properties;
}

void get_node_banks(Context& context, uint32_t node, uint32_t count, HsaMemoryProperties* banks) {
  HsaMemoryProperties& first = required(banks, "banks");
  const std::vector<HsaMemoryProperties>& all = context.held_machine().node(node).banks;
  const uint32_t filled = std::min<size_t>(count, all.size());
  std::ranges::copy(first_of(all, filled), &first);
  std::fill_n(banks + filled, count - filled, HsaMemoryProperties{});
}

void get_node_caches(Context& context, uint32_t node, uint32_t count, HsaCacheProperties* caches) {
  HsaCacheProperties& first = required(caches, "caches");
  std::ranges::copy(first_of(context.held_machine().node(node).caches, count), &first);
}

std::span<const HsaIoLinkProperties> get_node_links(Context& context, uint32_t node,
                                                    uint32_t count) {
  return first_of(context.held_machine().node(node).links, count);
}

void get_tile_config(Context& context, uint32_t node, HsaGpuTileConfig* config) {
  const uint32_t gpu_id = context.gpu_id_at(node);
  HsaGpuTileConfig& out = required(config, "config");
  require(
      (out.TileConfig || !out.NumTileConfigs) && (out.MacroTileConfig || !out.NumMacroTileConfigs),
      "an array of the configuration is NULL");
  std::fill_n(out.TileConfig, out.NumTileConfigs, 0);
  std::fill_n(out.MacroTileConfig, out.NumMacroTileConfigs, 0);
  kfd_ioctl_get_tile_config_args args{.tile_config_ptr = address_of(out.TileConfig),
                                      .macro_tile_config_ptr = address_of(out.MacroTileConfig),
                                      .num_tile_configs = out.NumTileConfigs,
                                      .num_macro_tile_configs = out.NumMacroTileConfigs,
                                      .gpu_id = gpu_id};
  context.driver.call(AMDKFD_IOC_GET_TILE_CONFIG, args);
  out.NumTileConfigs = args.num_tile_configs;
  out.NumMacroTileConfigs = args.num_macro_tile_configs;
  out.GbAddrConfig = args.gb_addr_config;
  out.NumBanks = args.num_banks;
  out.NumRanks = args.num_ranks;
}

void get_amdgpu_device(Context& context, uint32_t node, HsaAMDGPUDeviceHandle* handle) {
  const Gpu& gpu = context.held_machine().gpu(node, HSAKMT_STATUS_INVALID_NODE_UNIT);
  if (!gpu.render->device())
    fail(HSAKMT_STATUS_INVALID_HANDLE, "libdrm does not accept node %u's render node", node);
  required(handle, "handle") = gpu.render->device();
}

}  // namespace hsakmt::api
