// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "tools/kfdctl/process.h"

namespace kfdctl {

struct GuestFolders {
  Strings shares;
  Strings scratch;
};

// Decides what to mount over the read-only root. All paths are canonical. A folder that another
// one covers is left out, and so is whatever belongs to the guest's own kernel.
GuestFolders plan_folders(std::vector<fs::path> shares, std::vector<fs::path> scratch);

}  // namespace kfdctl
