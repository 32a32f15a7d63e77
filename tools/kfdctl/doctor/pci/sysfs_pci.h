// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "tools/kfdctl/base/file_set.h"
#include "tools/kfdctl/doctor/pci/pci.h"

namespace kfdctl {

void copy_pci_devices(const fs::path& root, FileSet& files);
std::vector<PciDevice> parse_pci_devices(const FileSet& files);

}  // namespace kfdctl
