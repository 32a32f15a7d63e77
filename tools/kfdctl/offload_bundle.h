// SPDX-License-Identifier: MIT
#pragma once

#include <set>
#include <string>

#include "tools/kfdctl/files.h"

namespace kfdctl {

// The GPU targets, such as "gfx90a:xnack+", of all HIP code in an ELF program or library. Reads
// only headers. Empty if the file is anything else, is damaged, or has compressed bundles.
std::set<std::string> read_offload_targets(const fs::path& file);

}  // namespace kfdctl
