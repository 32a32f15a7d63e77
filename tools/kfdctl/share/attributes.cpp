// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/attributes.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <array>

#include "common/system_error.h"
#include "tools/kfdctl/share/names.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

timespec time_to_set(const timespec& wanted, bool given, bool now) {
  if (now)
    return {0, UTIME_NOW};
  return given ? wanted : timespec{0, UTIME_OMIT};
}

// A request with an empty buffer asks only for the size of the value.
void reply_with_value(fuse_req_t request, const std::string& room, size_t size) {
  if (room.empty())
    fuse_reply_xattr(request, size);
  else
    fuse_reply_buf(request, room.data(), size);
}

}  // namespace

void Attributes::with_path(fuse_req_t request, FileNode& node,
                           const std::function<void(const char*)>& action) {
  const SharedFd fd = nodes_.open(node);
  const ActAsRequester requester(request);
  action(path_of_descriptor(fd->get()).c_str());
}

void Attributes::getattr(fuse_req_t request, fuse_ino_t id, fuse_file_info*) {
  FileNode& node = nodes_.at(id);
  nodes_.update(node);
  const struct stat attributes = rights_.attributes_for_guest(node);
  fuse_reply_attr(request, &attributes, attribute_lifetime(node));
}

void Attributes::setattr(fuse_req_t request, fuse_ino_t id, struct stat* wanted, int fields,
                         fuse_file_info* file) {
  FileNode& node = nodes_.at(id);
  with_path(request, node, [&](const char* path) {
    rights_.require_writable(node);
    if (fields & (FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID))
      checked(chown(path, fields & FUSE_SET_ATTR_UID ? rights_.user_on_host(wanted->st_uid) : -1,
                    fields & FUSE_SET_ATTR_GID ? rights_.group_on_host(wanted->st_gid) : -1),
              "chown");
    if (fields & FUSE_SET_ATTR_MODE)
      checked(chmod(path, wanted->st_mode), "chmod");
    if (fields & FUSE_SET_ATTR_SIZE)
      files_.truncate(node, wanted->st_size, file);
    if (fields & (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME)) {
      const std::array times{time_to_set(wanted->st_atim, fields & FUSE_SET_ATTR_ATIME,
                                         fields & FUSE_SET_ATTR_ATIME_NOW),
                             time_to_set(wanted->st_mtim, fields & FUSE_SET_ATTR_MTIME,
                                         fields & FUSE_SET_ATTR_MTIME_NOW)};
      checked(utimensat(AT_FDCWD, path, times.data(), 0), "utimensat");
    }
  });
  getattr(request, id, nullptr);
}

void Attributes::access(fuse_req_t request, fuse_ino_t id, int mask) {
  FileNode& node = nodes_.at(id);
  if (!node.synthetic)
    with_path(request, node, [mask](const char* path) {
      checked(faccessat(AT_FDCWD, path, mask, AT_EACCESS), "access");
    });
  fuse_reply_err(request, (mask & W_OK) && !node.writable() ? EROFS : 0);
}

void Attributes::statfs(fuse_req_t request, fuse_ino_t id) {
  FileNode& node = nodes_.at(id);
  struct statvfs usage {};
  if (!node.synthetic)
    checked(fstatvfs(nodes_.open(node)->get(), &usage), "statfs");
  fuse_reply_statfs(request, &usage);
}

void Attributes::getxattr(fuse_req_t request, fuse_ino_t id, const char* name, size_t size) {
  with_path(request, nodes_.at(id), [&](const char* path) {
    std::string value(size, '\0');
    reply_with_value(request, value, checked(::getxattr(path, name, value.data(), size), name));
  });
}

void Attributes::listxattr(fuse_req_t request, fuse_ino_t id, size_t size) {
  with_path(request, nodes_.at(id), [&](const char* path) {
    std::string names(size, '\0');
    reply_with_value(request, names, checked(::listxattr(path, names.data(), size), "listxattr"));
  });
}

void Attributes::setxattr(fuse_req_t request, fuse_ino_t id, const char* name, const char* value,
                          size_t size, int flags) {
  FileNode& node = nodes_.at(id);
  with_path(request, node, [&](const char* path) {
    rights_.require_writable(node);
    checked(::setxattr(path, name, value, size, flags), name);
  });
  fuse_reply_err(request, 0);
}

void Attributes::removexattr(fuse_req_t request, fuse_ino_t id, const char* name) {
  FileNode& node = nodes_.at(id);
  with_path(request, node, [&](const char* path) {
    rights_.require_writable(node);
    checked(::removexattr(path, name), name);
  });
  fuse_reply_err(request, 0);
}

}  // namespace kfdctl
