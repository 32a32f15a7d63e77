// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/mounts.h"

#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/system_error.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

// Mounts an overlay at `folder` that shows the files of `from`, and keeps changes in the guest's
// RAM.
void mount_private(const fs::path& folder, const fs::path& from, const fs::path& workspace) {
  const fs::path upper = workspace / "upper";
  mount_at(workspace, "tmpfs", "tmpfs");
  mount_at(workspace / "lower", "", from, MS_BIND);  // this path needs no escaping in the options
  fs::create_directory(workspace / "work");
  fs::create_directory(upper);
  struct stat original {};
  checked(stat(from.c_str(), &original), from.native());
  checked(chown(upper.c_str(), original.st_uid, original.st_gid), "chown");
  checked(chmod(upper.c_str(), original.st_mode), "chmod");
  mount_at(folder, "overlay", "overlay", 0,
           fmt::format("lowerdir={0}/lower,upperdir={0}/upper,workdir={0}/work,xino=off,"
                       "redirect_dir=on",
                       workspace.native()));
}

}  // namespace

void mount_at(const fs::path& target, const std::string& type, const std::string& source,
              unsigned long flags, const std::string& options) {
  fs::create_directories(target);
  checked(mount(source.c_str(), target.c_str(), type.c_str(), flags, options.c_str()),
          fmt::format("cannot mount {} on {} in the guest", source, target.native()));
}

void mount_kernel_filesystems() {
  mount_at("/dev", "devtmpfs", "devtmpfs");
  mount_at("/proc", "proc", "proc");
  mount_at("/sys", "sysfs", "sysfs");
}

void mount_kernel_interfaces() {
  mount_at("/dev/pts", "devpts", "devpts", 0, "ptmxmode=0666");
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("fd/0", "/dev/stdin");
  fs::create_symlink("fd/1", "/dev/stdout");
  fs::create_symlink("fd/2", "/dev/stderr");

  const std::string known = read_file("/proc/filesystems");
  for (const auto& [folder, type] : {std::pair{"/sys/kernel/debug", "debugfs"},
                                     {"/sys/fs/cgroup", "cgroup2"},
                                     {"/sys/kernel/config", "configfs"},
                                     {"/sys/kernel/tracing", "tracefs"}}) {
    if (known.find(fmt::format("\t{}\n", type)) != std::string::npos)
      mount_at(folder, type, type);
  }
}

void enter_root(const GuestSpec& spec, const std::string& root) {
  const std::string exported = fs::path(kExportsFolder) / root;
  const std::string workspace = fs::path(kExportsFolder).parent_path() / root;
  const std::string staging = workspace + "/staging";
  mount_at(staging, "", exported, MS_BIND);
  for (const std::string folder : {"/dev", "/proc", "/sys"})
    mount_at(staging + folder, "", folder, MS_BIND | MS_REC);
  fs::current_path(staging);
  mount_at("/", "", ".", MS_MOVE);
  checked(chroot("."), "chroot");
  fs::current_path("/");

  size_t count = 0;
  for (const std::string& folder : spec.private_folders)
    mount_private(folder, exported + folder, fmt::format("{}/{}", workspace, count++));
  for (const std::string& folder : spec.shares_on_top)
    mount_at(folder, "", exported + folder, MS_BIND);
}

}  // namespace kfdctl
