// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/links.h"

#include <algorithm>

namespace hsakmt {
namespace {

// A link that weighs more than this crosses a socket or passes through another node.
constexpr uint32_t kLocalWeight = 20;

const HsaIoLinkProperties* find_link(const Topology& topology, uint32_t from, uint32_t to) {
  for (const HsaIoLinkProperties& link : topology.nodes[from].links) {
    if (link.NodeTo == to)
      return &link;
  }
  return nullptr;
}

bool exposes_vram(const Node& node) {
  return std::ranges::any_of(node.banks, [](const HsaMemoryProperties& bank) {
    return bank.HeapType == HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC;
  });
}

// The indirect link between two nodes, if they need one and can have one. Its path goes from the
// source to its host, on to the target's host, and to the target. Its weight is the sum of the
// hops.
std::optional<HsaIoLinkProperties> route(const Topology& topology, uint32_t from, uint32_t to) {
  const Node& source = topology.nodes[from];
  const Node& target = topology.nodes[to];
  const bool one_hive =
      source.properties.HiveID != 0 && source.properties.HiveID == target.properties.HiveID;
  if (from == to || one_hive || find_link(topology, from, to) ||
      (target.gpu_id() && !exposes_vram(target)))
    return std::nullopt;

  const auto near = source.gpu_id() ? host_of(topology, from) : from;
  const auto far = target.gpu_id() ? host_of(topology, to) : to;
  if (!near || !far)
    return std::nullopt;

  HsaIoLinkProperties result{};
  result.IoLinkType = HSA_IOLINKTYPE_PCIEXPRESS;
  result.NodeFrom = from;
  result.NodeTo = to;
  const uint32_t stops[] = {from, *near, *far, to};
  for (int hop = 0; hop < 3; ++hop) {
    if (stops[hop] == stops[hop + 1])
      continue;
    const HsaIoLinkProperties* link = find_link(topology, stops[hop], stops[hop + 1]);
    if (!link)
      return std::nullopt;
    result.Weight += link->Weight;
    if (hop != 1)
      continue;
    // Intel's link between sockets (QPI) carries no peer-to-peer traffic between devices.
    if (source.gpu_id() && target.gpu_id() && link->IoLinkType == HSA_IOLINK_TYPE_QPI_1_1 &&
        link->Weight > kLocalWeight)
      return std::nullopt;
    result.IoLinkType = link->IoLinkType;
  }
  return result;
}

}  // namespace

std::optional<uint32_t> host_of(const Topology& topology, uint32_t gpu_node) {
  if (!topology.nodes[gpu_node].gpu_id())
    return std::nullopt;
  for (const HsaIoLinkProperties& link : topology.nodes[gpu_node].links) {
    if (topology.nodes[link.NodeTo].properties.NumCPUCores && link.Weight <= kLocalWeight)
      return uint32_t{link.NodeTo};
  }
  return std::nullopt;
}

void add_indirect_links(Topology& topology) {
  std::vector<HsaIoLinkProperties> found;
  for (uint32_t from = 0; from < topology.nodes.size(); ++from) {
    for (uint32_t to = 0; to < topology.nodes.size(); ++to) {
      if (const auto link = route(topology, from, to))
        found.push_back(*link);
    }
  }
  for (const HsaIoLinkProperties& link : found)
    topology.nodes[link.NodeFrom].links.push_back(link);
}

}  // namespace hsakmt
