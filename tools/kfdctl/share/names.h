// SPDX-License-Identifier: MIT
#pragma once

#include <functional>

#include "tools/kfdctl/share/rights.h"

namespace kfdctl {

// For how many seconds the guest may cache a node's attributes.
double attribute_lifetime(const FileNode& node);
fuse_entry_param describe_entry(const FileNode& node, const Rights& rights);

// The FUSE operations on folders and their entries. The methods mirror libfuse's fuse_lowlevel_ops.
class Names {
 public:
  Names(FileNodes& nodes, Rights& rights) : nodes_(nodes), rights_(rights) {}

  void lookup(fuse_req_t request, fuse_ino_t folder, const char* name);
  void forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups);
  void readlink(fuse_req_t request, fuse_ino_t id);

  void mknod(fuse_req_t request, fuse_ino_t folder, const char* name, mode_t mode, dev_t device);
  void mkdir(fuse_req_t request, fuse_ino_t folder, const char* name, mode_t mode);
  void symlink(fuse_req_t request, const char* target, fuse_ino_t folder, const char* name);
  void link(fuse_req_t request, fuse_ino_t id, fuse_ino_t folder, const char* name);
  void unlink(fuse_req_t request, fuse_ino_t folder, const char* name);
  void rmdir(fuse_req_t request, fuse_ino_t folder, const char* name);
  void rename(fuse_req_t request, fuse_ino_t folder, const char* name, fuse_ino_t new_folder,
              const char* new_name, unsigned flags);

  void opendir(fuse_req_t request, fuse_ino_t id, fuse_file_info* file);
  void readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, fuse_file_info* file);
  void fsyncdir(fuse_req_t request, fuse_ino_t, int only_data, fuse_file_info* file);
  void releasedir(fuse_req_t request, fuse_ino_t, fuse_file_info* file);

 private:
  struct Entry {
    std::string name;
    uint64_t inode;
    mode_t type;
  };
  // A folder is listed once when the guest starts to read it, so that offsets stay valid.
  struct Listing {
    SharedFd fd;
    std::vector<Entry> entries{};
  };

  // A system call on an entry, given a descriptor of its folder and the host's name for it.
  using Call = std::function<int(int folder, const char* name)>;

  // Makes the call under the credentials of the requesting process.
  void change(fuse_req_t request, FileNode& folder, const char* name, const Call& call);
  void add(fuse_req_t request, fuse_ino_t folder, const char* name, const Call& make);
  void remove(fuse_req_t request, fuse_ino_t folder, const char* name, int flags);
  void reply_with_entry(fuse_req_t request, FileNode& folder, const char* name);
  void list(const FileNode& folder, Listing& listing);

  FileNodes& nodes_;
  Rights& rights_;
  std::unordered_map<uint64_t, Listing> listings_;
  uint64_t next_listing_ = 1;
};

}  // namespace kfdctl
