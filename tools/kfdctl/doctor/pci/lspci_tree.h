// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "tools/kfdctl/doctor/base/paste.h"
#include "tools/kfdctl/doctor/pci/pci.h"

namespace kfdctl {

// Finds the drawing of `lspci -t` or `-tv` and marks its lines. It gives the bridges and the names
// of the other devices, but no class and no capability.
std::vector<PciDevice> read_lspci_tree(PastedLines& lines);

}  // namespace kfdctl
