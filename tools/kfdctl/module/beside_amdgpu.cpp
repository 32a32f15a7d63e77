// SPDX-License-Identifier: MIT
#include "tools/kfdctl/module/beside_amdgpu.h"

#include <sched.h>
#include <sys/mount.h>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/files.h"

namespace kfdctl {
namespace {

constexpr const char* kOurSysfs = "/sys/devices/virtual/kfdkit/kfdkit";
constexpr const char* kUsualSysfs = "/sys/devices/virtual/kfd/kfd";

// Only root may mount, so any other user also enters a user namespace, with the same uid and gid.
void enter_mount_namespace() {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  kfdkit::checked(unshare(CLONE_NEWNS | (user != 0 ? CLONE_NEWUSER : 0)), "unshare");
  if (user != 0) {
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", fmt::format("{0} {0} 1", user));
    write_file("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
  }
  kfdkit::checked(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "mount");
}

}  // namespace

void take_the_place_of_amdgpu() {
  if (!fs::exists(kOurSysfs))
    return;
  if (!fs::exists(kUsualSysfs))
    fail("there is no /dev/kfd since amdgpu took it; run 'sudo systemctl restart kfdkit'");
  if (fs::equivalent(fs::path(kOurSysfs) / "topology", fs::path(kUsualSysfs) / "topology"))
    return;

  // Any of these steps may be refused. Ubuntu allows the namespace, but grants no capability in it.
  try {
    enter_mount_namespace();
    for (const auto& [ours, usual] :
         {std::pair(kOurSysfs, kUsualSysfs), {"/dev/kfdkit", "/dev/kfd"}})
      kfdkit::checked(mount(ours, usual, nullptr, MS_BIND, nullptr),
                      fmt::format("cannot mount {} on {}", ours, usual));
  } catch (const std::system_error& error) {
    fail("amdgpu has /dev/kfd, and a namespace for ours is refused ({}); try sudo or --vm",
         error.what());
  }
}

}  // namespace kfdctl
