// SPDX-License-Identifier: MIT
#include "libhsakmt/driver/device_file.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <vector>

#include "libhsakmt/base/error.h"

namespace hsakmt {
namespace {

bool user_is_member(const group& entry) {
  std::vector<char> buffer(16384);
  passwd storage{};
  passwd* user = nullptr;
  getpwuid_r(geteuid(), &storage, buffer.data(), buffer.size(), &user);
  for (char** member = entry.gr_mem; user && *member; ++member) {
    if (strcmp(*member, user->pw_name) == 0)
      return true;
  }
  return false;
}

std::string access_advice(const char* path) {
  struct stat status {};
  if (stat(path, &status) != 0)
    return "";
  std::vector<char> buffer(65536);
  group storage{};
  group* entry = nullptr;
  getgrgid_r(status.st_gid, &storage, buffer.data(), buffer.size(), &entry);
  const std::string name = entry ? entry->gr_name : std::to_string(status.st_gid);
  if ((status.st_mode & (S_IRGRP | S_IWGRP)) != (S_IRGRP | S_IWGRP))
    return " (its group '" + name + "' may not read and write it: check the udev rules)";
  if (entry && user_is_member(*entry))
    return " (you are in its group '" + name + "', but this login is older: log in again)";
  return " (join its group '" + name + "', then log in again)";
}

}  // namespace

kfdkit::UniqueFd open_device(const char* path, HSAKMT_STATUS failure) {
  kfdkit::UniqueFd fd(open(path, O_RDWR | O_CLOEXEC));
  if (fd)
    return fd;
  const int error = errno;
  std::string advice;
  if (error == EACCES)
    advice = access_advice(path);
  else if (error == ENOENT)
    advice = " (load the amdgpu module, or pass the device into the container)";
  else if (error == EPERM)
    advice = " (the container's device rules forbid it)";
  else if (error == ENOMEM)
    advice = " (often this means a GPU that the driver could not set up: see dmesg)";
  fail_errno(failure, error, "cannot open %s%s", path, advice.c_str());
}

}  // namespace hsakmt
