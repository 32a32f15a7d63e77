// SPDX-License-Identifier: MIT
// The doctor works in two steps. It first gathers all that it needs to know into a Machine, and
// then judges only that. So an archived Machine gets the same diagnosis wherever it is read.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/kfdctl/base/file_set.h"

namespace kfdctl {

// Paths in Machine::files, besides the PCI devices, KFD's topology and the verdicts of our module.
constexpr const char* kCommandLineFile = "proc/cmdline";
constexpr const char* kKernelReleaseFile = "proc/sys/kernel/osrelease";
constexpr const char* kSecurityLabelFile = "proc/self/attr/current";
constexpr const char* kSelinuxEnforceFile = "sys/fs/selinux/enforce";
constexpr const char* kNoRetryFile = "sys/module/amdgpu/parameters/noretry";
constexpr const char* kExperimentsFile = "sys/module/amdgpu/parameters/exp_hw_support";
// Only an amdgpu that was built with KFD has this option.
constexpr const char* kSchedulerFile = "sys/module/amdgpu/parameters/sched_policy";
constexpr const char* kKernelLogFile = "kernel.log";
// In modprobe's order of precedence for files with the same name.
constexpr const char* kModprobeFolders[] = {"etc/modprobe.d", "run/modprobe.d",
                                            "usr/local/lib/modprobe.d", "usr/lib/modprobe.d",
                                            "lib/modprobe.d"};

// The result of opening a device node for reading and writing.
struct DeviceAccess {
  int error = 0;
  // The remaining fields are set only if the error is EACCES and stat() worked on the node.
  bool described = false;
  unsigned mode = 0;
  unsigned gid = 0;
  std::string group{};           // empty if the id has no name
  std::string user{};            // empty if the id has no name
  bool mode_allows = false;      // the permission bits allow this user to read and write
  bool listed_in_group = false;  // /etc/group lists the user, which takes effect at the next login
  bool on_nodev_mount = false;
};

// A GPU as a runtime lists it.
struct Agent {
  std::string address;
  std::string name;
};

// What ROCr and HIP did when they were started. A string is empty if it does not apply.
struct RuntimeProbe {
  bool asked = false;  // false for a copied machine, whose runtime is never run
  std::string load_error;
  std::string thunk_file;
  std::string runtime_file;
  std::string start_error;
  bool started = false;
  std::vector<Agent> agents;
  std::string hip_file;
  std::string hip_error;
  bool hip_answered = false;
  std::vector<Agent> hip_devices;
};

struct GpuLibrary {
  std::string name;
  std::string path;
  std::set<std::string> targets;  // empty if its code is stored in a way that cannot be read
};

// What the files of a ROCm installation say.
struct InstalledRocm {
  std::string runtime_file;
  std::string hip_file;
  std::string release;  // from .info/version, which distributions' packages lack
  std::vector<GpuLibrary> libraries;
};

// The entry of Machine::present that shows that our module is loaded.
std::string our_module_path();

struct Machine {
  FileSet files;
  std::set<std::string> present;  // paths that exist, and whose contents do not matter
  std::map<std::string, std::string> variables;
  std::map<std::string, DeviceAccess> devices;  // by path, such as /dev/kfd
  RuntimeProbe runtime;
  InstalledRocm rocm;

  std::optional<std::string> variable(const std::string& name) const {
    const auto found = variables.find(name);
    return found == variables.end() ? std::nullopt : std::optional(found->second);
  }
  bool has(const std::string& path) const { return present.contains(path); }
  bool in_container() const { return has(".dockerenv") || has("run/.containerenv"); }
  bool has_kfd() const;
  bool has_virtual_gpus() const;
  bool is_wsl() const;
};

}  // namespace kfdctl
