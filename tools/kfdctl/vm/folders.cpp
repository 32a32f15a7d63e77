// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/folders.h"

#include <algorithm>

namespace kfdctl {
namespace {

bool belongs_to_kernel(const fs::path& folder) {
  return is_within(folder, "/proc") || is_within(folder, "/sys") ||
         (is_within(folder, "/dev") && !is_within(folder, "/dev/shm"));
}

// Whether `folder` lies within one of `mounts`. The guest's /dev hides the host's, so a mount
// outside /dev covers nothing inside it.
bool covered(const fs::path& folder, const Strings& mounts) {
  return std::any_of(mounts.begin(), mounts.end(), [&](const fs::path& mount) {
    return is_within(folder, mount) && is_within(folder, "/dev") == is_within(mount, "/dev");
  });
}

}  // namespace

bool GuestFolders::is_shared(const fs::path& folder) const { return covered(folder, shares); }

View GuestFolders::view(const fs::path& root) const {
  View view{.source = root};
  // The guest mounts on these, so they must be there even if the root has none.
  for (const char* folder : {"/dev", "/proc", "/sys"})
    view.put(folder, "", false);
  for (const std::string& folder : private_folders)
    view.put(folder, folder == "/run" ? "" : folder, false);
  for (const std::string& folder : shares)
    view.put(folder, folder == "/" ? root : fs::path(folder), true);
  // AMD's thunk and ROCm SMI keep mutexes for the machine's GPUs in these shared-memory files. Each
  // guest has its own GPUs, and so needs its own files.
  if (is_shared("/dev/shm"))
    view.at("/dev/shm").own_names = {"hsakmt_", "sem.hsakmt_", "rocm_smi_"};
  return view;
}

GuestFolders plan_folders(std::vector<fs::path> shares, std::vector<fs::path> private_folders) {
  std::sort(shares.begin(), shares.end());
  std::sort(private_folders.begin(), private_folders.end());
  GuestFolders plan;
  for (const fs::path& folder : shares) {
    if (!belongs_to_kernel(folder) && !covered(folder, plan.shares))
      plan.shares.push_back(folder);
  }
  for (const fs::path& folder : private_folders) {
    if (!belongs_to_kernel(folder) && !covered(folder, plan.shares) &&
        !covered(folder, plan.private_folders))
      plan.private_folders.push_back(folder);
  }
  for (const std::string& folder : plan.shares) {
    if (is_within(folder, "/dev") || covered(folder, plan.private_folders))
      plan.shares_on_top.push_back(folder);
  }
  return plan;
}

}  // namespace kfdctl
