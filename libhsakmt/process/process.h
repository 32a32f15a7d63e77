// SPDX-License-Identifier: MIT
// The one Context that the exported functions use, and what opening, closing and forking do to it.
// Apart from the log level, this is the library's only global state, and only abi/ uses it.
//
// The first open creates the context. Opens are counted. The last close makes calls fail but keeps
// the context, because the driver keeps its side too, so a later open finds everything as it was.
//
// A forked child cannot use its copy of the context: the driver refuses the parent's descriptor,
// and threads that the child does not have may have held the copy's mutexes. The child abandons the
// copy, and creates a new context if it opens the driver itself.
#pragma once

#include <sys/types.h>

#include "libhsakmt/process/context.h"

namespace hsakmt {

class Process {
 public:
  static Process& instance() { return instance_; }

  // Returns false if the driver was open already.
  bool open();
  void close();
  // Fails with `if_closed` unless the driver is open.
  Context& context(HSAKMT_STATUS if_closed = HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED) const {
    Context* context = open_context_;
    if (!context)
      fail(if_closed, "call hsaKmtOpenKFD() first, and again in a forked child");
    return *context;
  }
  // Works even if the driver is closed, and in a child on the snapshot that its parent held.
  void release_snapshot();

 private:
  constexpr Process() = default;

  void before_fork() ACQUIRE(mutex_);
  void after_fork(bool in_child) RELEASE(mutex_);
  void abandon_context() REQUIRES(mutex_);

  static Process instance_;

  RankedMutex<Rank::kProcess> mutex_;
  Published<Context*> open_context_;  // context_ while opens_ > 0; written under mutex_
  Context* context_ GUARDED_BY(mutex_) = nullptr;
  uint64_t opens_ GUARDED_BY(mutex_) = 0;
  pid_t pid_ GUARDED_BY(mutex_) = 0;  // of the process that last opened
  // The context whose snapshots before_fork() has locked, if any.
  Context* forking_ GUARDED_BY(mutex_) = nullptr;
  // What a forked child has from its parent, until the child opens the driver itself. Until then
  // the child may close the parent's opens, as exit handlers do.
  Context* inherited_ GUARDED_BY(mutex_) = nullptr;
  uint64_t inherited_opens_ GUARDED_BY(mutex_) = 0;
};

}  // namespace hsakmt
