// SPDX-License-Identifier: MIT
#include "tools/kfdctl/module/installed_module.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/output.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {
namespace {

// Which kinds of device a process has open.
struct Uses {
  bool engine = false;
  bool our_gpu = false;
  bool display = false;  // The card node of any DRM driver, which a desktop or login manager holds.
};

struct Holder {
  std::string name;
  Uses uses;
  // The process's folder in /proc, used as a pidfd so that a signal cannot reach a later process
  // with the same pid.
  UniqueFd folder;

  void send(int signal) const { syscall(SYS_pidfd_send_signal, folder.get(), signal, nullptr, 0); }
};

void note_descriptor(const fs::path& descriptor, Uses& uses) {
  // Anybody can open a device with O_PATH, which takes no reference to the module. The link of such
  // a descriptor has no permission bits.
  std::error_code other;
  if (fs::symlink_status(descriptor, other).permissions() == fs::perms::none)
    return;
  // AT_STATX_DONT_SYNC keeps a user's FUSE file system from being asked, since it might never
  // answer.
  struct statx file = {};
  if (statx(AT_FDCWD, descriptor.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0 ||
      !S_ISCHR(file.stx_mode))
    return;

  const std::string major = fmt::format("/sys/dev/char/{}:", file.stx_rdev_major);
  const fs::path device = fs::canonical(major + std::to_string(file.stx_rdev_minor), other);
  uses.engine |= device.filename() == "kfd-engine";
  // /dev/kfdkit has minor 0 of our major number. /dev/kfd has that major only if it is ours too.
  uses.our_gpu |= fs::canonical(major + "0", other).filename() == "kfdkit" ||
                  fs::canonical(device / "device/driver", other).filename() == kOurDriver;
  uses.display |=
      device.parent_path().filename() == "drm" && device.filename().native().starts_with("card");
}

std::vector<Holder> find_holders() {
  std::vector<Holder> holders;
  for (const auto& [pid, process] : numbered_entries("/proc")) {
    UniqueFd folder(open(process.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    Uses uses;
    std::error_code gone;
    for (fs::directory_iterator fd(process / "fd", gone), end; fd != end; fd.increment(gone))
      note_descriptor(fd->path(), uses);
    if (std::string name;
        (uses.engine || uses.our_gpu) && std::getline(std::ifstream(process / "comm"), name))
      holders.push_back({fmt::format("{} ({})", pid, printable(name)), uses, std::move(folder)});
  }
  return holders;
}

// The engine's open device is one reference. Each worker, which serves a client, adds more.
bool only_the_engine_holds_the_module() {
  return read_line(fs::path(kModuleSysfs) / "refcnt") == "1";
}

bool try_to_unload() {
  if (syscall(SYS_delete_module, kModuleName, O_NONBLOCK) == 0 || errno == ENOENT)
    return true;
  if (errno == EPERM)
    fail("only root can unload the module");
  if (errno != EWOULDBLOCK)
    kfdkit::throw_errno(fmt::format("cannot unload {}", kModuleName));
  return false;
}

}  // namespace

Strings modprobe_command(const std::string& gpus) {
  return {"/sbin/modprobe", kModuleName, "gpus=" + gpus};
}

void load_installed_module(const std::string& gpus) {
  unload_idle_module(false);
  capture_output(modprobe_command(gpus));
  check_loaded_cards(gpus);
}

void unload_idle_module(bool kill_clients) {
  using namespace std::chrono_literals;
  // The module releases a process's resources asynchronously, some time after the process exits.
  const auto deadline = std::chrono::steady_clock::now() + 30s;

  for (; fs::exists(kModuleSysfs) && !try_to_unload(); std::this_thread::sleep_for(20ms)) {
    const std::vector<Holder> holders = find_holders();
    Strings users;
    for (const Holder& holder : holders) {
      if (holder.uses.our_gpu && (holder.uses.display || !kill_clients))
        users.push_back(holder.name);
    }
    if (!users.empty())
      fail("the module stays loaded, because it is in use by process {}; {}",
           fmt::join(users, ", "),
           kill_clients ? "--force kills no process that may drive a display"
                        : "wait for that, or kill it with 'kfdctl gpu unload --force'");
    if (std::chrono::steady_clock::now() > deadline)
      fail(
          "the module stays loaded, because a process still has GPU memory; it is in 'kfdctl ps', "
          "or is a child that has inherited that memory");

    const bool idle = only_the_engine_holds_the_module();
    for (const Holder& holder : holders) {
      if (holder.uses.our_gpu)
        holder.send(SIGKILL);
      else if (idle)
        holder.send(SIGTERM);
    }
  }
}

}  // namespace kfdctl
