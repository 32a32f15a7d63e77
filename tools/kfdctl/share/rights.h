// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/share/fuse.h"
#include "tools/kfdctl/share/nodes.h"
#include "tools/kfdctl/share/record.h"

namespace kfdctl {

// While it lives, this thread uses files as the guest's process that made a request. That changes
// anything only if kfdctl runs as root; any other user has just their own rights to lend.
class ActAsRequester {
 public:
  explicit ActAsRequester(fuse_req_t request);
  ActAsRequester(const ActAsRequester&) = delete;
  ActAsRequester& operator=(const ActAsRequester&) = delete;
  ~ActAsRequester();

 private:
  bool changed_ = false;
};

// Who owns a file in the guest's eyes, and where the guest may write. The host checks the rest.
class Rights {
 public:
  // With `caller_is_root`, the guest sees the caller's files as root's, as in a user namespace.
  Rights(Nodes& nodes, FileRecord& record, bool caller_is_root);

  struct stat attributes_for_guest(const Node& node) const;
  uid_t user_on_host(uid_t user) const { return caller_is_root_ && user == 0 ? user_ : user; }
  gid_t group_on_host(gid_t group) const { return caller_is_root_ && group == 0 ? group_ : group; }

  // Throws unless the guest may change the node, or the entry `name` if the node is a folder.
  void require_writable(Node& node, const std::string& name = "");

 private:
  Nodes& nodes_;
  FileRecord& record_;
  const bool caller_is_root_;
  const uid_t user_ = geteuid();
  const gid_t group_ = getegid();
};

}  // namespace kfdctl
