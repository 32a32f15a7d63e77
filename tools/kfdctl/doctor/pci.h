// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/files.h"
#include "tools/kfdctl/kfd/pci_address.h"

namespace kfdctl {

// What the PCI Express capability says of a device.
struct Express {
  enum class Role { kConventional, kEndpoint, kIntegrated, kRoot, kUpstream, kDownstream, kOther };

  Role role = Role::kConventional;  // it has no such capability
  bool routes_atomics = false;
  bool completes_32 = false;
  bool completes_64 = false;
  bool requests_atomics = false;
  bool blocks_egress = false;
};

struct PciDevice {
  // Anybody may read the header. The capabilities behind it need root.
  static constexpr size_t kHeaderSize = 64;
  static constexpr size_t kConfigSize = 256;

  PciAddress address;
  std::vector<uint8_t> config;  // at least the header

  // Little-endian.
  uint32_t read(size_t offset, size_t size) const;
  uint16_t vendor_id() const;
  uint16_t device_id() const;
  bool is_amd_gpu() const;
  // The bus behind a bridge that has been given one.
  std::optional<uint64_t> secondary_bus() const;
  // Nothing if the capabilities are missing or damaged.
  std::optional<Express> express() const;
};

class PciTree {
 public:
  // `whole` says that no device is missing. Throws if the bridges form no tree.
  PciTree(std::vector<PciDevice> devices, bool whole);
  static PciTree of_machine(const fs::path& root);

  bool whole() const { return whole_; }
  // In the order of their addresses.
  const std::vector<PciDevice>& devices() const { return devices_; }
  const PciDevice* bridge_above(const PciDevice& device) const;

 private:
  std::vector<PciDevice> devices_;
  bool whole_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> bridges_;  // by domain and secondary bus
};

// From the system's list of PCI ids.
std::optional<std::string> pci_device_name(const PciDevice& device);

}  // namespace kfdctl
