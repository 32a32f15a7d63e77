// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/memory.h"

#include <sys/resource.h>

#include <fstream>

#include "tools/kfdctl/base/process.h"
#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

uint64_t host_bytes(const fs::path& root) {
  std::string label;
  uint64_t kib = 0;
  std::ifstream(root / "proc/meminfo") >> label >> kib;  // the first line is MemTotal
  return kib << 10;
}

// The lowest limit of a cgroup and its ancestors. In a container, the upper folders of the cgroup's
// path may not exist, so missing folders are skipped.
uint64_t lowest_limit(const fs::path& hierarchy, fs::path group, const char* file) {
  uint64_t lowest = UINT64_MAX;
  for (;; group = group.parent_path()) {
    if (uint64_t limit = 0; std::ifstream(hierarchy / group.relative_path() / file) >> limit)
      lowest = std::min(lowest, limit);
    if (!group.has_relative_path())
      return lowest;
  }
}

uint64_t cgroup_bytes(const fs::path& root) {
  const fs::path mounts = root / "sys/fs/cgroup";
  uint64_t lowest = UINT64_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    std::string_view group = line;  // ID:CONTROLLERS:PATH, with no controllers in version 2
    take_until(group, ':');
    const std::string_view controllers = take_until(group, ':');
    if (controllers.empty())
      lowest = std::min({lowest, lowest_limit(mounts, group, "memory.max"),
                         lowest_limit(mounts, group, "memory.high")});
    else if (controllers == "memory")
      lowest = std::min(lowest, lowest_limit(mounts / "memory", group, "memory.limit_in_bytes"));
  }
  return lowest;
}

}  // namespace

unsigned default_memory_mib(const fs::path& root) {
  constexpr uint64_t kLeastMib = 128;

  // The fast guest's RAM is a file, so the limit on file size applies. QEMU needs a lot of address
  // space besides the guest's RAM.
  const uint64_t bytes = std::min({host_bytes(root), cgroup_bytes(root), hard_limit(RLIMIT_FSIZE),
                                   hard_limit(RLIMIT_AS) / 2, hard_limit(RLIMIT_DATA) / 2});
  return static_cast<unsigned>(std::max((bytes >> 20) / 4 * 3, kLeastMib));
}

}  // namespace kfdctl
