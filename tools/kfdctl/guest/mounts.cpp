// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/mounts.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/system_error.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

void mount_at(const fs::path& target, const std::string& type, const std::string& source,
              unsigned long flags = 0, const std::string& options = "") {
  fs::create_directories(target);
  checked(mount(source.c_str(), target.c_str(), type.c_str(), flags, options.c_str()),
          fmt::format("cannot mount {} on {} in the guest", source, target.native()));
}

void mount_9p(const fs::path& target, const std::string& tag, bool writable) {
  // Only what cannot change may be cached. `mmap` caches just enough for shared mappings.
  mount_at(target, "9p", tag, writable ? 0 : MS_RDONLY,
           fmt::format("trans=virtio,version=9p2000.L,msize=512000,access=any,cache={}",
                       writable ? "mmap" : "loose"));
}

bool kernel_has(const std::string& filesystem) {
  return read_file("/proc/filesystems").find('\t' + filesystem + '\n') != std::string::npos;
}

// Without overlayfs a folder can still take new entries, but those of the host stay read-only.
void link_entries(const fs::path& from, const fs::path& to) {
  std::error_code skipped;  // other users' entries, and those that vanish meanwhile
  for (const fs::directory_entry& entry : fs::directory_iterator(from, skipped)) {
    const fs::path target = to / entry.path().filename();
    if (entry.is_symlink(skipped))
      fs::copy_symlink(entry, target, skipped);
    else if (entry.is_directory(skipped) && fs::create_directory(target))
      mount(entry.path().c_str(), target.c_str(), nullptr, MS_BIND, nullptr);
    else
      fs::create_symlink(entry, target);
  }
}

// Keeps the host's files in `folder` visible, and lets the guest write there in its own memory.
void mount_scratch(const fs::path& folder, const fs::path& workspace) {
  const fs::path lower = workspace / "lower";
  const fs::path upper = workspace / "upper";
  mount_at(workspace, "tmpfs", "tmpfs");
  mount_at(lower, "", folder, MS_BIND);
  fs::create_directory(upper);
  fs::permissions(upper, fs::status(folder).permissions());
  if (kernel_has("overlay")) {
    fs::create_directory(workspace / "work");
    mount_at(folder, "overlay", "overlay", 0,
             fmt::format("lowerdir={0}/lower,upperdir={0}/upper,workdir={0}/work,xino=off",
                         workspace.native()));
  } else {
    link_entries(lower, upper);
    mount_at(folder, "", upper, MS_BIND | MS_REC);
  }
}

void populate_dev() {
  mount_at("/dev/pts", "devpts", "devpts", 0, "ptmxmode=0666");
  mount_at("/dev/shm", "tmpfs", "tmpfs");
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("fd/0", "/dev/stdin");
  fs::create_symlink("fd/1", "/dev/stdout");
  fs::create_symlink("fd/2", "/dev/stderr");
}

}  // namespace

void mount_kernel_filesystems() {
  mount_at("/dev", "devtmpfs", "devtmpfs");
  mount_at("/proc", "proc", "proc");
  mount_at("/sys", "sysfs", "sysfs");
}

void enter_host_root(const GuestSpec& spec) {
  const bool root_is_shared = !spec.shares.empty() && spec.shares.front() == "/";
  mount_9p("/host", root_is_shared ? GuestSpec::share_tag(0) : GuestSpec::kRootTag, root_is_shared);
  for (const std::string folder : {"/dev", "/proc", "/sys"})
    mount_at("/host" + folder, "", folder, MS_MOVE);
  fs::current_path("/host");
  mount_at("/", "", ".", MS_MOVE);
  checked(chroot("."), "chroot");
  fs::current_path("/");

  populate_dev();
  if (kernel_has("debugfs"))
    mount_at("/sys/kernel/debug", "debugfs", "debugfs");
  if (kernel_has("cgroup2"))
    mount_at("/sys/fs/cgroup", "cgroup2", "cgroup2");
  if (kernel_has("configfs"))
    mount_at("/sys/kernel/config", "configfs", "configfs");
  if (kernel_has("tracefs"))
    mount_at("/sys/kernel/tracing", "tracefs", "tracefs");
  for (size_t i = 0; i < spec.scratch.size(); ++i)
    mount_scratch(spec.scratch[i], fmt::format("/dev/.scratch/{}", i));
  for (size_t i = root_is_shared ? 1 : 0; i < spec.shares.size(); ++i)
    mount_9p(spec.shares[i], GuestSpec::share_tag(i), true);
}

}  // namespace kfdctl
