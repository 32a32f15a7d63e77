// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/share/open_files.h"

namespace kfdctl {

// Takes the guest's file locks on the host, so that they hold against its processes and other runs.
//
// A flock() lock belongs to an open file, on both sides. A record lock belongs to a process, and
// all of the guest's would be this one. So each owner gets an open file of its own, with the kind
// of record lock that belongs to it (F_OFD_SETLK). The methods are named as libfuse has it.
class Locks {
 public:
  Locks(OpenFiles& files, GuestCache& cache) : files_(files), cache_(cache) {}

  void getlk(fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range);
  void setlk(fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range,
             int wait);
  void flock(fuse_req_t request, fuse_ino_t, fuse_file_info* file, int operation);
  // One of the owner's descriptors is closed, or the last descriptor of an open file.
  void flush(fuse_req_t request, fuse_ino_t id, fuse_file_info* file);
  void release(fuse_req_t request, fuse_ino_t id, fuse_file_info* file);

  // The host cannot tell when a lock is free without blocking this thread, so waiting is by trying
  // again. Returns when to call it again, if at all.
  std::optional<std::chrono::milliseconds> retry_waiting();

 private:
  struct Request {
    fuse_req_t request;
    const Node* node;
    bool unlocks;
    bool waits;
    std::function<int()> attempt;  // a system call that does not block
  };
  struct Owner {
    SharedFd fd;
    uint64_t handle;  // through which it took its first lock
  };
  using Owners = std::map<std::pair<fuse_ino_t, uint64_t>, Owner>;

  void submit(const Request& request);
  void attempt(const Request& request);
  Owners::iterator remove(Owners::iterator owner);

  OpenFiles& files_;
  GuestCache& cache_;
  Owners owners_;  // by node and the guest's name for the owner
  std::vector<Request> waiting_;
};

}  // namespace kfdctl
