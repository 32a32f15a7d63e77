// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/share/file_server.h"
#include "tools/kfdctl/share/guest_cache.h"
#include "tools/kfdctl/share/rights.h"

namespace kfdctl {

// A file that the guest has open.
struct Handle {
  Node* node;
  SharedFd fd;
  int flags;
  bool cached = true;  // whether reads and writes pass through the guest's page cache
  // Each process has its libraries open, and all count against this one's limit on open files. So
  // the readers of a read-only file use one descriptor, until one of them wants to lock it.
  bool borrows_fd = false;
  InheritedFile* inherited = nullptr;
};

// FUSE's operations on the contents of files. The methods are named and called as libfuse has it.
class OpenFiles {
 public:
  // `inherited` is by the view of each file. The offsets follow the guest's writes.
  OpenFiles(Nodes& nodes, Rights& rights, GuestCache& cache, FileRecord& record,
            std::map<const View*, InheritedFile>& inherited);

  void open(fuse_req_t request, fuse_ino_t id, fuse_file_info* file);
  void create(fuse_req_t request, fuse_ino_t folder, const char* name, mode_t mode,
              fuse_file_info* file);
  void read(fuse_req_t request, fuse_ino_t, size_t size, off_t offset, fuse_file_info* file);
  void write(fuse_req_t request, fuse_ino_t, const char* data, size_t size, off_t offset,
             fuse_file_info* file);
  void fsync(fuse_req_t request, fuse_ino_t, int only_data, fuse_file_info* file);
  void fallocate(fuse_req_t request, fuse_ino_t, int mode, off_t offset, off_t size,
                 fuse_file_info* file);

  Handle& handle(const fuse_file_info* file) { return handles_.at(file->fh); }
  // A descriptor that is the handle's alone, as a lock needs.
  const SharedFd& own_descriptor(const fuse_file_info* file);
  void close(const fuse_file_info* file);
  // Takes a handle if the guest has one, since that may write where the file's mode does not allow.
  void truncate(Node& node, off_t size, const fuse_file_info* file);

 private:
  void add_handle(Handle handle, fuse_file_info* file);
  bool cache_is_current(Node& node);
  void note_code(const Handle& handle);
  ssize_t write_through(Handle& handle, std::string_view data, off_t offset, int flags);

  Nodes& nodes_;
  Rights& rights_;
  GuestCache& cache_;
  FileRecord& record_;
  std::map<const View*, InheritedFile>& inherited_;
  std::set<const View*> handed_over_;
  std::unordered_map<uint64_t, Handle> handles_;
  uint64_t next_handle_ = 1;
  std::vector<char> buffer_;
};

}  // namespace kfdctl
