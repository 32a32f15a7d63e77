// SPDX-License-Identifier: MIT
// Opening /dev/kfd and the render nodes, and what it means if that fails.
#pragma once

#include <string>

#include "tools/kfdctl/doctor/base/check.h"
#include "tools/kfdctl/doctor/machine/machine.h"

namespace kfdctl {

// Opens the node at `path` below `root`, and closes it again.
DeviceAccess try_device(const fs::path& root, const std::string& path);

// Explains why the device did not open. The caller fills in the check's layer.
Check explain_open_error(const Machine& machine, const std::string& path,
                         const DeviceAccess& access);

}  // namespace kfdctl
