// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/share/open_files.h"

namespace kfdctl {

// The FUSE operations on a file's metadata. The methods mirror libfuse's fuse_lowlevel_ops.
class Attributes {
 public:
  Attributes(FileNodes& nodes, Rights& rights, OpenFiles& files)
      : nodes_(nodes), rights_(rights), files_(files) {}

  void getattr(fuse_req_t request, fuse_ino_t id, fuse_file_info*);
  void setattr(fuse_req_t request, fuse_ino_t id, struct stat* wanted, int fields,
               fuse_file_info* file);
  void access(fuse_req_t request, fuse_ino_t id, int mask);
  void statfs(fuse_req_t request, fuse_ino_t id);

  void getxattr(fuse_req_t request, fuse_ino_t id, const char* name, size_t size);
  void listxattr(fuse_req_t request, fuse_ino_t id, size_t size);
  void setxattr(fuse_req_t request, fuse_ino_t id, const char* name, const char* value, size_t size,
                int flags);
  void removexattr(fuse_req_t request, fuse_ino_t id, const char* name);

 private:
  // Calls `action` with a path that reaches the node, under the credentials of the requesting
  // process.
  void with_path(fuse_req_t request, FileNode& node,
                 const std::function<void(const char*)>& action);

  FileNodes& nodes_;
  Rights& rights_;
  OpenFiles& files_;
};

}  // namespace kfdctl
