// SPDX-License-Identifier: MIT
#include "engine/process/placement.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <mntent.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "common/system_error.h"

namespace kfdkit::engine {
namespace {

// The mount point of the cgroup v1 hierarchy with this controller, or of cgroup v2 if it is "".
std::string find_hierarchy(const std::string& controller) {
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "r"),
                                                     endmntent);
  if (!mounts)
    throw_errno("/proc/self/mounts");
  const std::string type = controller.empty() ? "cgroup2" : "cgroup";
  while (const mntent* mount = getmntent(mounts.get())) {
    if (mount->mnt_type == type && (controller.empty() || hasmntopt(mount, controller.c_str())))
      return mount->mnt_dir;
  }
  throw std::runtime_error(fmt::format("the engine sees no mount of {}{}{}", type,
                                       controller.empty() ? "" : " with ", controller));
}

void join_cgroup(const vgpu_cgroup& cgroup) {
  const std::filesystem::path path = cgroup.path;
  if (std::ranges::count(path, "..") != 0)
    throw std::runtime_error("the client's cgroup is outside the engine's cgroup namespace");

  const std::string folder = find_hierarchy(cgroup.controller) + path.native();
  const std::string failure = "cannot join the cgroup " + folder;
  const UniqueFd members(
      checked(open((folder + "/cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC), failure));
  checked(write(members.get(), "0", 1), failure);
}

// Also sets RLIMIT_NICE, so that a queue's priority can lower its threads' nice value to `lowest`.
void set_nice_value(int nice, int lowest) {
  constexpr int kLimitOfNiceZero = 20;

  checked(setpriority(PRIO_PROCESS, 0, nice), fmt::format("cannot take the nice value {}", nice));
  rlimit limit = {};
  checked(getrlimit(RLIMIT_NICE, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(limit.rlim_max, kLimitOfNiceZero - lowest);
  checked(setrlimit(RLIMIT_NICE, &limit), "setrlimit");
}

}  // namespace

void adopt_client_placement(const Context& context, int boost) {
  for (uint32_t index = 0; const auto cgroup = context.missing_cgroup(index);) {
    join_cgroup(*cgroup);
    index = cgroup->index + 1;
  }

  // After the cgroups, because joining a cpuset changes the affinity.
  const vgpu_client_info& client = context.client();
  checked(sched_setaffinity(0, sizeof client.cpus, reinterpret_cast<const cpu_set_t*>(client.cpus)),
          "cannot run on the client's CPUs");
  set_nice_value(client.nice - boost, client.lowest_nice - boost);
}

}  // namespace kfdkit::engine
