// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "tools/kfdctl/doctor/base/paste.h"
#include "tools/kfdctl/doctor/pci/pci.h"

namespace kfdctl {

constexpr std::string_view kDumpCommand = "sudo lspci -xxx";

// The advice for a dump that lacks something.
inline std::string ask_for_whole_dump() {
  return fmt::format("give the whole output of '{}'", kDumpCommand);
}

// Finds lspci's output, in any of its forms, among the lines that no other reader has understood,
// and marks the lines that it uses. Throws if two different devices have the same address.
std::vector<PciDevice> read_lspci(PastedLines& lines);

}  // namespace kfdctl
