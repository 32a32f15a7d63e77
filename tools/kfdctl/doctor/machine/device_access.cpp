// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/machine/device_access.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstring>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

// What a user namespace shows for a group that it does not map. Its name is nogroup or nobody.
constexpr unsigned kOverflowGid = 65534;

bool is_listed_in(const group& entry, const passwd& user) {
  for (char** member = entry.gr_mem; *member; ++member) {
    if (std::strcmp(*member, user.pw_name) == 0)
      return true;
  }
  return user.pw_gid == entry.gr_gid;
}

void describe_permissions(const fs::path& file, DeviceAccess& access) {
  struct stat info {};
  struct statvfs mount {};
  access.described = stat(file.c_str(), &info) == 0 && statvfs(file.c_str(), &mount) == 0;
  if (!access.described)
    return;
  access.mode = info.st_mode & ALLPERMS;
  access.gid = info.st_gid;
  const group* entry = getgrgid(info.st_gid);
  const passwd* user = getpwuid(geteuid());
  access.group = entry ? entry->gr_name : "";
  access.user = user ? user->pw_name : "";
  access.listed_in_group = entry && user && is_listed_in(*entry, *user);
  const bool in_group = info.st_gid == getegid() || group_member(info.st_gid);
  // All unmapped ids appear as the overflow id, so a match on that id proves nothing.
  const unsigned bits = info.st_uid == geteuid() && info.st_uid != kOverflowGid ? info.st_mode >> 6
                        : in_group && info.st_gid != kOverflowGid               ? info.st_mode >> 3
                                                                                : info.st_mode;
  access.mode_allows = (bits & (S_IROTH | S_IWOTH)) == (S_IROTH | S_IWOTH);
  access.on_nodev_mount = S_ISCHR(info.st_mode) && (mount.f_flag & ST_NODEV);
}

void blame_security_module(const Machine& machine, Check& check) {
  const std::string label = machine.files.line(kSecurityLabelFile);
  if (label.starts_with("container")) {
    check.finding += ". Those allow it, so SELinux keeps it from this container";
    check.advice = "run 'sudo setsebool -P container_use_devices 1' on the host";
  } else if (machine.files.line(kSelinuxEnforceFile) == "1") {
    check.finding += ". Those allow it, and SELinux is enforcing";
    check.advice =
        "'sudo ausearch -m avc -ts recent | audit2why' names the rule or boolean to change";
  } else if (label == "(enforce)") {
    check.finding += ". Those allow it, and AppArmor confines this process";
    check.advice = "add the device to its AppArmor profile, or run the program outside the snap";
  } else {
    check.finding += ". Those allow it, so an ACL or a sandbox does not";
    check.advice = "look for an entry that names you or your group, with getfacl";
  }
}

void explain_denial(const Machine& machine, const DeviceAccess& access, Check& check) {
  if (!access.described) {
    check.advice = "let everybody search its folder, with 'sudo chmod 755'";
    return;
  }
  const std::string group = access.group.empty() ? std::to_string(access.gid) : access.group;
  check.finding += fmt::format("; it has mode {:04o} and group {}", access.mode, group);
  if (access.on_nodev_mount) {
    check.finding += ", on a file system that is mounted with nodev";
    check.advice = "mount that file system without nodev, or pass the device in with '--device'";
  } else if (access.mode_allows) {
    blame_security_module(machine, check);
  } else if (access.gid == kOverflowGid) {
    check.finding +=
        ", which stands for a group that is not mapped into this user namespace, as in "
        "a rootless container";
    check.advice =
        machine.has(".dockerenv")
            ? "rootless Docker cannot keep your groups, so on the host run 'sudo setfacl -m "
              "u:$USER:rw /dev/kfd /dev/dri/renderD*'"
            : "as a member of the device's group on the host, start the container with "
              "'--group-add keep-groups'";
  } else if ((access.mode & 060) != 060 || access.gid == 0) {
    check.advice =
        R"(it is not open to a group of users; add a udev rule with GROUP="render", MODE="0660")";
  } else if (access.group.empty() || access.user.empty()) {
    check.advice = fmt::format("start the container with '--group-add {}'", access.gid);
  } else if (access.listed_in_group) {
    check.advice = fmt::format("you were added to {} after this login; log in again", group);
  } else {
    check.advice = fmt::format("run 'sudo usermod -aG {} {}' and log in again", group, access.user);
    if (machine.in_container())
      check.advice += fmt::format("; for a container, start it with '--group-add {}'", access.gid);
  }
}

// The causes are those in Linux's kfd_open(), drm_open() and the layers above them.
std::pair<std::string_view, std::string> cause_and_cure(const std::string& path, int error) {
  const bool is_kfd = path == "/dev/kfd";
  switch (error) {
    case ENOENT:
      return {"", fmt::format("in a container or sandbox, pass it in with '--device {}'; "
                              "elsewhere, mount devtmpfs on /dev",
                              path)};
    case EPERM:
      return {
          "A device cgroup forbids it, as for a container or a batch job that was not given it",
          fmt::format("ask for the GPU; in a container, with '--device {}' in place of a volume",
                      path)};
    case ENXIO:
    case ENODEV:
      return {
          "No driver has the node's number: the driver or the GPU has gone since the node was made",
          "start the container again, or else reload the driver, so that the node is made anew"};
    case EAGAIN:
    case EINVAL:
      return {is_kfd ? "KFD is locked, as during a GPU reset or suspend. It stays locked if that "
                       "failed, or if a GPU was unbound from amdgpu"
                     : "The GPU is switched off, or did not wake up",
              fmt::format("before you restart the machine, which unlocks it, {}", kReadTheLog)};
    case ENOMEM:
      return {
          "This is no matter of permissions, and need not be a lack of memory: it has been seen "
          "with a GPU that KFD does not support",
          kReadTheLog};
    case ENOSPC:
      return {"KFD has no process address space id (PASID) left",
              "end some of the processes that 'kfdctl ps' lists"};
    case EMFILE:
    case ENFILE:
      return {"Too many files are open", "close some, or raise the limit with 'ulimit -n'"};
    case EINTR:
    case EBUSY:
      return {"The driver was busy, or a signal came", "try again"};
    case EHWPOISON:
      return {"amdgpu has disabled the GPU after an uncorrectable error", "restart the machine"};
    case EISDIR:
      return {"It is a folder, which Docker makes for a volume whose source is missing",
              fmt::format("remove it, and pass the device in with '--device {}'", path)};
    case EROFS:
      return {"It is a plain file on a read-only file system, not a device",
              fmt::format("pass the device in with '--device {}'", path)};
    default:
      return {"The driver failed to set this process up", kReadTheLog};
  }
}

}  // namespace

DeviceAccess try_device(const fs::path& root, const std::string& path) {
  const fs::path file = root / fs::path(path).relative_path();
  DeviceAccess access;
  const UniqueFd device(open(file.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY));
  access.error = device ? 0 : errno;
  if (access.error == EACCES)
    describe_permissions(file, access);
  return access;
}

Check explain_open_error(const Machine& machine, const std::string& path,
                         const DeviceAccess& access) {
  const char* name = strerrorname_np(access.error);
  Check check{
      "", Check::Status::kProblem,
      fmt::format("cannot open {}: {} ({})", path, std::strerror(access.error), name ? name : "?")};
  if (access.error == EACCES) {
    explain_denial(machine, access, check);
  } else {
    const auto [cause, cure] = cause_and_cure(path, access.error);
    check.finding += fmt::format("{}{}", cause.empty() ? "" : ". ", cause);
    check.advice = cure;
  }
  return check;
}

}  // namespace kfdctl
