// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/share/open_files.h"

namespace kfdctl {

// Takes the guest's file locks on the host, so that they hold against its processes and other runs.
//
// A flock() lock belongs to an open file on both sides, so it maps directly. A POSIX record lock
// belongs to a process, and on the host all of the guest's processes are this one. So each lock
// owner gets its own open file, on which the server takes open file description locks
// (F_OFD_SETLK). The methods mirror libfuse's fuse_lowlevel_ops.
class Locks {
 public:
  Locks(OpenFiles& files, GuestCache& cache) : files_(files), cache_(cache) {}

  void getlk(fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range);
  void setlk(fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range,
             int wait);
  void flock(fuse_req_t request, fuse_ino_t, fuse_file_info* file, int operation);
  // FUSE calls flush() on each close() in the guest, and release() after the last close of an open
  // file.
  void flush(fuse_req_t request, fuse_ino_t id, fuse_file_info* file);
  void release(fuse_req_t request, fuse_ino_t id, fuse_file_info* file);

  // A blocking lock call would stall the server's only thread, so waiting requests are polled.
  // Returns the time until the next call, or nothing if no request waits.
  std::optional<std::chrono::milliseconds> retry_waiting();

 private:
  struct Request {
    fuse_req_t request;
    const FileNode* node;
    bool unlocks;
    bool waits;
    std::function<int()> attempt;  // a system call that does not block
  };
  struct Owner {
    SharedFd fd;
    uint64_t handle;  // the handle through which the owner took its first lock
  };
  using Owners = std::map<std::pair<fuse_ino_t, uint64_t>, Owner>;

  void submit(const Request& request);
  void attempt(const Request& request);
  Owners::iterator remove(Owners::iterator owner);

  OpenFiles& files_;
  GuestCache& cache_;
  Owners owners_;  // by node id and FUSE's lock owner id
  std::vector<Request> waiting_;
};

}  // namespace kfdctl
