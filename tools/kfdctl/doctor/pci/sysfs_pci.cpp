// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/pci/sysfs_pci.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

constexpr const char* kPciDevices = "sys/bus/pci/devices";

PciDevice decode_config_file(const PciAddress& address, std::string_view bytes) {
  return decode_config(address, PciConfig(bytes.begin(), bytes.end()));
}

// Without root, Linux gives only the header.
std::string read_config(const fs::path& file, size_t size) {
  const UniqueFd input(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(read(input.get(), bytes.data(), size), 0));
  return bytes;
}

}  // namespace

void copy_pci_devices(const fs::path& root, FileSet& files) {
  for (const fs::path& folder : entries_of(root / kPciDevices)) {
    const fs::path copy = kPciDevices / folder.filename();
    std::string config = read_config(folder / "config", kPciHeaderSize);
    const PciDevice device = decode_config_file({}, config);
    // The rest of the configuration space is read only for bridges and GPUs, because other devices
    // may keep a serial number or a network address there.
    if (device.secondary_bus || device.is_gpu == true)
      config = read_config(folder / "config", kPciConfigSize);
    files.put(copy / "config", config);
    // If the device no longer answers, sysfs still has the ids that it had at boot.
    for (const char* name : {"vendor", "device", "class"}) {
      if (!device.vendor_id && fs::exists(folder / name))
        files.put(copy / name, read_small_file(folder / name));
    }
    std::error_code unbound;
    const fs::path driver = fs::read_symlink(folder / "driver", unbound);
    if (!unbound && device.is_gpu != false)
      files.put(copy / "driver", driver.filename().native() + '\n');
  }
}

std::vector<PciDevice> parse_pci_devices(const FileSet& files) {
  std::map<PciAddress, PciDevice> devices;
  for (const std::string& name : files.list(kPciDevices)) {
    const std::optional<PciAddress> address = PciAddress::parse(name);
    if (!address)
      continue;
    const std::string folder = fmt::format("{}/{}/", kPciDevices, name);
    const auto number = [&](const char* file) {
      const std::string line = files.line(folder + file);
      return parse_number(text_after(line, "0x").value_or(""), 16);
    };
    PciDevice device = decode_config_file(*address, files.find(folder + "config").value_or(""));
    if (!device.vendor_id) {
      device.vendor_id = number("vendor");
      device.device_id = number("device");
      if (const auto class_code = number("class"))
        device.is_gpu = is_gpu_class(*class_code >> 16);
    }
    device.driver = files.line(folder + "driver");
    devices[*address] = std::move(device);
  }
  std::vector<PciDevice> list;
  list.reserve(devices.size());
  for (auto& [address, device] : devices)
    list.push_back(std::move(device));
  return list;
}

}  // namespace kfdctl
