// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/share/exports.h"
#include "tools/kfdctl/share/guest_cache.h"
#include "tools/kfdctl/share/rights.h"

namespace kfdctl {

// A file that the guest has open.
struct Handle {
  FileNode* node;
  SharedFd fd;
  int flags;
  bool cached = true;  // whether reads and writes pass through the guest's page cache
  // Every guest process has its libraries open, and all of those count against the server's limit
  // on open files. So the readers of a read-only file share one descriptor, until one of them locks
  // it.
  bool borrows_fd = false;
  InheritedFile* inherited = nullptr;
};

// The FUSE operations on the contents of files. The methods mirror libfuse's fuse_lowlevel_ops.
class OpenFiles {
 public:
  // `inherited` is Exports::inherited. Its offsets are updated as the guest writes.
  OpenFiles(FileNodes& nodes, Rights& rights, GuestCache& cache, FileRecord& record,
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
  // Gives the handle a descriptor that it shares with no other handle, as flock() needs.
  const SharedFd& own_descriptor(const fuse_file_info* file);
  void close(const fuse_file_info* file);
  // Uses the handle if the guest gives one, since an open file stays writable whatever its mode
  // becomes.
  void truncate(FileNode& node, off_t size, const fuse_file_info* file);

 private:
  void add_handle(Handle handle, fuse_file_info* file);
  bool cache_is_current(FileNode& node);
  void note_code(const Handle& handle);
  ssize_t write_through(Handle& handle, std::string_view data, off_t offset, int flags);

  FileNodes& nodes_;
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
