// SPDX-License-Identifier: MIT
#pragma once

#include <string_view>
#include <vector>

#include "tools/kfdctl/doctor/pci.h"

namespace kfdctl {

constexpr std::string_view kDumpCommand = "sudo lspci -xxx";

struct Dump {
  std::vector<PciDevice> devices;
  std::vector<PciAddress> unreadable;  // named, but without a whole header
};

// Reads the output of `lspci -xxx`, also with other text around and between its rows. Throws if it
// holds no device, or two different ones at one address.
Dump parse_dump(std::string_view text);

}  // namespace kfdctl
