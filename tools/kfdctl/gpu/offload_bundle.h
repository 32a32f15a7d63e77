// SPDX-License-Identifier: MIT
#pragma once

#include <set>
#include <string>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// The target ids, such as "gfx90a:xnack+", of all HIP code in an ELF program or library. Only
// headers are read. Empty for any other file, for a damaged one, and for bundles that are
// compressed with zlib or in version 1 of the compressed format, which does not record a bundle's
// size.
std::set<std::string> read_offload_targets(const fs::path& file);

}  // namespace kfdctl
