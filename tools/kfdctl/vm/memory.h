// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// Three quarters of the memory that this process may use: the host's, or less if its cgroup or its
// resource limits say so. `root` is where /proc and /sys are.
unsigned default_memory_mib(const fs::path& root = "/");

}  // namespace kfdctl
