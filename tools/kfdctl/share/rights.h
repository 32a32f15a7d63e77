// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/share/fuse.h"
#include "tools/kfdctl/share/nodes.h"
#include "tools/kfdctl/share/record.h"

namespace kfdctl {

// While this object exists, the thread accesses files with the uid and gid of the guest process
// that made the request. This has an effect only if kfdctl runs as root; other users cannot change
// ids.
class ActAsRequester {
 public:
  explicit ActAsRequester(fuse_req_t request);
  ActAsRequester(const ActAsRequester&) = delete;
  ActAsRequester& operator=(const ActAsRequester&) = delete;
  ~ActAsRequester();

 private:
  bool changed_ = false;
};

// Maps file ownership between host and guest, and decides where the guest may write. The host's
// kernel makes all other permission checks.
class Rights {
 public:
  // With `caller_is_root`, the guest sees the caller's files as root's, as in a user namespace.
  Rights(FileNodes& nodes, FileRecord& record, bool caller_is_root);

  struct stat attributes_for_guest(const FileNode& node) const;
  uid_t user_on_host(uid_t user) const { return caller_is_root_ && user == 0 ? user_ : user; }
  gid_t group_on_host(gid_t group) const { return caller_is_root_ && group == 0 ? group_ : group; }

  // Throws unless the guest may change the node, or the entry `name` if the node is a folder.
  void require_writable(FileNode& node, const std::string& name = "");

 private:
  FileNodes& nodes_;
  FileRecord& record_;
  const bool caller_is_root_;
  const uid_t user_ = geteuid();
  const gid_t group_ = getegid();
};

}  // namespace kfdctl
