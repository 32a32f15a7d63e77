// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/pci/pci.h"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <memory>

#include "tools/kfdctl/base/failure.h"

extern "C" {
#include <pci/pci.h>
}

namespace kfdctl {
namespace {

constexpr uint8_t kAcceleratorClass = 0x12;

using PciAccess = std::unique_ptr<pci_access, void (*)(pci_access*)>;

// libpci's default error handler would exit the process.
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

// Little-endian. Nothing if a byte is missing.
std::optional<uint32_t> read_register(const PciConfig& config, size_t offset, size_t size) {
  uint32_t value = 0;
  while (size--) {
    if (offset + size >= std::min(config.size(), kPciConfigSize) || !config[offset + size])
      return std::nullopt;
    value = value << 8 | *config[offset + size];
  }
  return value;
}

std::optional<Express> decode_express(const PciConfig& config, size_t at) {
  const auto flags = read_register(config, at + PCI_EXP_FLAGS, 2);
  if (!flags)
    return std::nullopt;
  Express express{.role = express_role((*flags & PCI_EXP_FLAGS_TYPE) >> 4)};
  if ((*flags & PCI_EXP_FLAGS_VERS) < 2)
    return Express::without_atomics(express.role);
  // A device that loses power while it is read answers with ones from there on.
  if (const auto can = read_register(config, at + PCI_EXP_DEVCAP2, 4); can && can != UINT32_MAX) {
    express.routes_atomics = *can & PCI_EXP_DEVCAP2_ATOMICOP_ROUTING;
    express.completes_32 = *can & PCI_EXP_DEVCAP2_32BIT_ATOMICOP_COMP;
    express.completes_64 = *can & PCI_EXP_DEVCAP2_64BIT_ATOMICOP_COMP;
  }
  if (const auto on = read_register(config, at + PCI_EXP_DEVCTL2, 2); on && on != UINT16_MAX) {
    express.requests_atomics = *on & PCI_EXP_DEVCTL2_ATOMICOP_REQUESTER_EN;
    express.blocks_egress = *on & PCI_EXP_DEVCTL2_ATOMICOP_EGRESS_BLOCK;
  }
  return express;
}

// Nothing if the list of capabilities is cut short or damaged.
std::optional<Express> find_express(const PciConfig& config) {
  const Express conventional = Express::without_atomics(Express::Role::kConventional);
  const auto status = read_register(config, PCI_STATUS, 2);
  if (status && !(*status & PCI_STATUS_CAP_LIST))
    return conventional;
  auto next = read_register(config, PCI_CAPABILITY_LIST, 1);
  for (size_t room = (kPciConfigSize - kPciHeaderSize) / 4; next && room > 0; --room) {
    const size_t at = *next & ~3U;
    if (at < kPciHeaderSize)
      return at == 0 && status ? std::optional(conventional) : std::nullopt;
    if (read_register(config, at + PCI_CAP_LIST_ID, 1) == PCI_CAP_ID_EXP)
      return decode_express(config, at);
    next = read_register(config, at + PCI_CAP_LIST_NEXT, 1);
  }
  return std::nullopt;
}

template <class T>
bool merge_fact(std::optional<T>& known, const std::optional<T>& other) {
  if (!known)
    known = other;
  return !other || known == other;
}

bool merge_express(std::optional<Express>& known, const std::optional<Express>& other) {
  // lspci's text shows a missing capability only by omission, so an excerpt can look like
  // conventional PCI. Any other role therefore wins.
  if (!known || (other && known->role == Express::Role::kConventional))
    known = other;
  if (!other || other->role == Express::Role::kConventional)
    return true;
  if (known->role == Express::Role::kSwitchPort)
    known->role = other->role;
  return (known->role == other->role || other->role == Express::Role::kSwitchPort) &&
         merge_fact(known->routes_atomics, other->routes_atomics) &&
         merge_fact(known->completes_32, other->completes_32) &&
         merge_fact(known->completes_64, other->completes_64) &&
         merge_fact(known->requests_atomics, other->requests_atomics) &&
         merge_fact(known->blocks_egress, other->blocks_egress);
}

}  // namespace

bool is_gpu_class(unsigned base_class) {
  return base_class == PCI_BASE_CLASS_DISPLAY || base_class == kAcceleratorClass;
}

bool PciDevice::is_amd_gpu() const {
  return vendor_id == kAmdGraphicsVendor && is_gpu.value_or(device_id && chip());
}

const Chip* PciDevice::chip() const {
  if (vendor_id != kAmdGraphicsVendor || is_gpu == false)
    return nullptr;
  return device_id ? find_chip(*device_id) : find_chip_by_name(name);
}

bool PciDevice::is_wsl_adapter() const {
  return vendor_id == kMicrosoftVendor &&
         (device_id == 0x008e || device_id == 0x008a || name.starts_with("Basic Render"));
}

bool PciDevice::merge(const PciDevice& other) {
  if (name.empty())
    name = other.name;
  if (!other.driver.empty())
    driver = other.driver;
  answers &= other.answers;
  is_virtual_function |= other.is_virtual_function;
  return merge_fact(vendor_id, other.vendor_id) && merge_fact(device_id, other.device_id) &&
         merge_fact(is_gpu, other.is_gpu) && merge_fact(secondary_bus, other.secondary_bus) &&
         merge_express(express, other.express);
}

PciDevice decode_config(const PciAddress& address, const PciConfig& config) {
  PciDevice device{.address = address};
  const auto ids = read_register(config, PCI_VENDOR_ID, 4);
  const auto class_code = read_register(config, PCI_CLASS_DEVICE, 2);
  if (ids == UINT32_MAX && class_code == UINT16_MAX) {
    device.answers = false;
    return device;
  }
  // SR-IOV gives a virtual function's ids in the capability of its physical function.
  device.is_virtual_function = ids == UINT32_MAX;
  if (ids && !device.is_virtual_function) {
    device.vendor_id = *ids & UINT16_MAX;
    device.device_id = *ids >> 16;
  }
  if (class_code)
    device.is_gpu = is_gpu_class(*class_code >> 8);
  const auto header_type = read_register(config, PCI_HEADER_TYPE, 1);
  const auto bus = read_register(config, PCI_SECONDARY_BUS, 1);
  if (header_type && (*header_type & 0x7f) == PCI_HEADER_TYPE_BRIDGE && bus > 0U)
    device.secondary_bus = bus;
  device.express = find_express(config);
  return device;
}

PciTree::PciTree(std::vector<PciDevice> devices, bool whole)
    : devices_(std::move(devices)), whole_(whole) {
  if (devices_.size() > kMaxDevices)
    fail("there are more than {} PCI devices", kMaxDevices);
  std::ranges::sort(devices_, {}, &PciDevice::address);
  for (size_t i = 0; i < devices_.size(); ++i) {
    const PciAddress& address = devices_[i].address;
    const std::optional<uint64_t> bus = devices_[i].secondary_bus;
    if (!bus)
      continue;
    if (*bus <= address.bus && address.bus_is_known())
      fail("the bridges form a loop: {} leads back to bus {:02x}", address.text(), *bus);
    if (const auto [other, added] = bridges_.try_emplace({address.domain, *bus}, i); !added)
      fail("the bridges {} and {} both lead to bus {:02x}", devices_[other->second].address.text(),
           address.text(), *bus);
  }
  for (const PciDevice& device : devices_) {
    size_t depth = 0;
    for (const PciDevice* hop = &device; hop; hop = bridge_above(*hop)) {
      if (++depth > kMaxDepth)
        fail("the path to {} has more than {} hops", device.address.text(), kMaxDepth);
    }
  }
}

const PciDevice* PciTree::bridge_above(const PciDevice& device) const {
  const auto found = bridges_.find({device.address.domain, device.address.bus});
  return found == bridges_.end() ? nullptr : &devices_[found->second];
}

std::optional<std::string> pci_device_name(uint16_t vendor_id, uint16_t device_id) {
  static const PciAccess access = allocate_pci_access();  // it reads the list once
  std::array<char, 256> buffer{};
  const char* name =
      pci_lookup_name(access.get(), buffer.data(), buffer.size(),
                      PCI_LOOKUP_DEVICE | PCI_LOOKUP_NO_NUMBERS, vendor_id, device_id);
  return name ? std::optional<std::string>(name) : std::nullopt;
}

}  // namespace kfdctl
