// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/folders.h"

#include <algorithm>

namespace kfdctl {
namespace {

bool belongs_to_kernel(const fs::path& folder) {
  return is_within(folder, "/proc") || is_within(folder, "/sys") ||
         (is_within(folder, "/dev") && !is_within(folder, "/dev/shm"));
}

// The guest's /dev hides the host's, even if the root is shared.
bool covered(const fs::path& folder, const Strings& mounts) {
  return std::any_of(mounts.begin(), mounts.end(), [&](const fs::path& mount) {
    return is_within(folder, mount) && is_within(folder, "/dev") == is_within(mount, "/dev");
  });
}

}  // namespace

GuestFolders plan_folders(std::vector<fs::path> shares, std::vector<fs::path> scratch) {
  std::sort(shares.begin(), shares.end());
  std::sort(scratch.begin(), scratch.end());
  GuestFolders plan;
  for (const fs::path& folder : shares) {
    if (!belongs_to_kernel(folder) && !covered(folder, plan.shares))
      plan.shares.push_back(folder);
  }
  for (const fs::path& folder : scratch) {
    if (folder != "/" && !belongs_to_kernel(folder) && !covered(folder, plan.shares) &&
        !covered(folder, plan.scratch))
      plan.scratch.push_back(folder);
  }
  return plan;
}

}  // namespace kfdctl
