// SPDX-License-Identifier: MIT
#include "tools/kfdctl/kfd/topology.h"

#include <linux/kfd_sysfs.h>

#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/text.h"

namespace kfdctl {
namespace {

// Lines whose value is no number are left out.
std::map<std::string, uint64_t> read_properties(const fs::path& folder) {
  std::map<std::string, uint64_t> properties;
  const std::string text = read_file(folder / "properties");
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const std::string key(take_until(line, ' '));
    if (const std::optional<uint64_t> value = parse_number(line))
      properties[key] = *value;
  }
  return properties;
}

std::string link_type_name(uint64_t type) {
  switch (type) {
    case HSA_IOLINK_TYPE_HYPERTRANSPORT:
      return "HT";
    case HSA_IOLINK_TYPE_PCIEXPRESS:
      return "PCIe";
    case HSA_IOLINK_TYPE_QPI_1_1:
      return "QPI";
    case HSA_IOLINK_TYPE_XGMI:
      return "XGMI";
    default:
      return fmt::format("type{}", type);
  }
}

// Linux refuses to show a link whose other end a device cgroup hides.
void read_links(const fs::path& folder, bool direct, TopologyNode& node) {
  constexpr uint64_t kNoAtomics =
      HSA_IOLINK_FLAGS_NO_ATOMICS_32_BIT | HSA_IOLINK_FLAGS_NO_ATOMICS_64_BIT;
  for (const auto& [index, link] : numbered_entries(folder)) {
    try {
      auto values = read_properties(link);
      node.links.push_back({values["node_to"], direct, link_type_name(values["type"]),
                            values["weight"], values["max_bandwidth"],
                            !(values["flags"] & kNoAtomics)});
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::operation_not_permitted)
        throw;
    }
  }
}

void read_node(const fs::path& folder, TopologyNode& node) {
  node.gpu_id = read_number(folder / "gpu_id");
  node.name = read_line(folder / "name");
  node.properties = read_properties(folder);
  for (const auto& [index, bank] : numbered_entries(folder / "mem_banks"))
    node.memory_bytes += read_properties(bank)["size_in_bytes"];
  read_links(folder / "io_links", true, node);
  read_links(folder / "p2p_links", false, node);
}

}  // namespace

uint64_t TopologyNode::property(const std::string& key) const {
  const auto found = properties.find(key);
  return found == properties.end() ? 0 : found->second;
}

PciAddress TopologyNode::address() const {
  return PciAddress::unpack(property("domain"), property("location_id"));
}

uint64_t TopologyNode::compute_units() const {
  return property("simd_count") / std::max<uint64_t>(property("simd_per_cu"), 1);
}

std::string TopologyNode::render_node() const {
  return fmt::format("/dev/dri/renderD{}", property("drm_render_minor"));
}

bool has_kfd(const fs::path& root) { return fs::exists(root / kKfdSysfs); }

void require_kfd(const fs::path& root) {
  if (!has_kfd(root))
    fail("no KFD driver is loaded; 'kfdctl doctor' says more, and 'kfdctl run' gives you one");
}

Topology read_topology(const fs::path& root) {
  Topology topology;
  for (const auto& [id, folder] : numbered_entries(root / kKfdSysfs / "topology/nodes")) {
    TopologyNode& node = topology.emplace_back();
    node.id = id;
    try {
      read_node(folder, node);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::operation_not_permitted)
        throw;
      node.hidden = true;
    }
  }
  return topology;
}

uint64_t read_number(const fs::path& file) {
  const std::optional<uint64_t> number = parse_number(read_line(file));
  if (!number)
    fail("{} does not hold a number", file.native());
  return *number;
}

}  // namespace kfdctl
