// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/rights.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/sysmacros.h>

#include "common/system_error.h"

namespace kfdctl {
namespace {

timespec to_timespec(const statx_timestamp& time) { return {time.tv_sec, time.tv_nsec}; }

}  // namespace

ActAsRequester::ActAsRequester(fuse_req_t request) {
  static const bool is_root = geteuid() == 0;
  const fuse_ctx& requester = *fuse_req_ctx(request);
  changed_ = is_root && requester.uid != 0;
  if (changed_) {
    setfsgid(requester.gid);
    setfsuid(requester.uid);
  }
}

ActAsRequester::~ActAsRequester() {
  if (changed_) {
    setfsuid(0);
    setfsgid(getegid());
  }
}

Rights::Rights(FileNodes& nodes, FileRecord& record, bool caller_is_root)
    : nodes_(nodes), record_(record), caller_is_root_(caller_is_root) {}

struct stat Rights::attributes_for_guest(const FileNode& node) const {
  const struct statx& host = node.attributes;
  struct stat guest {};
  guest.st_ino = nodes_.inode_number(node, host.stx_ino);
  guest.st_mode = host.stx_mode;
  guest.st_nlink = host.stx_nlink;
  guest.st_uid = caller_is_root_ && host.stx_uid == user_ ? 0 : host.stx_uid;
  guest.st_gid = caller_is_root_ && host.stx_gid == group_ ? 0 : host.stx_gid;
  guest.st_rdev = makedev(host.stx_rdev_major, host.stx_rdev_minor);
  guest.st_size = static_cast<off_t>(host.stx_size);
  guest.st_blksize = host.stx_blksize;
  guest.st_blocks = static_cast<blkcnt_t>(host.stx_blocks);
  guest.st_atim = to_timespec(host.stx_atime);
  guest.st_mtim = to_timespec(host.stx_mtime);
  guest.st_ctim = to_timespec(host.stx_ctime);
  return guest;
}

void Rights::require_writable(FileNode& node, const std::string& name) {
  if (node.writable())
    return;
  if (!node.synthetic) {
    // If the host would refuse the write too, return the host's error, since --share would not
    // help.
    const SharedFd fd = nodes_.open(node);
    kfdkit::checked(faccessat(AT_FDCWD, path_of_descriptor(fd->get()).c_str(), W_OK, AT_EACCESS),
                    "access");
    if (record_.first_refused.empty()) {
      const fs::path on_host = fs::read_symlink(path_of_descriptor(fd->get()));
      record_.first_refused = name.empty() ? node.guest_path() : node.guest_path() / name;
      record_.folder_to_share = node.is_folder() ? on_host : on_host.parent_path();
    }
  }
  throw std::system_error(EROFS, std::generic_category());
}

}  // namespace kfdctl
