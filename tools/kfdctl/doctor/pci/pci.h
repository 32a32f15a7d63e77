// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/gpu/chips.h"
#include "tools/kfdctl/gpu/pci_address.h"

namespace kfdctl {

constexpr uint16_t kAmdGraphicsVendor = 0x1002;
constexpr uint16_t kMicrosoftVendor = 0x1414;
constexpr uint16_t kQemuVendor = 0x1b36;

// PciDevice::driver, where a dump shows that there is none.
constexpr const char* kNoDriver = "none";

// What the PCI Express capability says of a device. A dump may lack any of the bits.
struct Express {
  enum class Role {
    kConventional,
    kEndpoint,
    kIntegrated,
    kRoot,
    kUpstream,
    kDownstream,
    kSwitchPort,  // upstream or downstream; an excerpt of a dump may not tell
    kOther
  };

  // For a device with no PCI Express capability, or with version 1, which lacks the atomics bits.
  static Express without_atomics(Role role) { return {role, false, false, false, false, false}; }

  Role role = Role::kConventional;  // kConventional: no PCI Express capability
  std::optional<bool> routes_atomics{};
  std::optional<bool> completes_32{};
  std::optional<bool> completes_64{};
  std::optional<bool> requests_atomics{};
  std::optional<bool> blocks_egress{};
};

// What is known of a PCI function, from its registers or from lspci's text.
struct PciDevice {
  PciAddress address;
  std::optional<uint16_t> vendor_id{};
  std::optional<uint16_t> device_id{};
  std::optional<bool> is_gpu{};  // by its class: a display controller or an accelerator
  std::string name{};            // as lspci prints it, without the vendor
  std::string driver{};          // empty if none is known
  bool answers = true;           // false if its registers read as all ones
  bool is_virtual_function = false;
  std::optional<uint64_t> secondary_bus{};  // the bus behind a bridge
  std::optional<Express> express{};

  bool is_amd_gpu() const;
  // Null unless this is one of the AMD GPUs that we know.
  const Chip* chip() const;
  // Whether this is the placeholder device that WSL 2 shows for any GPU.
  bool is_wsl_adapter() const;
  // Adds what another source says of the same device. Returns false if the two disagree.
  bool merge(const PciDevice& other);
};

bool is_gpu_class(unsigned base_class);

// Anybody may read the header of the configuration space. The capabilities behind it need root.
constexpr size_t kPciHeaderSize = 64;
constexpr size_t kPciConfigSize = 256;

// The bytes of a configuration space that are known.
using PciConfig = std::vector<std::optional<uint8_t>>;

PciDevice decode_config(const PciAddress& address, const PciConfig& config);

class PciTree {
 public:
  // The longest path from a root port to a device. A chain of Thunderbolt boxes has about 20.
  static constexpr size_t kMaxDepth = 32;
  static constexpr size_t kMaxDevices = 32768;

  // `whole` says that no device is missing. Throws if the bridges form no tree.
  PciTree(std::vector<PciDevice> devices, bool whole);

  bool whole() const { return whole_; }
  // In the order of their addresses.
  const std::vector<PciDevice>& devices() const { return devices_; }
  const PciDevice* bridge_above(const PciDevice& device) const;

 private:
  std::vector<PciDevice> devices_;
  bool whole_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> bridges_;  // by domain and secondary bus
};

// The device's name in the system's pci.ids.
std::optional<std::string> pci_device_name(uint16_t vendor_id, uint16_t device_id);

}  // namespace kfdctl
