// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "tools/kfdctl/base/process.h"
#include "tools/kfdctl/share/view.h"

namespace kfdctl {

// Where a guest may write. All paths are canonical.
struct GuestFolders {
  Strings shares;           // the host's folders, writable; none is within another
  Strings private_folders;  // these show the host's files, and keep changes in the guest
  Strings shares_on_top;    // the shares that lie in a private folder, or in the guest's own /dev

  bool is_shared(const fs::path& folder) const;
  // The tree that the guest sees, with `root` as its read-only root folder.
  View view(const fs::path& root) const;
};

// Drops each folder that lies within another, and those of the guest's own kernel: /proc, /sys and
// /dev.
GuestFolders plan_folders(std::vector<fs::path> shares, std::vector<fs::path> private_folders);

}  // namespace kfdctl
