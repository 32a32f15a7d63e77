// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/pci.h"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <memory>

#include "tools/kfdctl/failure.h"

extern "C" {
#include <pci/pci.h>
}

namespace kfdctl {
namespace {

constexpr uint16_t kAmdGraphicsVendor = 0x1002;
constexpr uint8_t kAcceleratorClass = 0x12;

using PciAccess = std::unique_ptr<pci_access, void (*)(pci_access*)>;

// libpci would end the process.
__attribute__((noreturn)) void throw_pci_error(char* format, ...) {
  std::array<char, 512> message{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  fail("libpci: {}", message.data());
}

void ignore_pci_message(char*, ...) {}

PciAccess allocate_pci_access() {
  PciAccess access(pci_alloc(), pci_cleanup);
  access->error = throw_pci_error;
  access->warning = access->debug = ignore_pci_message;
  return access;
}

Express::Role express_role(unsigned type) {
  switch (type) {
    case PCI_EXP_TYPE_ENDPOINT:
    case PCI_EXP_TYPE_LEG_END:
      return Express::Role::kEndpoint;
    case PCI_EXP_TYPE_ROOT_INT_EP:
      return Express::Role::kIntegrated;
    case PCI_EXP_TYPE_ROOT_PORT:
      return Express::Role::kRoot;
    case PCI_EXP_TYPE_UPSTREAM:
      return Express::Role::kUpstream;
    case PCI_EXP_TYPE_DOWNSTREAM:
      return Express::Role::kDownstream;
    default:
      return Express::Role::kOther;
  }
}

std::optional<Express> decode_express(const PciDevice& device, size_t at) {
  const uint32_t flags = device.read(at + PCI_EXP_FLAGS, 2);
  Express express{.role = express_role((flags & PCI_EXP_FLAGS_TYPE) >> 4)};
  if ((flags & PCI_EXP_FLAGS_VERS) < 2)
    return express;  // it ends before the registers below
  if (at + PCI_EXP_DEVCTL2 + 2 > PciDevice::kConfigSize)
    return std::nullopt;
  const uint32_t can = device.read(at + PCI_EXP_DEVCAP2, 4);
  const uint32_t control = device.read(at + PCI_EXP_DEVCTL2, 2);
  if (can == UINT32_MAX)
    return std::nullopt;  // what a device that is powered off answers
  express.routes_atomics = can & PCI_EXP_DEVCAP2_ATOMICOP_ROUTING;
  express.completes_32 = can & PCI_EXP_DEVCAP2_32BIT_ATOMICOP_COMP;
  express.completes_64 = can & PCI_EXP_DEVCAP2_64BIT_ATOMICOP_COMP;
  express.requests_atomics = control & PCI_EXP_DEVCTL2_ATOMICOP_REQUESTER_EN;
  express.blocks_egress = control & PCI_EXP_DEVCTL2_ATOMICOP_EGRESS_BLOCK;
  return express;
}

}  // namespace

uint32_t PciDevice::read(size_t offset, size_t size) const {
  uint32_t value = 0;
  while (size--)
    value = value << 8 | config.at(offset + size);
  return value;
}

uint16_t PciDevice::vendor_id() const { return read(PCI_VENDOR_ID, 2); }

uint16_t PciDevice::device_id() const { return read(PCI_DEVICE_ID, 2); }

bool PciDevice::is_amd_gpu() const {
  const uint32_t base_class = read(PCI_CLASS_DEVICE, 2) >> 8;
  return vendor_id() == kAmdGraphicsVendor &&
         (base_class == PCI_BASE_CLASS_DISPLAY || base_class == kAcceleratorClass);
}

std::optional<uint64_t> PciDevice::secondary_bus() const {
  const uint32_t bus = read(PCI_SECONDARY_BUS, 1);
  const bool is_bridge = (read(PCI_HEADER_TYPE, 1) & 0x7f) == PCI_HEADER_TYPE_BRIDGE;
  return is_bridge && bus != 0 ? std::optional(bus) : std::nullopt;
}

std::optional<Express> PciDevice::express() const {
  if (config.size() < kConfigSize)
    return std::nullopt;
  if (!(read(PCI_STATUS, 2) & PCI_STATUS_CAP_LIST))
    return Express{};
  size_t at = read(PCI_CAPABILITY_LIST, 1) & ~3U;
  for (size_t room = (kConfigSize - kHeaderSize) / 4; at >= kHeaderSize && room > 0; --room) {
    if (read(at + PCI_CAP_LIST_ID, 1) == PCI_CAP_ID_EXP)
      return decode_express(*this, at);
    at = read(at + PCI_CAP_LIST_NEXT, 1) & ~3U;
  }
  return at == 0 ? std::optional(Express{}) : std::nullopt;
}

PciTree::PciTree(std::vector<PciDevice> devices, bool whole)
    : devices_(std::move(devices)), whole_(whole) {
  std::sort(devices_.begin(), devices_.end(),
            [](const PciDevice& a, const PciDevice& b) { return a.address < b.address; });
  for (size_t i = 0; i < devices_.size(); ++i) {
    const PciAddress& address = devices_[i].address;
    const std::optional<uint64_t> bus = devices_[i].secondary_bus();
    if (!bus)
      continue;
    // Bus numbers grow on the way down, so every walk up ends.
    if (*bus <= address.bus)
      fail("the bridges form a loop: {} leads back to bus {:02x}", address.text(), *bus);
    if (const auto [other, added] = bridges_.try_emplace({address.domain, *bus}, i); !added)
      fail("the bridges {} and {} both lead to bus {:02x}", devices_[other->second].address.text(),
           address.text(), *bus);
  }
}

PciTree PciTree::of_machine(const fs::path& root) {
  std::string folder = root / "sys/bus/pci";
  if (!fs::exists(folder))
    return {{}, true};
  const PciAccess access = allocate_pci_access();
  std::string parameter = "sysfs.path";
  pci_set_param(access.get(), parameter.data(), folder.data());
  access->method = PCI_ACCESS_SYS_BUS_PCI;
  pci_init(access.get());
  pci_scan_bus(access.get());

  std::vector<PciDevice> devices;
  bool whole = true;
  for (pci_dev* found = access->devices; found; found = found->next) {
    PciDevice device{{static_cast<uint32_t>(found->domain), found->bus, found->dev, found->func},
                     std::vector<uint8_t>(PciDevice::kConfigSize)};
    if (!pci_read_block(found, 0, device.config.data(), PciDevice::kConfigSize))
      device.config.resize(PciDevice::kHeaderSize);
    if (device.config.size() == PciDevice::kConfigSize ||
        pci_read_block(found, 0, device.config.data(), PciDevice::kHeaderSize))
      devices.push_back(std::move(device));
    else
      whole = false;
  }
  return {std::move(devices), whole};
}

const PciDevice* PciTree::bridge_above(const PciDevice& device) const {
  const auto found = bridges_.find({device.address.domain, device.address.bus});
  return found == bridges_.end() ? nullptr : &devices_[found->second];
}

std::optional<std::string> pci_device_name(const PciDevice& device) {
  static const PciAccess access = allocate_pci_access();  // it reads the list once
  std::array<char, 256> buffer{};
  const char* name = pci_lookup_name(access.get(), buffer.data(), buffer.size(),
                                     PCI_LOOKUP_DEVICE | PCI_LOOKUP_NO_NUMBERS, device.vendor_id(),
                                     device.device_id());
  return name ? std::optional<std::string>(name) : std::nullopt;
}

}  // namespace kfdctl
