// SPDX-License-Identifier: MIT
#include "tools/kfdctl/kfd/topology.h"

#include <linux/kfd_sysfs.h>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/gpu/chips.h"

namespace kfdctl {
namespace {

// Lines whose value is no number are left out.
std::map<std::string, uint64_t> parse_properties(const FileSet& files, const std::string& folder) {
  std::map<std::string, uint64_t> properties;
  for (std::string_view rest = files.find(folder + "/properties").value_or(""); !rest.empty();) {
    std::string_view line = trim(take_until(rest, '\n'));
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

// The entries of a folder whose names are numbers, by number.
std::map<uint64_t, std::string> numbered_folders(const FileSet& files, const std::string& folder) {
  std::map<uint64_t, std::string> entries;
  for (const std::string& name : files.list(folder)) {
    if (const std::optional<uint64_t> number = parse_number(name))
      entries[*number] = fmt::format("{}/{}", folder, name);
  }
  return entries;
}

void parse_links(const FileSet& files, const std::string& folder, bool direct, TopologyNode& node) {
  constexpr uint64_t kNoAtomics =
      HSA_IOLINK_FLAGS_NO_ATOMICS_32_BIT | HSA_IOLINK_FLAGS_NO_ATOMICS_64_BIT;
  for (const auto& [index, link] : numbered_folders(files, folder)) {
    auto values = parse_properties(files, link);
    node.links.push_back({values["node_to"], direct, link_type_name(values["type"]),
                          values["weight"], values["max_bandwidth"],
                          !(values["flags"] & kNoAtomics)});
  }
}

void parse_node(const FileSet& files, const std::string& folder, TopologyNode& node) {
  const std::string gpu_id = files.line(folder + "/gpu_id");
  node.hidden = gpu_id.empty();
  if (node.hidden)
    return;
  if (!parse_number(gpu_id))
    fail("{}/gpu_id does not hold a number", folder);
  node.gpu_id = *parse_number(gpu_id);
  node.name = files.line(folder + "/name");
  node.properties = parse_properties(files, folder);
  for (const auto& [index, bank] : numbered_folders(files, folder + "/mem_banks"))
    node.memory_bytes += parse_properties(files, bank)["size_in_bytes"];
  parse_links(files, folder + "/io_links", true, node);
  parse_links(files, folder + "/p2p_links", false, node);
}

// Returns false if a device cgroup hides the node, or the node that a link leads to. Linux then
// refuses the read with EPERM.
bool copy_unless_hidden(const fs::path& root, const fs::path& path, FileSet& files) try {
  files.put(path, read_small_file(root / path));
  return true;
} catch (const std::system_error& error) {
  if (error.code() != std::errc::operation_not_permitted)
    throw;
  return false;
}

void copy_node(const fs::path& root, const fs::path& node, FileSet& files) {
  for (const char* name : {"gpu_id", "name", "properties"}) {
    if (!copy_unless_hidden(root, node / name, files)) {
      files.put(node / "gpu_id", "");  // as cp(1) would leave it
      return;
    }
  }
  for (const char* kind : {"mem_banks", "io_links", "p2p_links"}) {
    for (const auto& [index, entry] : numbered_entries(root / node / kind))
      copy_unless_hidden(root, node / kind / entry.filename() / "properties", files);
  }
}

}  // namespace

uint64_t TopologyNode::property(const std::string& key) const {
  const auto found = properties.find(key);
  return found == properties.end() ? 0 : found->second;
}

Gfx TopologyNode::gfx() const {
  if (const uint64_t version = property("gfx_target_version"))
    return {static_cast<unsigned>(version)};
  const Chip* chip = gpu_id ? find_chip(property("device_id")) : nullptr;
  return chip ? chip->gfx : Gfx{};
}

std::string TopologyNode::target_name() const { return gfx().version ? gfx().name() : "unknown"; }

PciAddress TopologyNode::address() const {
  return PciAddress::unpack(property("domain"), property("location_id"));
}

uint64_t TopologyNode::compute_units() const {
  return property("simd_count") / std::max<uint64_t>(property("simd_per_cu"), 1);
}

std::string TopologyNode::render_node() const {
  return fmt::format("/dev/dri/renderD{}", property("drm_render_minor"));
}

void require_kfd(const fs::path& root) {
  if (!fs::exists(root / kKfdSysfs))
    fail("no KFD driver is loaded; 'kfdctl doctor' says more, and 'kfdctl run' gives you one");
}

void copy_topology(const fs::path& root, FileSet& files) {
  for (const auto& [id, folder] : numbered_entries(root / kKfdNodes))
    copy_node(root, kKfdNodes / folder.filename(), files);
}

Topology parse_topology(const FileSet& files) {
  Topology topology;
  for (const auto& [id, folder] : numbered_folders(files, kKfdNodes)) {
    TopologyNode& node = topology.emplace_back();
    node.id = id;
    parse_node(files, folder, node);
  }
  return topology;
}

Topology read_topology(const fs::path& root) {
  FileSet files;
  copy_topology(root, files);
  return parse_topology(files);
}

}  // namespace kfdctl
