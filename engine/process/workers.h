// SPDX-License-Identifier: MIT
#pragma once

#include <sys/types.h>

#include <csignal>
#include <set>

#include "common/mutex.h"

namespace kfdkit::engine {

// The supervisor's child processes. A thread reaps them, and ends the supervisor on SIGTERM. The
// thread never stops, so this object must live as long as the process.
class Workers {
 public:
  // Call it while the process has one thread, and after limit_supervisor(): the new thread inherits
  // the capabilities of the caller.
  explicit Workers(bool exit_on_crash);

  // Like fork(2). The child must not use this object.
  pid_t fork();

 private:
  [[noreturn]] void handle_signals();
  void reap(int wait_flags) REQUIRES(mutex_);

  const bool exit_on_crash_;
  sigset_t signals_;
  Mutex mutex_;  // Held across fork(), so that no child is reaped before its pid is recorded.
  std::set<pid_t> pids_ GUARDED_BY(mutex_);
};

}  // namespace kfdkit::engine
