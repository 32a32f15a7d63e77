// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <linux/kfd_sysfs.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "tools/kfdctl/doctor/checks.h"
#include "tools/kfdctl/driver.h"

namespace kfdctl {
namespace {

using enum Check::Status;

int open_error(const fs::path& file) {
  const UniqueFd device(open(file.c_str(), O_RDWR | O_CLOEXEC));
  return device ? 0 : errno;
}

bool is_listed_in(const group& entry, const passwd& user) {
  for (char** member = entry.gr_mem; *member; ++member) {
    if (std::strcmp(*member, user.pw_name) == 0)
      return true;
  }
  return user.pw_gid == entry.gr_gid;
}

void explain_denial(const fs::path& file, Check& check) {
  struct stat info {};
  if (stat(file.c_str(), &info) < 0) {
    check.advice = "check the permissions of its folder";
    return;
  }
  const group* entry = getgrgid(info.st_gid);
  const passwd* user = getpwuid(geteuid());
  const std::string name = entry ? entry->gr_name : std::to_string(info.st_gid);
  check.finding += fmt::format("; it has mode {:04o} and group {}", info.st_mode & 07777, name);

  if ((info.st_mode & 060) != 060 || info.st_gid == 0)
    check.advice =
        "it is not open to a group of users; add a udev rule with GROUP=\"render\", "
        "MODE=\"0660\"";
  else if (info.st_gid == getegid() || group_member(info.st_gid))
    check.advice = "you are in that group, so look for an ACL or a security module";
  else if (entry && user && is_listed_in(*entry, *user))
    check.advice = fmt::format("you were added to {} after this login; log in again", name);
  else if (entry && user)
    check.advice =
        fmt::format("run 'sudo usermod -aG {} {}' and log in again", name, user->pw_name);
  else
    check.advice = fmt::format("start the container with '--group-add {}'", info.st_gid);
}

bool check_module(const fs::path& root, Checks& checks) {
  const fs::path modules = root / "sys/module";
  if (!has_kfd(root)) {
    const bool has_amdgpu = fs::exists(modules / "amdgpu");
    checks.push_back({"driver", kProblem,
                      has_amdgpu ? "amdgpu is loaded, but has no KFD" : "no KFD driver is loaded",
                      has_amdgpu
                          ? "use a kernel that was built with CONFIG_HSA_AMD"
                          : "run 'sudo modprobe amdgpu', or 'kfdctl run' for a virtual GPU"});
    return false;
  }
  checks.push_back({"driver", kOk,
                    fs::exists(modules / kModuleName)
                        ? fmt::format("{} is loaded, and its GPUs are virtual", kModuleName)
                        : "KFD is loaded"});
  return true;
}

void check_kfd_nodes(const std::vector<Gpu>& gpus, const Topology& topology, Checks& checks) {
  const bool some_hidden = std::any_of(topology.begin(), topology.end(),
                                       [](const TopologyNode& node) { return node.hidden; });
  for (const Gpu& gpu : gpus) {
    const std::string address = gpu.device->address.text();
    if (gpu.node) {
      checks.push_back({"node", kOk, fmt::format("{} is KFD node {}", address, gpu.node->id)});
    } else if (some_hidden) {
      checks.push_back({"node", kNote, address + " has no KFD node, or a device cgroup hides it"});
    } else {
      checks.push_back({"node", kProblem, address + " has no KFD node",
                        gpu.atomics.verdict == Verdict::kRejected
                            ? "see its verdict"
                            : "look for the cause with 'sudo dmesg | grep -i -e kfd -e amdgpu'"});
    }
  }
}

// A container is often given only some render nodes, and thunks then leave the other GPUs out.
Topology check_render_nodes(const fs::path& root, const Topology& topology, Checks& checks) {
  Topology visible;
  Checks absent;
  for (const TopologyNode& node : topology) {
    if (node.hidden) {
      absent.push_back({"render node", kNote,
                        fmt::format("a device cgroup hides KFD node {} (EPERM)", node.id),
                        "in a container, pass its render node in with '--device'"});
      continue;
    }
    const fs::path file = root / node.render_node().substr(1);
    const int error = node.gpu_id ? open_error(file) : 0;
    if (error == ENOENT || error == EPERM) {
      absent.push_back(explain_open_error("render node", file, error));
    } else if (error) {
      checks.push_back(explain_open_error("render node", file, error));
      checks.back().finding += ". With AMD's thunk this keeps ROCm from starting on any GPU";
    } else {
      visible.push_back(node);
      if (node.gpu_id)
        checks.push_back({"render node", kOk, file.native() + " opens"});
    }
  }
  const bool has_gpu = std::any_of(visible.begin(), visible.end(),
                                   [](const TopologyNode& node) { return node.gpu_id; });
  for (Check& check : absent) {
    check.status = has_gpu ? kNote : kProblem;
    check.finding += ". ROCm leaves this GPU out";
    checks.push_back(std::move(check));
  }
  return visible;
}

Check check_svm(const TopologyNode& node) {
  if (!(node.property("capability") & HSA_CAP_SVMAPI_SUPPORTED)) {
    return {
        "svm", kNote,
        fmt::format("node {} has no shared virtual memory, so no XNACK and no migration", node.id),
        node.gfx().major() >= 9 ? "Linux's KFD has it if built with CONFIG_HSA_AMD_SVM" : ""};
  }
  const std::string_view xnack = node.gfx().xnack();
  return {"svm", kOk,
          fmt::format("node {} has shared virtual memory; {}", node.id,
                      xnack == "per-process" ? "HSA_XNACK=1 turns page faults on"
                      : xnack == "per-boot"  ? "page faults need amdgpu.noretry=0 and HSA_XNACK=1"
                                             : "Linux allows no XNACK on it")};
}

}  // namespace

Check explain_open_error(const std::string& layer, const fs::path& file, int error) {
  const char* name = strerrorname_np(error);
  Check check{layer, kProblem,
              fmt::format("cannot open {}: {} ({})", file.native(), std::strerror(error),
                          name ? name : "?")};
  if (error == EACCES)
    explain_denial(file, check);
  else if (error == ENOENT || error == EPERM)
    check.advice = fmt::format("in a container, pass it in with '--device {}'", file.native());
  else if (error == ENOMEM)
    check.advice =
        "this is no matter of permissions, and need not be a lack of memory: it has been "
        "seen with a GPU that KFD does not support. See 'sudo dmesg'";
  return check;
}

Topology check_driver(const fs::path& root, const std::vector<Gpu>& gpus, const Topology& topology,
                      Checks& checks) {
  if (!check_module(root, checks))
    return {};
  const fs::path kfd = root / "dev/kfd";
  const int error = open_error(kfd);
  checks.push_back(error ? explain_open_error("/dev/kfd", kfd, error)
                         : Check{"/dev/kfd", kOk, "it opens"});
  Topology visible = check_render_nodes(root, topology, checks);
  check_kfd_nodes(gpus, topology, checks);
  for (const TopologyNode& node : visible) {
    if (node.gpu_id)
      checks.push_back(check_svm(node));
  }
  return visible;
}

}  // namespace kfdctl
